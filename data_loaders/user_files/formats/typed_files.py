"""Workbooks and Parquet files."""

import warnings
from collections.abc import Sequence
from io import BytesIO
from typing import Any
from zipfile import ZipFile

from lmtl.data_loaders.user_files.cells.number_column import NumberColumn
from lmtl.data_loaders.user_files.cells.spelling import as_cell, clean, fold, show
from lmtl.data_loaders.user_files.cells.table import CellTable
from lmtl.data_loaders.user_files.formats.grid import Grid, add_row, find_header, to_table
from lmtl.data_loaders.user_files.formats.limits import check_bytes, check_cells, reading
from lmtl.errors import InputError, unknown_name


def read_workbook(
    source: str, content: bytes, wanted: Sequence[str], sheet: str | None
) -> CellTable:
    """The named sheet, or else the one that has the wanted columns."""
    grids = _sheets(source, content, sheet)
    n_named = {title: find_header(grid, wanted)[1] for title, grid in grids.items()}
    if not grids:
        raise InputError(f"{source} is empty")
    best = [title for title in grids if n_named[title] == max(n_named.values())]
    if len(best) > 1 and n_named[best[0]]:
        raise InputError(
            f"{source}: the sheets {show(best)} all have these columns; choose one with --sheet"
        )
    where = source if len(grids) == 1 and sheet is None else f"{source}, sheet {best[0]!r}"
    table = to_table(where, grids[best[0]], wanted, None)
    if len(grids) > 1:
        table.notes.append(f"Read only the sheet {best[0]!r}, which has the named columns.")
    return table


def read_parquet(source: str, content: bytes) -> CellTable:
    try:
        from pyarrow import parquet, types
    except ImportError:
        raise InputError(f"reading {source} needs pyarrow: install lmtl[parquet]") from None
    with reading(source, "a Parquet file"):
        file = parquet.ParquetFile(BytesIO(content))
        n_rows = file.metadata.num_rows
        check_cells(source, n_rows * file.metadata.num_columns)
        nested = [each.name for each in file.schema_arrow if types.is_nested(each.type)]
        names = [name for name in file.schema_arrow.names if name not in nested]
        columns = {
            clean(name): _parquet_cells(column)
            for name, column in zip(names, file.read(names).columns, strict=True)
        }
    if not n_rows:
        raise InputError(f"{source} has no rows")
    notes = [f"Skipped the columns of lists or records: {show(nested)}."] if nested else []
    return CellTable(source, columns, list(range(1, n_rows + 1)), notes)


def _parquet_cells(column: Any) -> Sequence[str]:
    from pyarrow import types

    # With a gap, integers would become floats, and long ids would lose their last digits.
    if types.is_floating(column.type) or (types.is_integer(column.type) and not column.null_count):
        return NumberColumn(column.to_numpy())
    return list(map(as_cell, column.to_pylist()))


def _sheets(source: str, content: bytes, sheet: str | None) -> dict[str, Grid]:
    """The named sheet, or else all that are visible; without the empty ones."""
    from openpyxl import load_workbook  # slow to import

    grids: dict[str, Grid] = {}
    with reading(source, "an xlsx workbook"), warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # about styles that it cannot keep
        check_bytes(source, sum(each.file_size for each in ZipFile(BytesIO(content)).infolist()))
        book = load_workbook(BytesIO(content), read_only=True, data_only=True)
        if sheet is None:
            pages = [page for page in book.worksheets if page.sheet_state == "visible"]
        elif not (pages := [page for page in book.worksheets if fold(page.title) == fold(sheet)]):
            raise unknown_name("sheet", sheet, book.sheetnames)
        for page in pages:
            page.reset_dimensions()  # some programs record a wrong size, which would cut the table
            grid: Grid = []
            for number, values in enumerate(page.values, 1):
                add_row(grid, number, map(as_cell, values))
            if grid:
                grids[page.title] = grid
    return grids
