"""Which known task, class or category a cell stands for, however a program has respelled it."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from lmtl.data_loaders.user_files.cells.spelling import as_typed, fold, show, truth
from lmtl.data_loaders.user_files.cells.table import CellTable

# ",250" may be thousands.
_DIGITS = re.compile(r"0*(\d+)(?:(?:\.|,(?!\d{3}$))(\d*?)0*)?")


class KnownValues:
    """A cell is compared ever more loosely until a value fits. No other cell has a say."""

    def __init__(self, values: Iterable[str], *, keep_case: bool = False) -> None:
        self._values = list(values)
        self._typed = partial(as_typed, keep_case=keep_case)
        self._fold = partial(fold, keep_case=keep_case)
        keys: list[Callable[[str], object]] = [self._typed, self._fold, _without_zeros]
        self._levels = [(key, _grouped(self._values, key)) for key in keys]
        self._by_truth = _grouped(self._values, truth)

    def fits(self, cell: str) -> list[str]:
        for key, groups in self._levels:
            if found := groups.get(key(cell)):
                return found
        found = self._by_truth.get(truth(cell), [])
        if sum(map(len, self._by_truth.values())) == len(self._values):
            return found
        # Beside a third value, 0 and 1 may be any two of them, and F may be female.
        has_yes = any(fold(each) in ("yes", "true") for each in self._by_truth.get(True, []))
        return found if has_yes and cell.isalpha() and len(cell) > 1 else []

    def unknown(self, cells: Sequence[str]) -> list[str]:
        """Those of a file's distinct cells that are new. Beside 007 itself, 7 is another code."""
        present = set(map(self._fold, cells))

        def is_new(cell: str) -> bool:
            fits = set(map(self._fold, self.fits(cell)))
            is_other = self._fold(cell) not in fits and truth(cell) is None
            return not fits or (is_other and fits <= present)

        return list(filter(is_new, cells))

    def match(self, table: CellTable, name: str, cells: Iterable[str]) -> dict[str, str]:
        """The value for each of a column's distinct cells that has one. Several are an error."""
        matched = {}
        for cell in cells:
            if len(fits := self.fits(cell)) > 1:
                raise table.error_at(name, cell, f"could be any of {show(fits)}; spell it as one")
            if fits:
                matched[cell] = fits[0]
        respelled = [cell for cell, value in matched.items() if fold(cell) != fold(value)]
        if respelled:
            values = show((matched[cell] for cell in respelled), 3)
            table.notes.append(f"In the column {name!r}, read {show(respelled, 3)} as {values}.")
        return matched


def one_a_truth(spellings: list[str]) -> list[str]:
    """True, TRUE, yes and 1 are one value, in a column that has nothing but such words."""
    if any(truth(each) is None or (len(each) == 1 and each.isalpha()) for each in spellings):
        return spellings
    return [group[0] for group in _grouped(spellings, truth).values()]


def _without_zeros(text: str) -> tuple[str, str] | None:
    """What is left of 04109 or 250.10 once a spreadsheet has taken it for a number."""
    match = _DIGITS.fullmatch(as_typed(text))
    return (match[1], match[2] or "") if match else None


def _grouped(values: Iterable[str], key: Callable[[str], object]) -> dict[object, list[str]]:
    groups: dict[object, list[str]] = {}
    for value in values:
        groups.setdefault(key(value), []).append(value)
    groups.pop(None, None)
    return groups
