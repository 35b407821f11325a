from pathlib import Path

import click

from lmtl_cli import options
lazy from lmtl.experiments.analysis.report import Report
lazy from lmtl.experiments.render import terminal
lazy from lmtl.experiments.runner import redraw
lazy from lmtl_cli.console import note, reporting, results_console


@click.command()
@click.argument("folder", type=options.FOLDER)
@click.option(
    "--spec",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Take the presentation from this TOML file.  [default: the run's own spec]",
)
def plot(folder: Path, spec: Path | None) -> None:
    """Draw a run's tables and figures again from its records, as its spec now presents them.

    An unfinished run is drawn as far as it got, in FOLDER/partial.
    """
    with reporting() as reporter:
        run, written = redraw(folder, spec, reporter)
    terminal.show(Report.of(run), results_console())
    partial = "" if run.info.is_complete else "The run is partial. "
    note(f"{partial}Tables and figures are in {written}.")
