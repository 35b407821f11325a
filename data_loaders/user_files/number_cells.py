"""Numbers as people write them: either decimal mark, grouped thousands, % and currency signs."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice

import numpy as np

from lmtl.arrays import LARGEST_VALUE, FloatArray
from lmtl.data_loaders.user_files.spelling import plain
from lmtl.data_loaders.user_files.table import Table

_UNIT = re.compile("[$€£¥%]")
_ENOUGH_VOTES = 100


def _pattern(decimal: str, grouping: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?P<by>[{grouping} '’])\d{{3}}(?:(?P=by)\d{{3}})*"
    return re.compile(
        rf"(?:(?:\d+|{grouped})(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d+)?", re.ASCII
    )


_UNSIGNED = {".": _pattern(".", ","), ",": _pattern(",", ".")}


def to_number(cell: str, decimal: str) -> float:
    """NaN if the cell is not a number with this decimal mark."""
    text = _UNIT.sub("", plain(cell), count=1).strip()
    sign = 1.0
    if text.startswith("(") and text.endswith(")"):
        sign, text = -1.0, text[1:-1]
    elif text.startswith(("-", "+")):
        sign, text = float(f"{text[0]}1"), text[1:]
    if not (match := _UNSIGNED[decimal].fullmatch(text.strip())):
        return np.nan
    digits = match[0].replace(match["by"] or " ", "").replace(decimal, ".")
    return sign * float(digits) / (100 if "%" in cell else 1)


def is_mostly_numbers(table: Table, name: str) -> bool:
    """Whether half the cells, or most of the distinct values, are numbers."""
    values = table.values(name)
    is_number = ~np.isnan(_convert(values, _shown_mark(values) or "."))
    if 2 * is_number.sum() > len(values):
        return True
    counts = Counter(table.columns[name])
    sizes = np.array([counts[value] for value in values])
    return bool(2 * sizes[is_number].sum() >= sizes.sum())


def read_numbers(table: Table, name: str, remedy: str = "") -> FloatArray:
    """A column's numbers, with NaN for a gap. `remedy` ends the message about any other cell."""
    values = table.values(name)
    numbers = _convert(values, _decimal_mark(table, name, values))
    for bad in np.flatnonzero(~(np.abs(numbers) <= LARGEST_VALUE))[:1]:
        cause = "is not a finite number like the column's others; correct it, or mark it as a gap"
        raise table.error_at(name, values[bad], f"{cause} with --missing{remedy}")
    _check_one_unit(table, name, values)
    return table.mapped(name, dict(zip(values, numbers.tolist(), strict=True)), np.nan, np.float64)


def _convert(values: Sequence[str], decimal: str) -> FloatArray:
    # With only these characters, `float` accepts just what `to_number` does, ten times faster.
    if not re.search(f"[^-+0-9eE{decimal}]", "".join(values)):
        with suppress(ValueError):
            return np.array([float(value.replace(",", ".")) for value in values])
    return np.array([to_number(value, decimal) for value in values])


def _marks(value: str) -> list[str]:
    """The decimal marks under which a value with a point or a comma is a number."""
    if "." not in value and "," not in value:
        return []
    return [mark for mark in _UNSIGNED if not np.isnan(to_number(value, mark))]


def _shown_mark(values: Sequence[str]) -> str | None:
    """The decimal mark of most values that can be read in only one way."""
    clear = (marks[0] for marks in map(_marks, values) if len(marks) == 1)
    votes = Counter(islice(clear, _ENOUGH_VOTES))
    return votes.most_common(1)[0][0] if votes else None


def _decimal_mark(table: Table, name: str, values: Sequence[str]) -> str:
    if shown := _shown_mark(values):
        return shown
    unclear = next((value for value in values if _marks(value)), None)  # such as 1,234
    if unclear is None or ("." in unclear and table.separator is None):
        return "."
    if table.decimal:
        return table.decimal
    if not table.decimal_marks:
        marks = {other: _shown_mark(table.values(other)) for other in table.columns}
        table.decimal_marks.update(
            {
                other: mark if is_mostly_numbers(table, other) else None
                for other, mark in marks.items()
            }
        )
    elsewhere = set(filter(None, table.decimal_marks.values()))
    if len(elsewhere) == 1:
        return elsewhere.pop()
    # Spreadsheets separate cells with semicolons just where the decimal mark is a comma.
    usual = "," if table.separator == ";" else "."
    if usual in unclear and not elsewhere:
        return usual
    cause = "may have decimals or thousands; give the decimal mark with --decimal . or --decimal ,"
    raise table.error_at(name, unclear, cause)


def _check_one_unit(table: Table, name: str, values: Sequence[str]) -> None:
    """5% beside 5, or $5 beside €5, cannot be compared."""
    if not _UNIT.search("".join(values)):
        return
    units = {value: "".join(_UNIT.findall(value)) for value in values if to_number(value, ".") != 0}
    for usual, _ in Counter(units.values()).most_common(1):
        for value, unit in units.items():
            if unit != usual:
                raise table.error_at(name, value, "has another unit than the column's others")
