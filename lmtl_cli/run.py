from pathlib import Path
from typing import Any

import click

from lmtl_cli import options
from lmtl_cli.execution import resumable_executor
lazy from lmtl.experiments.analysis.report import Report
lazy from lmtl.experiments.render import terminal
lazy from lmtl.experiments.runner import run_experiment
lazy from lmtl.experiments.spec.options import Options
lazy from lmtl_cli.console import note, results_console


@click.command()
@options.inputs
@click.option("--params", metavar="FILE", help="Use the parameters that `lmtl tune` wrote.")
@click.option("--export", is_flag=True, help="Also write splits, task orders and predictions.")
@click.option(
    "--no-verdict",
    is_flag=True,
    help="Skip the verdict on sharing, and the controls that it adds to --learner.",
)
@options.execution
def run(
    n_jobs: int | None,
    scheduler: str | None,
    force: bool,
    debug: bool,
    out: Path | None,
    export: bool,
    **inputs: Any,
) -> None:
    """Compare learners on shared random splits.

    EXPERIMENT is a name from `lmtl list experiments`, or a TOML spec. Without one, give --dataset
    or --data, and lmtl picks the learners and says whether sharing between tasks helps.
    """
    with resumable_executor(n_jobs, scheduler, force, debug) as executor:
        asked = Options.of(**inputs)
        out = out or asked.default_folder
        finished = run_experiment(asked, executor, out, export=export)
    report = Report.of(finished)
    terminal.show(report, results_console())
    for omission in report.omitted_figures:
        note(omission)
    note(f"Computed {executor.n_computed} cells and reused {executor.n_reused}.")
    note(f"Tables, figures and scores are in {out}; open {out / 'report.html'}.")
    if failures := finished.info.failures:
        raise click.ClickException(f"{len(failures)} fits failed, first {failures[0]}")
