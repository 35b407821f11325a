"""results/: runs in a compact form that is fit to commit, under PROFILE/NAME."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from lmtl.errors import InputError
from lmtl.experiments.evaluate.outcomes import Structure
from lmtl.experiments.publish.index import write_index
from lmtl.experiments.records import files as run_files
from lmtl.experiments.records.folder import RunFolder, read_run
from lmtl.experiments.records.run import DATA, Run, RunInfo
from lmtl.experiments.render.files import write_renderings
from lmtl.experiments.spec.files import experiment_names
from lmtl.experiments.spec.options import Options

_DIGITS = 6


def publish_runs(folders: Sequence[Path], results: Path) -> list[Path]:
    runs = [read_run(folder) for folder in folders]
    for folder, run in zip(folders, runs, strict=True):
        if run.info.failures or not run.info.is_complete:
            raise InputError(f"{folder} is partial or has failed fits, so it cannot be published")
        if run.info.name in experiment_names() and not is_as_specified(run.info):
            raise InputError(
                f"{folder} is not {run.info.name} as its spec stands; to publish a variant, write "
                "a spec of another name that extends it"
            )
    targets = [results / Path(run.info.profile).name / Path(run.info.name).name for run in runs]
    for run, target in zip(runs, targets, strict=True):
        # Tables come from the rounded scores, so that anyone can derive them from the files.
        compact = replace(
            run,
            scores=_rounded(run.scores),
            curves=_rounded(run.curves),
            task_scores=run.task_scores if run.info.spec.sharing else run.task_scores[:0],
            structures=_drawn_structures(run),
        )
        with RunFolder.locked(target) as place, place.replacing(run.info) as staging:
            run_files.write_records(compact, staging, compressed=True)
            write_renderings(compact, staging, in_full=False)
    write_index(results)
    return targets


def is_as_specified(info: RunInfo) -> bool:
    """Whether a run of a built-in experiment is the whole of it, as its spec is today."""
    options = Options(experiment=info.name, profile=info.profile)
    now, then = run_files.encode(options.spec()), run_files.encode(info.spec)
    return info.command == options.command and now == then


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
