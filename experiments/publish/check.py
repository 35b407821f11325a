"""`lmtl check`: are the published results still what the code computes?"""

import tempfile
from collections.abc import Iterator, Sequence
from copy import replace
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from lmtl.arrays import FloatArray
from lmtl.data_loaders.catalog import DATASETS
from lmtl.data_loaders.fetching import fetch
from lmtl.errors import InputError, unknown_name
from lmtl.experiments.analysis.lookup import Lookup, summarise
from lmtl.experiments.analysis.report import Report
from lmtl.experiments.analysis.wording import some
from lmtl.experiments.execute.executor import Executor, start_executor
from lmtl.experiments.execute.fits import run_fits
from lmtl.experiments.publish import index as results_index
from lmtl.experiments.publish.publish import is_as_specified
from lmtl.experiments.publish.sources import FOLDER, Manifest, changed_files, working_in
from lmtl.experiments.records import files as run_files
from lmtl.experiments.records.folder import read_run
from lmtl.experiments.records.origin import sha256_of
from lmtl.experiments.records.run import DATA, Run
from lmtl.experiments.render.files import write_tables
from lmtl.experiments.reporter import Reporter
from lmtl.experiments.spec.files import experiment_names
from lmtl.experiments.study.datasets import DatasetLoader
from lmtl.experiments.study.study import Study

#: The largest median difference over splits. Rounding on another CPU can send a mistake-driven
#: learner another way on one split, but not on most. Above 1, it is a share of the value.
TOLERANCE = 0.002
#: How far means may differ when the data's bytes are not the recorded ones.
STANDARD_ERRORS = 3


@dataclass
class Checked:
    name: str
    n_compared: int = 0
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def check_results(
    results: Path,
    experiments: Sequence[str],
    profile: str | None,
    n_splits: int,
    n_jobs: int | None,
    reporter: Reporter,
) -> Iterator[Checked]:
    """An experiment is a name in `results`, or the path of a published run or of results."""
    paths = [Path(each) for each in experiments if _is_published(Path(each), results)]
    names = [each for each in experiments if Path(each) not in paths]
    for name in names:
        if Path(name).name != name:
            raise InputError(f"{name} is no folder that lmtl publish wrote: it has no run.json")
    folders = _chosen(results, names, profile) if names or not paths else []
    for path in paths:
        folders += _chosen(path, [], profile)
    loader = DatasetLoader(reporter, {})
    # Tables that share fits share them here too, but only those computed by this check.
    with (
        tempfile.TemporaryDirectory(prefix="lmtl-check-") as store,
        start_executor(reporter, n_jobs=n_jobs, store=Path(store)) as executor,
    ):
        for folder in folders:
            checked = Checked("/".join(folder.resolve().parts[-2:]))
            try:
                recorded = read_run(folder)
                checked.problems += _stale_tables(recorded, folder) + _stale_spec(recorded)
                recorded = _checked_part(recorded)
                if (manifest := Manifest.read(folder)) is None:
                    rerun = _rerun(recorded, n_splits, loader, executor)
                else:
                    checked.problems += changed_files(folder, manifest)
                    checked.notes += _data_notes(folder, manifest)
                    rerun = _rerun_sources(recorded, n_splits, folder, manifest, n_jobs, executor)
                _compare(recorded, rerun, checked)
            except InputError as error:
                checked.problems.append(str(error))
            yield checked
    has_pages = not (experiments or (results / run_files.INFO).exists())
    if has_pages and (problems := _stale_pages(results)):
        yield Checked("pages", problems=problems)


def _is_published(path: Path, results: Path) -> bool:
    """A name in `results` comes before a folder of that name."""
    if any(folder.name == str(path) for folder in results_index.published_folders(results)):
        return False
    return (path / run_files.INFO).exists() or bool(results_index.published_folders(path))


def _chosen(results: Path, experiments: Sequence[str], profile: str | None) -> list[Path]:
    is_one = (results / run_files.INFO).exists()
    folders = [results.resolve()] if is_one else results_index.published_folders(results)
    if not folders:
        raise InputError(f"{results} holds no results; run this in a checkout, or pass --results")
    profiles = {folder.parent.name: None for folder in folders}
    if profile not in (None, *profiles):
        raise unknown_name("profile", profile, profiles)
    folders = [folder for folder in folders if profile in (None, folder.parent.name)]
    names = {folder.name: None for folder in folders}
    for name in experiments:
        if name not in names:
            raise unknown_name(f"experiment in {results}:", name, names)
    return [folder for folder in folders if not experiments or folder.name in experiments]


def _stale_tables(recorded: Run, folder: Path) -> list[str]:
    with tempfile.TemporaryDirectory() as fresh:
        write_tables(Report.of(recorded), Path(fresh))
        return [
            f"{path.name} disagrees with the scores beside it"
            for path in sorted(Path(fresh).iterdir())
            if _text(folder / path.name) != _text(path)
        ]


def _stale_pages(results: Path) -> list[str]:
    try:
        pages = results_index.texts(results_index.read_ledger(results))
    except InputError as error:
        return [str(error)]
    return [
        f"{n} disagrees with the scores" for n, text in pages.items() if _text(results / n) != text
    ]


