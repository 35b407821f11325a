"""CSV and its relatives, with any of the usual separators."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from lmtl.data_loaders.user_files.cells.spelling import clean
from lmtl.data_loaders.user_files.cells.table import CellTable
from lmtl.data_loaders.user_files.formats.expected import Expected
from lmtl.data_loaders.user_files.formats.grid import (
    HEADER_WITHIN,
    Grid,
    add_row,
    find_header,
    to_table,
)
from lmtl.errors import InputError

SEPARATORS = "\t;,|"


def read_delimited(source: str, text: str, expected: Expected) -> CellTable:
    csv.field_size_limit(2**31 - 1)  # a document can be longer than the default
    # Numbers turn up in any row, so they cannot show which separator the header has.
    has_words = expected.header is not False and not all(map(str.isdigit, expected.wanted))
    separator = _by_header(text, expected.wanted) if has_words else None
    separator = separator or _by_rows(text)
    # The strict reader, which notices an unclosed quote, allows no space after a closing one.
    if separator == " ":
        text = re.sub(r"(?<! ) +(?=[\r\n]|$)", "", text)
    else:
        text = re.sub(rf'" +(?=[{separator}\r\n]|$)', '"', text)
    grid = _any_grid(source, text, separator)
    # A row also gains a cell from a decimal comma. R, which names rows, puts the name in quotes.
    may_name_rows = separator != "," or len(re.findall(r'[\r\n]"', text)) >= len(grid) - 1
    return to_table(source, grid, expected, separator, may_name_rows=may_name_rows)


def _by_header(text: str, wanted: Sequence[str]) -> str | None:
    """None if no separator gives a header with any of the names."""
    fits = {each: _fit(text, each, wanted) for each in SEPARATORS}
    separator = max(fits, key=fits.__getitem__)
    # Any text has spaces, so they separate only if that alone makes sense of the header.
    n_named, n_cells = fits[separator]
    if not n_named and _fit(text, " ", wanted)[0] > (len(set(wanted)) / 2 if n_cells > 1 else 0):
        return " "
    return separator if n_named else None


def _by_rows(text: str) -> str:
    """The first separator that cuts the most rows into the same number of cells, two or more."""

    def n_alike(separator: str) -> int:
        # Row by row, so that a stray quote spoils only its own.
        rows = (
            next(csv.reader([line.strip(" \r\n")], delimiter=separator, skipinitialspace=True))
            for line in islice(_lines(text), HEADER_WITHIN)
        )
        widths = Counter(len(cells) for cells in rows if len(cells) > 1)
        return max(widths.values(), default=0)

    best = max(SEPARATORS, key=n_alike)
    return " " if n_alike(" ") > 2 * n_alike(best) else best


def _any_grid(source: str, text: str, separator: str) -> Grid:
    try:
        return _grid(source, text, separator, quoted=True)
    except InputError:
        with suppress(InputError):
            if '\\"' in text:  # as R writes a quote inside quotes
                return _grid(source, text.replace('\\"', '""'), separator, quoted=True)
        if separator != "\t":
            raise
    return _grid(source, text, separator, quoted=False)  # as TSV is often written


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
