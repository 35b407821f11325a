"""Finds the table in a grid of cells: below any title, and above any totals or footnotes."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np

from lmtl.data_loaders.user_files.cells.number_cells import possible_marks, to_number
from lmtl.data_loaders.user_files.cells.spelling import counted, fold, is_pattern, matching, show
from lmtl.data_loaders.user_files.cells.table import GAPS, CellTable
from lmtl.data_loaders.user_files.formats.expected import Expected
from lmtl.data_loaders.user_files.formats.footer import count_footer
from lmtl.data_loaders.user_files.formats.limits import NoRows
from lmtl.errors import InputError

#: The rows that are not empty, each with its number in the file.
type Grid = list[tuple[int, tuple[str, ...]]]

HEADER_WITHIN = 100
UNNAMED = "unnamed column"


def find_header(grid: Grid, wanted: Sequence[str]) -> tuple[int, int]:
    """The position of the row that names the most `wanted` columns, and how many it names."""
    keys = set(map(fold, wanted))
    # Any row would fit a pattern of wildcards alone.
    patterns = {name for name in wanted if is_pattern(name) and name.strip("*?")}
    top = [cells for _, cells in grid[:HEADER_WITHIN]]
    widths = [sum(map(bool, cells)) for cells in top]
    # A title or a line of export details is much narrower than the table.
    candidates = [row for row, width in enumerate(widths) if 2 * width > max(widths)]
    best = (0, -1)
    for row in candidates:
        matched = (pattern for pattern in patterns if matching(pattern, top[row]))
        n_named = len(keys.intersection(map(fold, chain(top[row], matched))))
        if n_named > best[1]:
            best = (row, n_named)
        if n_named == len(keys):
            break
    return best


def to_table(
    source: str,
    grid: Grid,
    expected: Expected,
    separator: str | None = None,
    *,
    may_name_rows: bool = False,
) -> CellTable:
    """`may_name_rows` allows a first column that the header has no cell for, as R writes it."""
    if not grid:
        raise NoRows(f"{source} is empty")
    notes: list[str] = []
    if expected.header is False:
        header_number, header, rows = 0, _given_header(source, grid, expected.orders), grid[:]
    else:
        (header_number, header), rows = _split_at_header(source, grid, expected, notes)
    end = len(rows) - count_footer(rows, header, expected.known)
    for number, row in rows[end:]:
        notes.append(f"Skipped row {number} below the table: {show([next(filter(None, row))])}.")
    del rows[end:]
    if not rows:
        raise NoRows(f"{source} has no rows below its header, row {header_number}")
    if may_name_rows and header_number and _has_row_names(header, rows):
        header = ("", *header)
    if separator:
        _check_widths(source, header, rows, separator, "header" if header_number else "table")
    columns: dict[str, list[str]] = {}
    width = max(len(header), max(len(cells) for _, cells in rows))
    blanks = ("",) * width
    flat = list(chain.from_iterable(cells + blanks[len(cells) :] for _, cells in rows))
    for place, name in enumerate(header + blanks[len(header) :], 1):
        cells = flat[place - 1 :: width]
        if name in columns:
            raise InputError(f"{source}, row {header_number}: two columns are named {name!r}")
        if name or any(cells):
            columns[str(name) or f"{UNNAMED} {place}"] = cells
    return CellTable(source, columns, [number for number, _ in rows], notes, separator=separator)


def add_row(grid: Grid, number: int, cells: Iterable[str]) -> None:
    row = tuple(cells)  # unlike a list, a tuple of strings costs the garbage collector nothing
    if any(row):
        grid.append((number, row))


def _split_at_header(
    source: str, grid: Grid, expected: Expected, notes: list[str]
) -> tuple[tuple[int, tuple[str, ...]], Grid]:
    wanted = expected.wanted
    position, _ = find_header(grid, wanted)
    number, header = grid[position]
    if wanted and expected.header is None and _is_data(header, grid[position + 1 :], wanted):
        raise InputError(
            f"{source} has no header that names {show(wanted)}: row {number} ({show(header)}) "
            "looks like data; pass --no-header (header=False) to number the columns from 1, or "
            "--header if that row does name them"
        )
    if position:
        notes.append(f"Skipped {counted(position, 'row')} above the header.")
    rows = [row for row in grid[position + 1 :] if row[1] != header]
    if n_repeats := len(grid) - position - 1 - len(rows):
        notes.append(f"Skipped {counted(n_repeats, 'repeat')} of the header.")
    return grid[position], rows


def _is_data(header: Sequence[str], below: Grid, wanted: Sequence[str]) -> bool:
    """A row that has numbers is a header only if something sets it apart from the rows below."""
    numbers = [cell for cell in header if possible_marks(cell)]
    if not numbers:
        return False
    keys = set(map(fold, wanted))
    for place, cell in enumerate(header):
        column = [cells[place] for _, cells in below[:HEADER_WITHIN] if place < len(cells)]
        if fold(cell) not in GAPS and not possible_marks(cell) and cell not in column:
            is_over_numbers = 2 * sum(map(bool, map(possible_marks, column))) > len(column)
            if is_over_numbers or fold(cell) in keys:
                return False
    # Columns may be numbered, or be named for years or wavelengths.
    steps = np.diff([to_number(cell, ".") for cell in numbers])
    is_scale = len(steps) >= 7 or (len(steps) >= 2 and not np.ptp(steps))
    return not (is_scale and ((steps > 0).all() or (steps < 0).all()))


def _given_header(source: str, grid: Grid, orders: Sequence[Sequence[str]]) -> tuple[str, ...]:
    ((width, _),) = Counter(len(cells) for _, cells in grid).most_common(1)
    if not orders:
        is_trailing = not any(any(cells[width - 1 :]) for _, cells in grid)
        return tuple(map(str, range(1, width - is_trailing + 1)))
    for names in orders:
        if len(names) == width:
            return tuple(names)
    if len(orders[0]) < width and not any(any(cells[len(orders[0]) :]) for _, cells in grid):
        return tuple(orders[0])
    raise InputError(
        f"{source} has {counted(width, 'column')} and no header, so it needs the "
        f"{len(orders[0])} of the model's first file, in their order"
    )


def _has_row_names(header: Sequence[str], rows: Grid) -> bool:
    is_wider = all(len(cells) == len(header) + 1 for _, cells in rows)
    are_distinct = is_wider and len({cells[0] for _, cells in rows}) == len(rows)
    return are_distinct and any(cells[-1] for _, cells in rows)


def _check_widths(
    source: str, header: Sequence[str], rows: Grid, separator: str, whole: str
) -> None:
    """Refuse a row whose cells may have slipped sideways. All rows may end in a separator."""
    n_named = max(place for place, name in enumerate(header, 1) if name)
    ((usual, _),) = Counter(len(cells) for _, cells in rows).most_common(1)
    for number, cells in rows:
        if len(cells) != max(usual, n_named) or any(cells[len(header) :]):
            raise InputError(
                f"{source}, row {number}: found {counted(len(cells), 'cell')}, but the {whole} has "
                f"{n_named}; look for a cut row, or a value with {separator!r} and no quotes"
            )
