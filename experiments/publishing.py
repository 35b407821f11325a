"""results/: runs in a compact form that is fit to commit, under PROFILE/NAME."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from lmtl.errors import InputError
from lmtl.experiments import run_files
from lmtl.experiments.render.files import write_renderings
from lmtl.experiments.results_index import write_index
from lmtl.experiments.run_folder import RunFolder, read_run

_DIGITS = 6


def publish_runs(folders: Sequence[Path], results: Path) -> list[Path]:
    runs = [read_run(folder) for folder in folders]
    for folder, run in zip(folders, runs, strict=True):
        if run.info.failures or not run.info.is_complete:
            raise InputError(f"{folder} is partial or has failed fits, so it cannot be published")
    targets = [results / Path(run.info.profile).name / Path(run.info.name).name for run in runs]
    for run, target in zip(runs, targets, strict=True):
        # Tables come from the rounded scores, so that anyone can derive them from the files.
        compact = replace(
            run,
            scores=_rounded(run.scores),
            curves=_rounded(run.curves),
            task_scores=run.task_scores[:0],
        )
        with RunFolder.locked(target) as place, place.replacing(run.info) as staging:
            run_files.write_records(compact, staging, compressed=True)
            write_renderings(compact, staging, with_html=False)
    write_index(results)
    return targets


def _rounded(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.assign(value=[float(f"{value:.{_DIGITS}g}") for value in frame["value"]])
