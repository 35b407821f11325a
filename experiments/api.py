"""The harness from Python."""

import os
from pathlib import Path
from typing import Any

from lmtl.errors import InputError
from lmtl.experiments.execute.executor import start_executor
from lmtl.experiments.notebook import ShownRun
from lmtl.experiments.records.run import Run
from lmtl.experiments.reporter import Reporter
from lmtl.experiments.runner import run_experiment
from lmtl.experiments.searches import Tuned, tune_experiment
from lmtl.experiments.spec.options import Options

type StrPath = str | os.PathLike[str]


def run(
    experiment: StrPath | None = None,
    *,
    n_jobs: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
    debug: bool = False,
    out: StrPath | None = None,
    export: bool = False,
    **inputs: Any,
) -> Run:
    """`lmtl run`, with its options as keywords. No folder is written without `out`.

    A fit that fails is listed in `.info.failures` and has no scores. A tuning candidate that
    fails is listed there too. With `debug`, the first failure is raised instead.

    `data` may be files, a pandas or Polars frame, or a `TaskData`. A notebook shows the run's
    verdict, tables and figures.
    """
    if export and out is None:
        raise InputError("export=True needs out=, the folder to write to")
    options = Options.of(experiment=experiment, **inputs)
    with start_executor(
        Reporter(), n_jobs=n_jobs, scheduler=scheduler, force=force, debug=debug
    ) as executor:
        done = run_experiment(options, executor, None if out is None else Path(out), export=export)
    return ShownRun(**vars(done))


def tune(
    experiment: StrPath | None = None,
    *,
    n_jobs: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
    debug: bool = False,
    out: StrPath | None = None,
    **inputs: Any,
) -> Tuned:
    """`lmtl tune`, with its options as keywords. With `out`, params.toml is written there."""
    options = Options.of(experiment=experiment, **inputs)
    with start_executor(
        Reporter(), n_jobs=n_jobs, scheduler=scheduler, force=force, debug=debug
    ) as executor:
        return tune_experiment(options, executor, None if out is None else Path(out))
