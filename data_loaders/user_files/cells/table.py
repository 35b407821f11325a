"""A file's cells as text under column names, with the means to point at one in a message."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from lmtl.arrays import AnyArray, BoolArray, IndexArray, Matrix
from lmtl.data_loaders.user_files.cells.number_column import NumberColumn
from lmtl.data_loaders.user_files.cells.spelling import fold, show
from lmtl.errors import InputError, unknown_name

#: How programs write "no value", in lower case.
GAPS = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null", "?", "."})

_SAMPLE_SIZE = 2000


@dataclass(frozen=True)
class CellTable:
    source: str
    columns: Mapping[str, Sequence[str]]
    #: Where each row is in the file, as an editor or a spreadsheet counts.
    row_numbers: list[int]
    #: What was skipped or assumed. Tables cut from this one add to the same list.
    notes: list[str] = field(default_factory=list)
    #: The features of an svmlight or MATLAB file, whose columns are only the task and the label.
    matrix: Matrix | None = None
    #: The separator of a text file; None where the file stores numbers as numbers.
    separator: str | None = None
    #: The user's word on a decimal mark that a column does not show.
    decimal: str | None = None
    #: The same for the model's first file. It holds unless this file shows otherwise.
    earlier_decimal: str | None = None
    #: The decimal mark that each column shows. Filled when a column first needs the others'.
    decimal_marks: dict[str, str | None] = field(default_factory=dict)
    #: The user's further words for a gap, in lower case.
    missing: frozenset[str] = frozenset()
    #: For some columns, the usual words for a gap that are values there, such as NA for Namibia.
    codes: Mapping[str, frozenset[str]] = field(default_factory=dict)
    #: Columns of bytes, in which a letter's case counts.
    binary: tuple[str, ...] = ()
    #: Columns that their frame declares to be categories, even if those are numbers.
    categorical: tuple[str, ...] = ()
    #: For some of a workbook's columns, a formula whose value the file does not hold.
    unsaved: Mapping[str, str] = field(default_factory=dict)
    #: Each row's file, where a list, a glob or a folder was read.
    files: AnyArray | None = None
    #: For some columns, the files that lack them.
    absent: Mapping[str, Sequence[str]] = field(default_factory=dict)
    #: For files that were joined side by side: each column's file, and the column of the key.
    column_files: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    #: Columns that were worked out and not read, so that no word or number marks a gap in them.
    derived: frozenset[str] = frozenset()

    def __len__(self) -> int:
        return len(self.row_numbers)

    @property
    def usual_decimal(self) -> str:
        """Spreadsheets separate cells with semicolons just where the decimal mark is a comma."""
        return "," if self.separator == ";" else "."

    @property
    def places(self) -> Sequence[int] | Sequence[str]:
        """The rows' numbers, as a note lists them: with their files, if there are several."""
        if self.files is None:
            return self.row_numbers
        return [f"{file}:{row}" for file, row in zip(self.files, self.row_numbers, strict=True)]

    @property
    def row_files(self) -> list[str]:
        return [self.source] * len(self) if self.files is None else self.files.tolist()

    def place(self, row: int) -> str:
        """The file and row at this position, as an error names them."""
        file = self.source if self.files is None else self.files[row]
        return f"{file}, row {self.row_numbers[row]}"

    def look_up(self, name: str) -> str | None:
        """The column of this name, or failing that of this name spelled another way."""
        if name in self.columns:
            return name
        found = self._names_by_fold.get(fold(name), [])
        if len(found) > 1:
            raise InputError(f"{self.source}: {name!r} could mean the columns {show(found)}")
        return found[0] if found else None

    def find(self, name: str) -> str:
        found = self.look_up(name)
        if found is None:
            error = unknown_name("column", name, self.columns)
            hint = ". If no row names the columns, pass --no-header" * name.isdigit()
            hint *= self.separator is not None and "1" not in self.columns
            raise InputError(f"{self.source}: {_escaped(str(error))}{hint}")
        return found

    def gaps(self, name: str) -> frozenset[str]:
        """The cells that mean no value in this column, in lower case."""
        if name in self.derived:
            return frozenset({""})
        return (GAPS - self.codes.get(name, frozenset())) | self.missing

    def values(self, name: str) -> list[str]:
        """A column's distinct cells, in order of appearance, but for gaps."""
        if isinstance(cells := self.columns[name], NumberColumn):
            return list(dict.fromkeys(self._filled(name, cells)))
        return self._without_gaps(name, dict.fromkeys(cells))

    def filled(self, name: str) -> Sequence[str]:
        return self._filled(name, self.columns[name])

    def sample(self, name: str) -> Sequence[str]:
        """Enough of a column's cells, but for gaps, to show its kind. They are evenly spread."""
        cells = self.columns[name]
        for step in (1 + len(cells) // _SAMPLE_SIZE, 1):
            filled = self._filled(name, cells[::step])
            if step == 1 or len(filled) > _SAMPLE_SIZE / 4:
                break
        return filled

    def is_filled(self, name: str) -> BoolArray:
        """False for each gap in a column."""
        if isinstance(cells := self.columns[name], NumberColumn):
            return self._is_number(name, cells)
        is_gap = map(self.gaps(name).__contains__, map(str.lower, cells))
        return ~np.fromiter(is_gap, bool, len(self))

    def mapped(self, name: str, meanings: Mapping[str, Any], gap: Any, dtype: Any) -> AnyArray:
        """What each of a column's cells means; `gap` for those not in `meanings`."""
        return np.array([meanings.get(cell, gap) for cell in self.columns[name]], dtype)

    def keep_rows(self, keep: BoolArray) -> Self:
        return self.take(np.flatnonzero(keep))

    def take(self, rows: IndexArray) -> Self:
        listed = rows.tolist()

        def taken(cells: Any) -> Any:
            return cells[rows] if isinstance(cells, NumberColumn) else [cells[at] for at in listed]

        return replace(
            self,
            columns={name: taken(cells) for name, cells in self.columns.items()},
            row_numbers=taken(self.row_numbers),
            matrix=None if self.matrix is None else self.matrix[rows],
            files=None if self.files is None else self.files[rows],
        )

    def with_derived(self, columns: Mapping[str, Sequence[str]]) -> Self:
        derived = self.derived.union(columns)
        return replace(self, columns={**self.columns, **columns}, derived=derived)

    def check_present(self, names: Iterable[str | None]) -> None:
        """Refuse to go without these columns in some of the files."""
        for name in filter(set(names).__contains__, self.absent):
            raise InputError(f"{self.absent[name][0]} has no column {name!r}, as other files have")

    def with_gaps(self, words: Iterable[str]) -> Self:
        gaps = {word.strip().lower() for word in words}
        for word in list(gaps):  # -999 also stands for -999.0
            typed = (each for each in self.columns.values() if not isinstance(each, NumberColumn))
            longer = {cell for cells in typed for cell in cells if cell.startswith(word)}
            gaps |= {cell.lower() for cell in longer if fold(cell) == fold(word)}
        return replace(self, missing=frozenset(gaps))

    def with_codes(self, name: str, values: Iterable[str]) -> Self:
        """The table in which none of these values is a gap in this column, unless the user's."""
        codes = GAPS.intersection(map(str.lower, values)) | self.codes.get(name, frozenset())
        return replace(self, codes={**self.codes, name: codes}) if codes else self

    def check_saved(self, names: Iterable[str | None]) -> None:
        """Refuse to use a column of formulas that were never calculated."""
        for name in filter(set(names).__contains__, self.unsaved):
            remedy = "open the workbook in a spreadsheet program and save it again"
            cause = f"is a formula with no saved value; {remedy}"
            raise self.error_at(name, self.unsaved[name], cause)

    def error_at(self, name: str, cell: str, cause: str) -> InputError:
        """The error for the first row that has this cell in this column."""
        place = self.place(row := self.columns[name].index(cell))
        if name in self.column_files:
            file, key = self.column_files[name]
            place = f"{file}, the row of {show([self.columns[key][row]])}"
        found = show([cell]) if cell else "a blank"
        return InputError(f"{place}, column {name!r}: {found} {cause}")

    def _is_number(self, name: str, cells: NumberColumn) -> BoolArray:
        is_number = ~np.isnan(cells.numbers)
        for word in self.missing & self.gaps(name):
            with suppress(ValueError):
                is_number &= cells.numbers != float(word)
        return is_number

    def _filled(self, name: str, cells: Sequence[str]) -> Sequence[str]:
        if isinstance(cells, NumberColumn):
            return NumberColumn(cells.numbers[self._is_number(name, cells)])
        return self._without_gaps(name, cells)

    def _without_gaps(self, name: str, cells: Iterable[str]) -> list[str]:
        gaps = self.gaps(name)
        return [cell for cell in cells if cell.lower() not in gaps]

    @cached_property
    def _names_by_fold(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for name in self.columns:
            names.setdefault(fold(name), []).append(name)
        return names


def _escaped(message: str) -> str:
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in message)
