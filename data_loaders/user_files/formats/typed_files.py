"""Workbooks, Parquet files and R's files."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import replace
from importlib.util import find_spec
from io import BytesIO
from typing import Any
from zipfile import ZipFile

lazy from openpyxl import load_workbook
lazy from pyarrow import parquet, types

from lmtl.data_loaders.r_tables import r_tables
from lmtl.data_loaders.user_files.cells.number_column import NumberColumn
from lmtl.data_loaders.user_files.cells.spelling import StoredShare, as_cell, clean, fold, show
from lmtl.data_loaders.user_files.cells.table import CellTable
from lmtl.data_loaders.user_files.formats.expected import Expected
from lmtl.data_loaders.user_files.formats.frames import read_frame
from lmtl.data_loaders.user_files.formats.grid import Grid, add_row, find_header, to_table
from lmtl.data_loaders.user_files.formats.limits import NoRows, check_bytes, check_cells, reading
from lmtl.errors import InputError, unknown_name

_FORMULA = re.compile(rb"<(?:\w+:)?f[ >/]")
_SHOWN_AS_SHARE = re.compile(r"[0#] ?%")


class _Unsaved(str):
    """A formula, in place of the value that its workbook does not hold."""

    __slots__ = ()


def read_workbook(source: str, content: bytes, expected: Expected) -> CellTable:
    """The named sheet, or else the one that has the wanted columns."""
    sheet = expected.sheet
    grids = _sheets(source, content, sheet)
    n_named = {title: find_header(grid, expected.wanted)[1] for title, grid in grids.items()}
    if not grids:
        raise NoRows(f"{source} is empty")
    best = [title for title in grids if n_named[title] == max(n_named.values())]
    if expected.header is False and len(grids) > 1:
        raise InputError(f"{source} has the sheets {show(grids)}; choose one with --sheet")
    if len(best) > 1 and n_named[best[0]]:
        raise InputError(
            f"{source}: the sheets {show(best)} all have these columns; choose one with --sheet"
        )
    where = source if len(grids) == 1 and sheet is None else f"{source}, sheet {best[0]!r}"
    table = to_table(where, grids[best[0]], expected)
    if len(grids) > 1:
        table.notes.append(f"Read only the sheet {best[0]!r}, which has the named columns.")
    columns = table.columns.items()
    unsaved = {name: c for name, cells in columns for c in cells[::-1] if isinstance(c, _Unsaved)}
    return replace(table, unsaved=unsaved)


def read_parquet(source: str, content: bytes) -> CellTable:
    if not find_spec("pyarrow"):
        raise InputError(f"reading {source} needs pyarrow: install lmtl[parquet]")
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
        raise NoRows(f"{source} has no rows")
    notes = [f"Skipped the columns of lists or records: {show(nested)}."] if nested else []
    binary = tuple(
        clean(each.name)
        for each in file.schema_arrow
        if "binary" in str(each.type) and each.name in names
    )
    return CellTable(source, columns, list(range(1, n_rows + 1)), notes, binary=binary)


def read_r(source: str, content: bytes, expected: Expected) -> CellTable:
    with reading(source, "an R data file"):
        frames = r_tables(content)
    name = expected.sheet
    if not frames:
        raise InputError(f"{source} holds no data frame and no xts series")
    if name is None and len(frames) > 1:
        raise InputError(f"{source} has the tables {show(frames)}; choose one with --sheet")
    if name is not None and name not in frames:
        raise unknown_name("table", name, frames)
    table, _ = read_frame(frames[name or next(iter(frames))], expected.wanted)
    return replace(table, source=source, row_numbers=list(range(1, len(table) + 1)))


def _parquet_cells(column: Any) -> Sequence[str]:
    # With a gap, integers would become floats, and long ids would lose their last digits.
    if types.is_floating(column.type) or (types.is_integer(column.type) and not column.null_count):
        return NumberColumn(column.to_numpy())
    return list(map(as_cell, column.to_pylist()))


def _sheets(source: str, content: bytes, sheet: str | None) -> dict[str, Grid]:
    """The named sheet, or else all that are visible; without the empty ones."""
    grids: dict[str, Grid] = {}
    with reading(source, "an xlsx workbook"), warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # about styles that it cannot keep
        archive = ZipFile(BytesIO(content))
        check_bytes(source, sum(each.file_size for each in archive.infolist()))
        book = load_workbook(BytesIO(content), read_only=True, data_only=True)
        if sheet is None:
            pages = [page for page in book.worksheets if page.sheet_state == "visible"]
        elif not (pages := [page for page in book.worksheets if fold(page.title) == fold(sheet)]):
            raise unknown_name("sheet", sheet, book.sheetnames)
        books = (name for name in archive.namelist() if "workbook" in name)
        # Programs that calculate nothing ask for this, and save no value or a 0 for each formula.
        is_raw = any(b'fullCalcOnLoad="1"' in archive.read(name) for name in books)
        parts = (name for name in archive.namelist() if "worksheets/" in name)
        has_formulas = any(_FORMULA.search(archive.read(name)) for name in parts)
        written = load_workbook(BytesIO(content), read_only=True) if has_formulas else None
        for page in pages:
            formulas = _formulas(written[page.title]) if written else {}
            if grid := _grid(page, formulas, is_raw):
                grids[page.title] = grid
    return grids


def _rows(page: Any) -> Any:
    page.reset_dimensions()  # some programs record a wrong size, which would cut the table
    return enumerate(page.iter_rows(), 1)


def _formulas(page: Any) -> dict[tuple[int, int], str]:
    return {
        (number, place): getattr(cell.value, "text", cell.value)
        for number, row in _rows(page)
        for place, cell in enumerate(row)
        if cell.data_type == "f"
    }


def _grid(page: Any, formulas: dict[tuple[int, int], str], is_raw: bool) -> Grid:
    rows = {number: list(map(_shown, row)) for number, row in _rows(page)}
    are_placeholders = is_raw and all(rows[n][place] in (None, "0") for n, place in formulas)
    for (number, place), formula in formulas.items():
        if are_placeholders or rows[number][place] is None:
            rows[number][place] = _Unsaved(formula)
    grid: Grid = []
    for number, cells in rows.items():
        add_row(grid, number, (cell or "" for cell in cells))
    return grid


def _shown(cell: Any) -> str | None:
    """None for a cell with no value. A formula's empty text is a value."""
    if cell.value is None:
        return "" if cell.data_type == "str" else None
    is_share = cell.data_type == "n" and _SHOWN_AS_SHARE.search(cell.number_format)
    return StoredShare(as_cell(cell.value)) if is_share else as_cell(cell.value)
