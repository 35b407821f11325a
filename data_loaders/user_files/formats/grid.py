"""Finds the table in a grid of cells: below any title, and above any totals or footnotes."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain

from lmtl.data_loaders.user_files.cells.number_cells import possible_marks
from lmtl.data_loaders.user_files.cells.spelling import counted, fold, show
from lmtl.data_loaders.user_files.cells.table import CellTable
from lmtl.data_loaders.user_files.formats.footer import Known, count_footer
from lmtl.errors import InputError

#: The rows that are not empty, each with its number in the file.
type Grid = list[tuple[int, tuple[str, ...]]]

HEADER_WITHIN = 100
UNNAMED = "unnamed column"


def find_header(grid: Grid, wanted: Sequence[str]) -> tuple[int, int]:
    """The position of the row that names the most `wanted` columns, and how many it names."""
    keys = set(map(fold, wanted))
    top = [cells for _, cells in grid[:HEADER_WITHIN]]
    widths = [sum(map(bool, cells)) for cells in top]
    # A title or a line of export details is much narrower than the table.
    candidates = [row for row, width in enumerate(widths) if 2 * width > max(widths)]
    best = (0, -1)
    for row in candidates:
        n_named = len(keys.intersection(map(fold, top[row])))
        if n_named > best[1]:
            best = (row, n_named)
        if n_named == len(keys):
            break
    return best


def to_table(
    source: str,
    grid: Grid,
    wanted: Sequence[str],
    known: Known,
    separator: str | None = None,
    *,
    may_name_rows: bool = False,
) -> CellTable:
    """`may_name_rows` allows a first column that the header has no cell for, as R writes it."""
    if not grid:
        raise InputError(f"{source} is empty")
    position, n_named = find_header(grid, wanted)
    header_number, header = grid[position]
    if wanted and not n_named and any(map(possible_marks, header)):
        raise InputError(
            f"{source} has no header that names {show(wanted)}: row {header_number} "
            f"({show(header)}) looks like data; the first row must name the columns"
        )
    notes = [f"Skipped {counted(position, 'row')} above the header."] if position else []
    rows = [row for row in grid[position + 1 :] if row[1] != header]
    if n_repeats := len(grid) - position - 1 - len(rows):
        notes.append(f"Skipped {counted(n_repeats, 'repeat')} of the header.")
    end = len(rows) - count_footer(rows, header, known)
    for number, row in rows[end:]:
        notes.append(f"Skipped row {number} below the table: {show([next(filter(None, row))])}.")
    del rows[end:]
    if not rows:
        raise InputError(f"{source} has no rows below its header, row {header_number}")
    if may_name_rows and _has_row_names(header, rows):
        header = ("", *header)
    if separator:
        _check_widths(source, header, rows, separator)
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


def _has_row_names(header: Sequence[str], rows: Grid) -> bool:
    is_wider = all(len(cells) == len(header) + 1 for _, cells in rows)
    are_distinct = is_wider and len({cells[0] for _, cells in rows}) == len(rows)
    return are_distinct and any(cells[-1] for _, cells in rows)


def _check_widths(source: str, header: Sequence[str], rows: Grid, separator: str) -> None:
    """Refuse a row whose cells may have slipped sideways. All rows may end in a separator."""
    n_named = max(place for place, name in enumerate(header, 1) if name)
    ((usual, _),) = Counter(len(cells) for _, cells in rows).most_common(1)
    for number, cells in rows:
        if len(cells) != max(usual, n_named) or any(cells[len(header) :]):
            raise InputError(
                f"{source}, row {number}: found {counted(len(cells), 'cell')}, but the header has "
                f"{n_named}; look for a cut row, or a value with {separator!r} and no quotes"
            )
