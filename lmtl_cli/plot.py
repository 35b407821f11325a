from pathlib import Path

import click

from lmtl_cli import options


@click.command()
@click.argument("folder", type=options.FOLDER)
def plot(folder: Path) -> None:
    """Draw a run's tables and figures again from its records.

    An unfinished run is drawn as far as it got, in FOLDER/partial.
    """
    from lmtl.experiments.analysis.report import Report
    from lmtl.experiments.render import terminal
    from lmtl.experiments.runner import redraw
    from lmtl_cli.console import note, results_console

    run, written = redraw(folder)
    terminal.show(Report.of(run), results_console())
    partial = "" if run.info.is_complete else "The run is partial. "
    note(f"{partial}Tables and figures are in {written}.")
