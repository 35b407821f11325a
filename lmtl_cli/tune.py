from pathlib import Path
from typing import Any

import click

from lmtl_cli import options
from lmtl_cli.execution import resumable_executor
lazy from lmtl.experiments.render import terminal
lazy from lmtl.experiments.searches import tune_experiment
lazy from lmtl.experiments.spec import params_file
lazy from lmtl.experiments.spec.options import Options
lazy from lmtl_cli.console import note, results_console


@click.command()
@options.inputs
@options.execution
def tune(
    n_jobs: int | None,
    scheduler: str | None,
    force: bool,
    debug: bool,
    out: Path | None,
    **inputs: Any,
) -> None:
    """Choose parameters by cross-validation, and write params.toml.

    It takes the inputs of `lmtl run`, uses the first split's training rows alone, and shows the
    score of every candidate. Pass the file to `lmtl run --params`.
    """
    with resumable_executor(n_jobs, scheduler, force, debug) as executor:
        asked = Options.of(**inputs)
        out = out or asked.default_folder
        tuned = tune_experiment(asked, executor, out)
    terminal.show_candidates(tuned.candidates, results_console())
    if tuned.chosen:
        note(f"The chosen parameters (*) are in {out / params_file.NAME}.")
    if tuned.has_failed:
        raise click.ClickException("some candidates failed; the table says why")
