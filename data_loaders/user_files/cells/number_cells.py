"""Numbers as people write them: either decimal mark, grouped thousands, % and currency signs."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import compress, islice

import numpy as np

from lmtl.arrays import LARGEST_VALUE, FloatArray
from lmtl.data_loaders.user_files.cells.number_column import NumberColumn
from lmtl.data_loaders.user_files.cells.spelling import StoredNumber, StoredShare, plain, truth
from lmtl.data_loaders.user_files.cells.table import CellTable

_UNITS = "$€£¥₹₩₽₺₪₫₱₦₴฿%"
_UNIT = re.compile(f"[{_UNITS}]")
#: After a number, as in "5 kg", "5kg" and "20 °C". A seat such as 12A has no unit.
_NAMED_UNIT = re.compile(r"(?<=\d)(?: [^\W\d_]| ?°|[a-zμ])(?:[^\W\d_]|/){0,7}[23]?$")
_MOST_UNITS = 3
#: Up to this many distinct amounts with a named unit, such as doses, are categories.
_FEW_AMOUNTS = 10
_PLAIN = b"-+0123456789eE "
_ENOUGH_VOTES = 100


def _pattern(decimal: str, grouping: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?P<by>[{grouping} '’])\d{{3}}(?:(?P=by)\d{{3}})*"
    return re.compile(
        rf"(?:(?:\d+|{grouped})(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d+)?", re.ASCII
    )


_UNSIGNED = {".": _pattern(".", ","), ",": _pattern(",", ".")}


def to_number(cell: str, decimal: str) -> float:
    """NaN if the cell is not a number with this decimal mark."""
    if isinstance(cell, StoredNumber):
        return float(cell)
    text = _UNIT.sub("", plain(cell), count=1).strip()
    sign = 1.0
    if text.startswith("(") and text.endswith(")"):
        sign, text = -1.0, text[1:-1]
    elif text.startswith(("-", "+")):
        sign, text = float(f"{text[0]}1"), text[1:]
    elif text.endswith("-"):  # as in ledgers
        sign, text = -1.0, text[:-1]
    if not (match := _UNSIGNED[decimal].fullmatch(text.strip())):
        return np.nan
    digits = match[0].replace(match["by"] or " ", "").replace(decimal, ".")
    return sign * float(digits) / (100 if "%" in plain(cell) else 1)


def unit_of(cell: str) -> str:
    if isinstance(cell, StoredShare):
        return "%"
    text = plain(cell)
    unit = "".join(_UNIT.findall(text) or _NAMED_UNIT.findall(text)).strip()
    return unit.removesuffix("s") if len(unit) > 2 else unit


def is_mostly_numbers(table: CellTable, name: str) -> bool:
    """Whether half the cells, or most of the distinct values, are numbers."""
    cells = table.sample(name)
    if _clear_numbers(cells) is not None:
        return True
    if len(set(cells)) > _FEW_AMOUNTS and all(_NAMED_UNIT.search(plain(cell)) for cell in cells):
        amounts = map(possible_marks, cells)
        return len(set(map(unit_of, cells))) <= _MOST_UNITS and all(amounts)
    is_number = ~np.isnan(_convert(cells, shown_mark(cells) or "."))
    n_distinct_numbers = len(set(compress(cells, is_number)))
    return bool(2 * is_number.sum() >= len(cells) or 2 * n_distinct_numbers > len(set(cells)))


def read_numbers(
    table: CellTable,
    name: str,
    remedy: str = "",
    *,
    decimal: str | None = None,
    may_be_flags: bool = True,
) -> FloatArray:
    """A column's numbers, with NaN for a gap. `remedy` ends the message about any other cell.

    `decimal` is the column's mark, if that is settled. Flags are True and False, as 1 and 0.
    """
    whole: FloatArray | None
    if isinstance(stored := table.columns[name], NumberColumn):
        whole = np.where(table.is_filled(name), stored.numbers.astype(np.float64), np.nan)
    else:  # None of the usual gaps is a number, but one that the user names may be.
        whole = None if table.missing else _clear_numbers(stored, decimal)
    if whole is not None and not (np.abs(whole) > LARGEST_VALUE).any():
        return whole
    is_filled = table.is_filled(name)
    cells = list(compress(table.columns[name], is_filled.tolist()))
    if (numbers := _clear_numbers(cells, decimal)) is None:
        numbers = _convert(cells, decimal or decimal_mark(table, name, cells))
    is_named = np.isnan(numbers).all() and any(_NAMED_UNIT.search(plain(c)) for c in cells[:1])
    if is_named:
        amounts = list(map(without_unit, cells))
        numbers = _convert(amounts, decimal or decimal_mark(table, name, cells))
    if may_be_flags and np.isnan(numbers).any() and (flags := _flags(table.values(name))):
        return table.mapped(name, flags, np.nan, np.float64)
    for bad in np.flatnonzero(~(np.abs(numbers) <= LARGEST_VALUE))[:1]:
        cause = "is not a finite number like the column's others; correct it, or mark it as a gap"
        raise table.error_at(name, cells[bad], f"{cause} with --missing{remedy}")
    if is_named or any(map("".join(cells).__contains__, _UNITS)):
        _check_one_unit(table, name, list(compress(cells, numbers != 0)))
    column = np.full(len(table), np.nan)
    column[is_filled] = numbers
    return column


def without_unit(cell: str) -> str:
    return _NAMED_UNIT.sub("", plain(cell))


def _flags(values: Sequence[str]) -> dict[str, bool | None]:
    """Empty unless all are true or false. Among digits, a lone N may as well be a gap."""
    flags = {value: truth(value) for value in values}
    are_letters = {value.isalpha() for value in values if len(value) == 1}
    return {} if None in flags.values() or len(are_letters) > 1 else flags


def _convert(cells: Sequence[str], decimal: str) -> FloatArray:
    if (plain_numbers := _plain_numbers(cells, " ".join(cells), decimal)) is not None:
        return plain_numbers
    numbers = {cell: to_number(cell, decimal) for cell in set(cells)}
    return np.array([numbers[cell] for cell in cells], np.float64)


def _plain_numbers(cells: Sequence[str], joined: str, decimal: str) -> FloatArray | None:
    """None unless all cells are numbers as a program writes them."""
    # With only these characters, `float` accepts just what `to_number` does, ten times faster.
    if joined.isascii() and not joined.encode().translate(None, _PLAIN + decimal.encode()):
        with suppress(ValueError):
            texts = joined.replace(",", ".").split(" ") if decimal == "," else cells
            if len(texts) == len(cells):
                return np.fromiter(map(float, texts), np.float64, len(texts))
    return None


def _clear_numbers(cells: Sequence[str], decimal: str | None = None) -> FloatArray | None:
    """A short cut for plain numbers: as they cannot disagree, one can show the mark for all."""
    if isinstance(cells, NumberColumn):
        return cells.numbers.astype(np.float64)
    joined = " ".join(cells)
    has_marks = ("." in joined or "," in joined) and any(with_marks(cells))
    mark = decimal or (shown_mark(cells, 1) if has_marks else ".")
    return _plain_numbers(cells, joined, mark) if mark else None


def with_marks(values: Sequence[str]) -> Iterator[str]:
    """The values that were typed with a point or a comma."""
    if isinstance(values, NumberColumn):
        return iter(())
    return (
        each
        for each in values
        if ("." in each or "," in each) and not isinstance(each, StoredNumber)
    )


def possible_marks(value: str) -> list[str]:
    """The decimal marks under which a value is a number."""
    amount = without_unit(value)
    return [mark for mark in _UNSIGNED if not np.isnan(to_number(amount, mark))]


def shown_mark(values: Sequence[str], n_votes: int = _ENOUGH_VOTES) -> str | None:
    """The decimal mark of most values that can be read in only one way."""
    clear = (marks[0] for marks in map(possible_marks, with_marks(values)) if len(marks) == 1)
    votes = Counter(islice(clear, n_votes))
    return votes.most_common(1)[0][0] if votes else None


def decimal_mark(table: CellTable, name: str, values: Sequence[str]) -> str:
    if shown := shown_mark(values):
        return shown
    unclear = next(filter(possible_marks, with_marks(values)), None)  # such as 1,234
    if unclear is None:
        return "."
    if table.decimal:
        return table.decimal
    if not table.decimal_marks:
        marks = {other: shown_mark(table.sample(other)) for other in table.columns}
        table.decimal_marks.update(
            {
                other: mark if is_mostly_numbers(table, other) else None
                for other, mark in marks.items()
            }
        )
    elsewhere = set(filter(None, table.decimal_marks.values()))
    if len(elsewhere) == 1:
        return elsewhere.pop()
    usual = table.usual_decimal
    if not elsewhere and (table.earlier_decimal or usual in unclear):
        return table.earlier_decimal or usual
    cause = "may have decimals or thousands; give the decimal mark with --decimal . or --decimal ,"
    raise table.error_at(name, unclear, cause)


def _check_one_unit(table: CellTable, name: str, values: Sequence[str]) -> None:
    """5% beside 5, or $5 beside €5, cannot be compared."""
    units = {value: unit_of(value) for value in dict.fromkeys(values)}
    for usual, _ in Counter(units.values()).most_common(1):
        for value, unit in units.items():
            if unit != usual:
                raise table.error_at(name, value, "has another unit than the column's others")
