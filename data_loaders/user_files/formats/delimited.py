"""CSV and its relatives, with any of the usual separators."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from lmtl.data_loaders.user_files.cells.spelling import clean
from lmtl.data_loaders.user_files.cells.table import CellTable
from lmtl.data_loaders.user_files.formats.grid import (
    HEADER_WITHIN,
    Grid,
    add_row,
    find_header,
    to_table,
)
from lmtl.errors import InputError

SEPARATORS = "\t;,|"


def read_delimited(source: str, text: str, wanted: Sequence[str]) -> CellTable:
    csv.field_size_limit(2**31 - 1)  # a document can be longer than the default
    separator = max(SEPARATORS, key=lambda each: _fit(text, each, wanted))
    # The strict reader, which notices an unclosed quote, allows no space after a closing one.
    text = re.sub(rf'" +(?=[{separator}\r\n]|$)', '"', text)
    try:
        grid = _grid(source, text, separator, quoted=True)
    except InputError:
        if separator != "\t":
            raise
        grid = _grid(source, text, separator, quoted=False)  # as TSV is often written
    return to_table(source, grid, wanted, separator)


def _fit(text: str, separator: str, wanted: Sequence[str]) -> tuple[int, int]:
    """How many wanted names the header has when split this way, then how many cells."""
    grid: Grid = []
    with suppress(csv.Error):
        rows = csv.reader(_lines(text), delimiter=separator, skipinitialspace=True)
        for number, cells in enumerate(islice(rows, HEADER_WITHIN)):
            add_row(grid, number, map(clean, cells))
    if not grid:
        return 0, 0
    position, n_named = find_header(grid, wanted)
    return n_named, len(grid[position][1])


def _lines(text: str) -> Iterator[str]:
    """With their ends, and without StringIO's copy of the whole text."""
    return (match[0] for match in re.finditer(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text))


def _grid(source: str, text: str, separator: str, *, quoted: bool) -> Grid:
    rows = csv.reader(
        _lines(text),
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    grid: Grid = []
    tidy = str.strip if text.isascii() and "\0" not in text else clean
    number = 1
    try:
        for cells in rows:
            add_row(grid, number, map(tidy, cells))
            number = rows.line_num + 1
    except csv.Error:
        raise InputError(
            f"{source}, row {number}: a quoted value is not closed, or goes on after its closing "
            'quote; inside quotes, write a quote as ""'
        ) from None
    return grid
