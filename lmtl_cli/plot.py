from pathlib import Path

import click

from lmtl_cli import options
lazy from lmtl.experiments.analysis.report import Report
lazy from lmtl.experiments.render import terminal
lazy from lmtl.experiments.runner import redraw
lazy from lmtl_cli.console import note, results_console


@click.command()
@click.argument("folder", type=options.FOLDER)
def plot(folder: Path) -> None:
    """Draw a run's tables and figures again from its records.

    An unfinished run is drawn as far as it got, in FOLDER/partial.
    """
    run, written = redraw(folder)
    terminal.show(Report.of(run), results_console())
    partial = "" if run.info.is_complete else "The run is partial. "
    note(f"{partial}Tables and figures are in {written}.")
