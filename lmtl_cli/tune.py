from pathlib import Path
from typing import Any

import click

from lmtl_cli import options
from lmtl_cli.execution import resumable_engine


@click.command()
@options.inputs
@options.execution
def tune(
    n_jobs: int | None, scheduler: str | None, force: bool, out: Path | None, **inputs: Any
) -> None:
    """Choose parameters by cross-validation, and write params.toml.

    It takes the inputs of `lmtl run`, uses the first split's training rows alone, and shows the
    score of every candidate. Pass the file to `lmtl run --params`.
    """
    with resumable_engine(n_jobs, scheduler, force) as engine:
        from lmtl.experiments.api import make_request
        from lmtl.experiments.render import terminal
        from lmtl.experiments.searches import tune_request
        from lmtl.experiments.spec import params_file
        from lmtl_cli.console import note, results_console
        from lmtl_cli.mix_ups import check_places

        check_places(inputs["experiment"], inputs["dataset"], inputs["data"])
        request = make_request(**inputs)
        out = out or request.default_folder
        tuned = tune_request(request, engine, out)
    terminal.show_candidates(tuned.candidates, results_console())
    if tuned.chosen:
        note(f"The chosen parameters (*) are in {out / params_file.NAME}.")
    if tuned.has_failed:
        raise click.ClickException("every candidate of a learner failed; the table says why")
