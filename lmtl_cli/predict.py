import csv
import sys
from pathlib import Path
from typing import Any

import click

from lmtl.errors import InputError
from lmtl_cli import options
lazy from lmtl.atomic import replacing
lazy from lmtl.data_loaders.file_model import FileModel
lazy from lmtl.data_loaders.user_files.formats.finding import find_files
lazy from lmtl.experiments.records import spreadsheet_text
lazy from lmtl.experiments.records.files import write_csv
lazy from lmtl_cli.console import note


@click.command()
@options.single("--model", required=True, type=options.FILE, help="A file that `lmtl fit` wrote.")
@options.data("The rows to predict for")
@options.file_format
@click.option("--out", type=options.FILE, help="The CSV file to write.  [default: stdout]")
@options.single(
    "--interval",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    metavar="SHARE",
    help="Add lower and upper, which take in this share of the true values, such as 0.9.",
)
@click.option(
    "--keep", multiple=True, metavar="COL", help="A column, such as an id, to copy to the output."
)
@click.option("--accept-shift", is_flag=True, help="Go on though a column looks broken.")
def predict(
    model: Path,
    data: tuple[str, ...],
    out: Path | None,
    interval: float | None,
    accept_shift: bool,
    **reading: Any,
) -> None:
    """Predict for each row of a file, in its order. Columns are matched by name.

    The last column warns of what is odd in a row. A column that is blank, unseen or in another
    unit as a whole stops the command.
    """
    if out is not None and out.suffix.lower() in (".xlsx", ".xls", ".parquet", ".tsv", ".json"):
        raise InputError(f"predictions are written as CSV, so name {out.with_suffix('.csv')}")
    loaded = FileModel.load(model, history=False)
    predictions = loaded.predict(data, interval=interval, accept_shift=accept_shift, **reading)
    if out is not None and out.is_file() and not _is_replaceable(out, data, list(predictions)):
        raise InputError(f"--out would replace {out}, which is not just predictions; name another")
    for line in loaded.notes:
        note(line)
    if out is None:
        spreadsheet_text.mapped(predictions).to_csv(sys.stdout, index=False, lineterminator="\n")
    else:
        with replacing(out) as temporary:
            write_csv(predictions, temporary)
        note(f"Wrote {len(predictions):,} predictions to {out}.")


def _is_replaceable(out: Path, data: tuple[str, ...], columns: list[str]) -> bool:
    """Whether it is empty or holds earlier predictions, to which no column has been added."""
    if any(map(out.samefile, find_files(data))):
        return False
    with out.open(encoding="utf-8", errors="replace") as file:
        header = next(csv.reader([file.readline(csv.field_size_limit())]))
    ours = ("prediction", "score", "probability", "lower", "upper")
    return (
        not out.stat().st_size
        or header == columns
        or (
            header[:1] == ["row"]
            and any(name.endswith("prediction") for name in header)
            and all(
                name in ("file", "task", "warning") or name.endswith(ours) for name in header[1:]
            )
        )
    )
