"""results/: runs in a compact form that is fit to commit, under PROFILE/NAME."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from lmtl.errors import InputError
from lmtl.experiments.analysis.wording import some
from lmtl.experiments.evaluate.outcomes import Structure
from lmtl.experiments.publish.index import write_index
from lmtl.experiments.publish.instructions import INSTRUCTIONS, instructions
from lmtl.experiments.publish.respelling import respelled
from lmtl.experiments.publish.sources import FOLDER, MANIFEST, Manifest, Sources, remove_sources
from lmtl.experiments.records import files as run_files
from lmtl.experiments.records.folder import RunFolder, read_run
from lmtl.experiments.records.origin import read_origin
from lmtl.experiments.records.run import DATA, Run, RunInfo
from lmtl.experiments.render.files import write_renderings
from lmtl.experiments.reporter import Reporter
from lmtl.experiments.spec.files import experiment_names
from lmtl.experiments.spec.options import Options
from lmtl.experiments.spec.presentation import in_full

_DIGITS = 6


def publish_runs(
    folders: Sequence[Path],
    results: Path,
    *,
    with_data: bool = False,
    reporter: Reporter | None = None,
) -> list[Path]:
    runs = [read_run(folder) for folder in folders]
    targets = [results / Path(run.info.profile).name / Path(run.info.name).name for run in runs]
    sources = [
        _publishable(*each, with_data=with_data)
        for each in zip(folders, runs, targets, strict=True)
    ]
    for run, own, target in zip(runs, sources, targets, strict=True):
        _write(_compact(run if own is None else respelled(run, own.respellings)), own, target)
        for note in _advice(run.info, own):
            (reporter or Reporter()).note(f"{target}: {note}")
    write_index(results)
    return targets


def _publishable(folder: Path, run: Run, target: Path, *, with_data: bool) -> Sources | None:
    """Refuses what cannot be published, before anything is written. Returns the run's sources."""
    if run.info.failures or not run.info.is_complete:
        raise InputError(f"{folder} is partial or has failed fits, so it cannot be published")
    if run.info.name in experiment_names() and not is_as_specified(run.info):
        raise InputError(
            f"{folder} is not {run.info.name} as its spec stands; to publish a variant, write "
            "a spec of another name that extends it"
        )
    origin = read_origin(folder)
    sources = Sources.of_run(run.info, origin, folder) if origin else Sources.of_published(folder)
    if sources is not None:
        if (target / FOLDER).exists() and not (target / MANIFEST).exists():
            raise InputError(f"{target / FOLDER} is not from lmtl; move it, or use other --results")
        sources.manifest.has_data |= with_data
        if sources.manifest.has_data:
            sources.check_data()
    return sources


def _compact(run: Run) -> Run:
    """Tables come from the rounded scores, so that anyone can derive them from the files."""
    return replace(
        run,
        scores=_rounded(run.scores),
        curves=_rounded(run.curves),
        task_scores=run.task_scores if run.info.spec.sharing else run.task_scores[:0],
        structures=_drawn_structures(run),
    )


def _write(run: Run, sources: Sources | None, target: Path) -> None:
    with RunFolder.locked(target) as place:
        earlier = Manifest.read(target) or Manifest()
        with place.replacing(run.info) as staging:
            run_files.write_records(run, staging, compressed=True)
            write_renderings(run, staging, in_full=False)
            if sources is not None:
                (staging / MANIFEST).write_text(run_files.encode(sources.manifest))
                (staging / INSTRUCTIONS).write_text(instructions(run.info, sources), "utf-8")
        if sources is not None:
            sources.write(target)
        remove_sources(target, earlier, sources.manifest if sources else Manifest())


def _advice(info: RunInfo, sources: Sources | None) -> Iterator[str]:
    if not info.command:
        yield "it was run on Python objects, so it cannot be checked. Name them as file.py::name."
    if sources is not None:
        yield from sources.leaks()
        if names := some(list(sources.data)):
            yield (
                f"it includes your data: {names}."
                if sources.manifest.has_data
                else f"a reviewer must supply {names}; --with-data includes that."
            )


def is_as_specified(info: RunInfo) -> bool:
    """Whether a run of a built-in experiment is the whole of it, as its spec is today."""
    options = Options(experiment=info.name, profile=info.profile)
    return info.command == options.command and in_full(options.spec()) == in_full(info.spec)


def _drawn_structures(run: Run) -> dict[str, dict[str, Structure]]:
    spec = run.info.spec
    figures = [figure for figure in spec.figures if figure.kind not in ("scores", "lines")]
    drawn = {label for each in figures for label in (DATA, *(each.learners or spec.columns))}
    return {
        dataset: kept
        for dataset, found in run.structures.items()
        if (kept := {label: each for label, each in found.items() if label in drawn})
    }


def _rounded(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.assign(value=[float(f"{value:.{_DIGITS}g}") for value in frame["value"]])
