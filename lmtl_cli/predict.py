import sys
from pathlib import Path

import click

from lmtl.errors import InputError
from lmtl_cli import options


@click.command()
@click.option("--model", required=True, type=options.FILE, help="A file that `lmtl fit` wrote.")
@click.option("--data", required=True, type=options.FILE, help="The rows to predict for.")
@options.file_format
@click.option("--out", type=options.FILE, help="The CSV file to write.  [default: stdout]")
def predict(model: Path, data: Path, out: Path | None, **file_format: str | None) -> None:
    """Predict for each row of a file, in its order. Columns are matched by name."""
    from lmtl.atomic import replacing
    from lmtl.experiments import spreadsheet_text
    from lmtl.experiments.file_model import FileModel
    from lmtl.experiments.run_files import write_csv
    from lmtl_cli.console import note

    if out is not None and out.suffix.lower() in (".xlsx", ".xls", ".parquet", ".tsv", ".json"):
        raise InputError(f"predictions are written as CSV, so name {out.with_suffix('.csv')}")
    for given in (model, data):
        if out is not None and out.exists() and given.exists() and out.samefile(given):
            raise InputError(f"--out would replace {given}; name another file")
    loaded = FileModel.load(model)
    predictions = loaded.predict(data, **file_format)
    for line in loaded.notes:
        note(line)
    if out is None:
        spreadsheet_text.mapped(predictions).to_csv(sys.stdout, index=False, lineterminator="\n")
    else:
        with replacing(out) as temporary:
            write_csv(predictions, temporary)
        note(f"Wrote {len(predictions):,} predictions to {out}.")