def _stale_spec(recorded: Run) -> list[str]:
    info = recorded.info
    if info.name not in experiment_names() or is_as_specified(info):
        return []
    return [
        f"the spec has changed since these results; run `make {info.name} PROFILE={info.profile}`"
    ]


def _text(path: Path) -> str | None:
    return path.read_text(encoding="utf-8", errors="replace") if path.exists() else None


def _checked_part(recorded: Run) -> Run:
    """The run without the datasets that its spec leaves out of the check."""
    info = recorded.info
    entries = {label: entry for label, entry in info.spec.datasets.items() if entry.checked}
    if not entries:
        raise InputError("the spec leaves every dataset out of the check")
    datasets = [dataset for dataset in info.datasets if dataset.entry in entries]
    spec = replace(info.spec, datasets=entries)
    return replace(recorded, info=replace(info, spec=spec, datasets=datasets))


def _data_notes(folder: Path, manifest: Manifest) -> list[str]:
    paths = {folder / FOLDER / name: digest for name, digest in manifest.data.items()}
    if missing := [str(path) for path in paths if not path.is_file()]:
        raise InputError(f"the author's data is not included; supply it as {some(missing)}")
    return [
        f"{path} is not the file that the author had"
        for path, digest in paths.items()
        if sha256_of(path) != digest
    ]


def _rerun_sources(
    recorded: Run,
    n_splits: int,
    folder: Path,
    manifest: Manifest,
    n_jobs: int | None,
    executor: Executor,
) -> Run:
    """With a loader and workers of its own, since its names mean other files in other runs."""
    reporter, spec = executor.reporter, recorded.info.spec
    if manifest.has_code:
        reporter.note(f"Running the author's code, in {folder / FOLDER}.")
    for entry in spec.datasets.values():  # from here, as a mirror's path may be relative
        if entry.name in DATASETS and not (entry.file or entry.unavailable):
            fetch(entry.name, reporter.download)
    with (
        working_in(folder, manifest),
        start_executor(reporter, n_jobs=n_jobs, store=executor.store.folder) as own,
    ):
        return _rerun(recorded, n_splits, DatasetLoader(reporter, {}), own)


def _rerun(recorded: Run, n_splits: int, loader: DatasetLoader, executor: Executor) -> Run:
    info = recorded.info
    spec = replace(info.spec, splits=min(n_splits, info.spec.splits))
    # Prepared in full, since the periods of chronological splits depend on their number.
    study = replace(Study.prepare(info.spec, loader, {}), spec=spec)
    given = {pair: info.columns.get(pair[0], {}).get(pair[1]) for pair in study.searches}
    chosen = {pair: each.chosen if each else [] for pair, each in given.items()}
    fresh = replace(info, spec=spec, datasets=study.infos, columns={}, failures=[])
    return run_fits(study, fresh, executor, chosen)[0]


def _compare(recorded: Run, rerun: Run, checked: Checked) -> None:
    old, new = Lookup(recorded), Lookup(rerun)
    failed = {(each.dataset, each.learner): each.reason for each in rerun.info.failures}
    checked.problems += [
        f"{dataset}, {learner}: now fails: {why}" for (dataset, learner), why in failed.items()
    ]
    for dataset, current in zip(old.datasets, new.datasets, strict=True):
        is_same_data = dataset.sources == current.sources
        if not is_same_data:
            checked.notes.append(
                f"{dataset.label}: the data's digest is not the recorded one, so means are "
                f"compared within {STANDARD_ERRORS} standard errors"
            )
        for learner in [*old.spec.columns, DATA]:
            for metric in (name for name, each in old.run.metrics.items() if each.kind != "time"):
                before, now = (
                    old.values(dataset, learner, metric),
                    new.values(dataset, learner, metric),
                )
                if before is not None and (dataset.label, learner) not in failed:
                    checked.n_compared += 1
                    if movement := _movement(before, now, is_same_data):
                        checked.problems.append(f"{dataset.label}, {learner}, {metric}: {movement}")


def _movement(before: FloatArray, now: FloatArray | None, is_same_data: bool) -> str:
    """How a cell has moved, or nothing if it has not."""
    if now is None:
        return "is no longer computed"
    old, new = summarise(before), summarise(now)
    tolerance = TOLERANCE * max(1.0, abs(old.mean))
    if is_same_data:
        before = before[: len(now)]
        gaps = np.nan_to_num(np.abs(now - before), nan=np.inf)[~(np.isnan(now) & np.isnan(before))]
        if (gap := np.median(gaps)) <= tolerance:
            return ""
        means = f"{np.nanmean(before):.4g} to {new.mean:.4g}"
        return f"moved from {means} (median difference {gap:.2g}, allowed {tolerance:.2g})"
    # The recorded splits are many, so their spread is the better estimate for both sides.
    allowed = max(tolerance, STANDARD_ERRORS * (old.std or 0) * np.sqrt(1 / old.n + 1 / new.n))
    if abs(new.mean - old.mean) <= allowed:
        return ""
    return f"moved from {old.mean:.4g} to {new.mean:.4g} (allowed {allowed:.2g})"
