from pathlib import Path

import click

from lmtl_cli import options
lazy from lmtl.experiments.analysis import comparison
lazy from lmtl.experiments.render.comparison import show
lazy from lmtl_cli.console import results_console


@click.command()
@click.argument("folders", type=options.FOLDER, nargs=-1, metavar="DIR DIR...")
@click.option(
    "--metric",
    "metrics",
    multiple=True,
    help="Compare by this metric; repeat for more.  [default: those of the runs' tables]",
)
def compare(folders: tuple[Path, ...], metrics: tuple[str, ...]) -> None:
    """Show what changed from the first run to each later one: scores, settings, code and data.

    Scores are paired split by split where both runs met the same splits.
    """
    show(comparison.compare(*folders, metrics=metrics), results_console())
