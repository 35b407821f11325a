"""How a model's first file wrote a column's numbers, so that further files mean the same by them.

A cell's value follows from the cell and the style alone. The file's other rows can stop the
reading, if they contradict it, but never change it.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lmtl.arrays import FloatArray
from lmtl.data_loaders.user_files.cells.number_cells import (
    decimal_mark,
    possible_marks,
    read_numbers,
    shown_mark,
    to_number,
    unit_of,
    with_marks,
    without_unit,
)
from lmtl.data_loaders.user_files.cells.number_column import NumberColumn
from lmtl.data_loaders.user_files.cells.table import CellTable

_THREE_DIGITS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}(?!\d)")
#: One reading wins if the other is this many times further from the first file's sizes.
_CLEAR_FACTOR = 3


@dataclass(frozen=True)
class NumberStyle:
    #: Those of "." and "," that the column had, and the decimal mark if it had any.
    marks: str
    decimal: str | None
    #: "%", a currency's sign, a name such as "kg", or "".
    unit: str
    #: The least and greatest size but 0. They tell 2.500 from 2,500, and 25 from 25%.
    sizes: tuple[float, float] | None
    #: Whether it had only 0 and 1, which a further file may write as False and True.
    is_flag: bool

    def favours(self, first: FloatArray, second: FloatArray) -> FloatArray:
        """For two readings of cells: 1 where the sizes speak for the first, −1 for the second."""
        if self.sizes is None:
            return np.zeros(len(first))
        logs = np.log(np.abs([first, second]))
        away = np.abs(logs - logs.clip(*np.log(self.sizes)))
        lead = away[1] - away[0]
        votes: FloatArray = np.where(np.abs(lead) > np.log(_CLEAR_FACTOR), np.sign(lead), 0)
        return votes


def find_style(table: CellTable, name: str, numbers: FloatArray) -> NumberStyle:
    """The style of a column that has been read as `numbers`."""
    cells, sizes = table.columns[name], np.abs(numbers)
    rows = np.flatnonzero(sizes > 0)
    if isinstance(cells, NumberColumn):
        marks = decimal = "." if (sizes[rows] % 1).any() else ""
    else:
        filled = table.filled(name) if np.isnan(numbers).any() else cells
        marks = _marks_in(filled)
        decimal = marks and decimal_mark(table, name, filled)
    return NumberStyle(
        marks,
        decimal or None,
        unit_of(cells[int(rows[0])]) if len(rows) else "",
        (float(sizes[rows].min()), float(sizes[rows].max())) if len(rows) else None,
        bool((numbers[rows] == 1).all()),
    )


def read_in_style(table: CellTable, name: str, style: NumberStyle) -> FloatArray:
    mark = _kept_mark(table, name, style)
    numbers = read_numbers(table, name, decimal=mark, may_be_flags=style.is_flag)
    rows = np.flatnonzero(np.abs(numbers) > 0)
    if not len(rows) or style.sizes is None:
        return numbers
    cells = table.columns[name]
    units = {unit_of(cells[int(rows[0])]), style.unit}
    if len(units - {""}) > 1:
        raise table.error_at(
            name, cells[int(rows[0])], f"is not in {style.unit}, as the model's were"
        )
    if units != {"", "%"}:
        return numbers
    # Either only the sign came or went (25% and 25), or shares became fractions (25% and 0.25).
    same_digits = numbers / 100 if style.unit else numbers * 100
    votes = style.favours(same_digits[rows], numbers[rows])
    if (votes < 0).all() or (not style.unit and style.sizes[1] <= 1 and (votes <= 0).all()):
        return numbers
    if (votes >= 0).all() and votes.any():
        return same_digits
    how = "with" if style.unit else "without"
    cause = f"may be a percentage or a fraction; write the column {how} %, as the model's was"
    raise table.error_at(name, cells[int(rows[np.abs(votes).argmin()])], cause)


def _marks_in(cells: Sequence[str]) -> str:
    return "".join(filter("".join(cells).__contains__, ".,"))


def _kept_mark(table: CellTable, name: str, style: NumberStyle) -> str | None:
    """The decimal mark of the cells that do not show their own, such as 2.500; None if all do."""
    cells = table.columns[name]
    if isinstance(cells, NumberColumn) or not (marks := _marks_in(cells)):
        return None
    if marks == style.marks == style.decimal and not table.decimal:
        return marks
    values = table.values(name)
    likely = filter(_THREE_DIGITS.search, with_marks(values))
    if not (unclear := [cell for cell in likely if len(possible_marks(cell)) == 2]):
        return None
    if table.decimal:
        votes: dict[str, str | None] = dict.fromkeys(unclear, table.decimal)
    else:
        votes = _votes(unclear, style)
    decided = {shown_mark(values), *votes.values()} - {None}
    earlier = style.decimal or table.earlier_decimal
    for cell in (cell for cell, vote in votes.items() if vote is None):
        vote = table.usual_decimal if table.usual_decimal in cell else earlier
        # It takes more than the file's separator to overturn the first file's mark.
        decided.add(vote if earlier in (None, vote) or decided else None)
    if len(decided) > 1 or None in decided:
        cause = "may have decimals or thousands, as this file's marks are not the model's"
        remedy = "give the file's decimal mark with --decimal . or --decimal ,"
        raise table.error_at(name, unclear[0], f"{cause}; {remedy}")
    return decided.pop()


def _votes(cells: Sequence[str], style: NumberStyle) -> dict[str, str | None]:
    """A mark means what it did in the first file. For one that it lacked, the sizes may tell."""
    strange = [cell for cell in cells if _marks_in([cell]) not in style.marks]
    readings = (
        np.array([to_number(without_unit(cell), mark) for cell in strange]) for mark in ".,"
    )
    by_size = ({1: ".", -1: ","}.get(vote) for vote in style.favours(*readings).tolist())
    return dict.fromkeys(cells, style.decimal) | dict(zip(strange, by_size, strict=True))
