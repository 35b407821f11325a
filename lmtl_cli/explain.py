from pathlib import Path
from typing import Any

import click

from lmtl.terminal_text import printable
from lmtl_cli import options
lazy from lmtl.experiments.explanation import api
lazy from lmtl_cli.console import note


@click.command()
@options.single("--model", required=True, type=options.FILE, help="A saved model.")
@options.data("The rows to explain it on, with or without the target")
@options.file_format
@options.single("--out", required=True, type=Path, metavar="DIR", help="The folder to write to.")
@click.option("--accept-shift", is_flag=True, help="Go on though a column looks broken.")
@options.single("--task", metavar="COL", help="For a model saved from Python: the task column.")
@click.option(
    "--target", "targets", multiple=True, metavar="COL", help="For such a model: a target column."
)
def explain(model: Path, data: tuple[str, ...], out: Path, **settings: Any) -> None:
    """Show which columns matter to a model, their effects, and how its tasks differ.

    Writes report.html, importance.csv and further tables.
    """
    explanation = api.explain(model, data, out=out, **settings)
    for line in explanation.notes:
        note(line)
    for line in explanation.summary:
        click.echo(printable(line))
    note(f"Wrote {out / 'report.html'} and its tables.")
