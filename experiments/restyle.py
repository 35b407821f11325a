"""A finished run under its spec's presentation as that stands now. No user's code is run."""

from contextlib import chdir
from copy import replace
from pathlib import Path
from typing import Any

import msgspec

from lmtl.errors import InputError
from lmtl.experiments.analysis.wording import some
from lmtl.experiments.records.origin import Origin, absolute
from lmtl.experiments.records.run import Run
from lmtl.experiments.reporter import Reporter
from lmtl.experiments.spec import files
from lmtl.experiments.spec.metrics import wanted_metrics
from lmtl.experiments.spec.options import Options
from lmtl.experiments.spec.presentation import changed_keys, presentation_of, without_presentation
from lmtl.experiments.spec.removed import drop_removed
from lmtl.experiments.spec.schema import Spec
from lmtl.experiments.spec.validation import check_names, convert

_LISTS = ("tables", "figures", "ranks", "claims")
_RUN_AGAIN = "`lmtl run` computes what is new, and reuses the rest."


def with_edited_spec(
    run: Run, origin: Origin, folder: Path, reporter: Reporter
) -> tuple[Run, Origin]:
    """The run is left as it is if its spec is gone, or asks for other fits."""
    options, recorded = Options.from_record(origin.options), run.info.spec
    if not (name := options.experiment or "").lower().endswith(".toml"):
        return run, origin
    unchanged = "so the tables and figures keep their earlier presentation"
    working = next((f for f in origin.working_folders(folder) if (f / name).is_file()), None)
    if working is None:
        reporter.note(f"{name} is no longer where it was, {unchanged}. Name it with --spec.")
        return run, origin
    with chdir(working):
        spec, contents = options.spec(), files.own_files(Path(name))
        if recorded.splits == 1:  # as the data may have its own test rows
            spec.splits = options.splits_of_fixed_rows(spec)
    if changed := list(changed_keys(without_presentation(recorded), without_presentation(spec))):
        reporter.note(
            f"{name} now asks for other fits ({some(changed)}), {unchanged}. {_RUN_AGAIN} To show "
            f"the earlier fits in the new way, pass --spec."
        )
        return run, origin
    if "params" in recorded.notes and options.params:
        spec.notes["params"] = recorded.notes["params"]
    edited = {str(absolute(path, origin.working_folder)): text for path, text in contents.items()}
    return _shown_as(run, spec, reporter), replace(origin, specs=origin.specs | edited)


def with_spec(run: Run, path: Path, reporter: Reporter) -> Run:
    """Whatever else the file says, its keys of presentation replace the run's."""
    recorded, document = run.info.spec, files.read_document(path, run.info.profile)
    profiles = files.profile_names(document)
    profile = run.info.profile if run.info.profile in profiles else profiles[0]
    document = files.with_profile(document, profile)
    try:
        named = convert(document, Spec)
        shown = presentation_of(document, recorded)
        spec = convert(files.merge(msgspec.to_builtins(recorded), shown), Spec)
        # The file of a metric may be named from another folder now.
        labels = {text.rpartition("::")[2]: label for label, text in spec.own_metrics.items()}
        for each in (each for key in _LISTS for each in getattr(spec, key)):
            each.metrics = [labels.get(text.partition("::")[2], text) for text in each.metrics]
        # What the run's own lists name may be gone from its spec, and has been checked before.
        unstated: dict[str, Any] = {key: [] for key in _LISTS if key not in shown}
        stated = replace(spec, sharing=None, **unstated)
        stated.rows = [*named.rows, *named.datasets]
        stated.extra_columns = [*named.columns, *named.learners, *named.extra_columns]
        check_names(stated)
        if path.parent != files.FOLDER:
            drop_removed(spec, named, files.own_keys(path, profile))
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from None
    return _shown_as(run, spec, reporter)


def _shown_as(run: Run, spec: Spec, reporter: Reporter) -> Run:
    known = {*wanted_metrics(run.info.spec), *run.scores["metric"]}
    if new := [name for name in wanted_metrics(spec) if name not in known]:
        reporter.note(f"This run has not measured {some(new)}. {_RUN_AGAIN}")
    datasets = sorted(run.info.datasets, key=lambda dataset: spec.rows.index(dataset.entry))
    return replace(run, info=replace(run.info, spec=spec, datasets=datasets))
