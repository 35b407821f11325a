"""Tells the notes and totals below a table from its last rows."""

import re
from collections.abc import Sequence
from itertools import zip_longest

import numpy as np

from lmtl.data_loaders.user_files.cells.number_cells import possible_marks, shown_mark, to_number
from lmtl.data_loaders.user_files.cells.spelling import fold
from lmtl.data_loaders.user_files.formats.expected import Known

type _Rows = Sequence[tuple[int, tuple[str, ...]]]

_SUMMARY = re.compile(r"((grand )?totals?|sum|summe|gesamt|mean|average):?")


def count_footer(rows: _Rows, header: Sequence[str], known: Known) -> int:
    """How many of the last rows are notes or totals."""
    by_name = {fold(name): values for name, values in known.items()}

    def is_known(place: int, word: str) -> bool:
        values = by_name.get(fold(header[place]), ()) if place < len(header) else ()
        return fold(word) in (fold(str(value)) for value in values)

    def is_lone(cells: Sequence[str]) -> bool:
        return len(header) > 1 and bool(cells[0]) and not any(cells[1:])

    end = len(rows)
    while end and is_lone(rows[end - 1][1]) and not is_known(0, rows[end - 1][1][0]):
        end -= 1
    # A lone first cell is a row of gaps, unless it is set apart or has no separators after it.
    while end < len(rows) and not (
        end and (rows[end][0] > rows[end - 1][0] + 1 or len(rows[end][1]) == 1)
    ):
        end += 1
    body = end
    while body > 1:
        place, word = next(each for each in enumerate(rows[body - 1][1]) if each[1])
        above = (cells[place : place + 1] for _, cells in rows[: body - 1])
        if not _SUMMARY.fullmatch(fold(word)) or is_known(place, word) or (word,) in above:
            break
        body -= 1
    while end > body and _sums_up(rows[end - 1][1], rows[:body]):
        end -= 1
    return len(rows) - end


def _sums_up(cells: Sequence[str], body: _Rows) -> bool:
    """Total and Average are names too, so the row must also differ from a row of data."""
    columns = zip_longest(*(each for _, each in body), fillvalue="")
    is_mean = fold(next(filter(None, cells))).startswith(("mean", "average"))
    are_summaries = []
    for cell, column in zip_longest(cells, columns, fillvalue=""):
        if not cell and column and all(column):
            return True
        if _SUMMARY.fullmatch(fold(cell)) and column and all(map(possible_marks, column)):
            return True
        mark = shown_mark([cell, *column]) or "."
        if not cell or np.isnan(number := to_number(cell, mark)):
            continue
        numbers = np.array([to_number(each, mark) for each in column])
        if (numbers := numbers[~np.isnan(numbers)]).any():
            # A pivot table's total may be a mean too.
            figures = [numbers.mean()] if is_mean or np.ptp(numbers) else []
            figures += [] if is_mean else [numbers.sum()]
            is_far_out = len(numbers) >= 10 and abs(number) > 2 * np.abs(numbers).max()
            are_summaries.append(is_far_out or np.isclose(number, figures, 0.01, 0.005).any())
    return bool(are_summaries and 2 * sum(are_summaries) >= len(are_summaries))
