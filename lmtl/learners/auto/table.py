"""X as the table that it was coded from: numbers, flags, and categories with a column a level."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from lmtl.arrays import FloatArray, IndexArray, Matrix
from lmtl.learners.auto.encoders import ROUNDING, Encoder, NormalScores, dense_columns
from lmtl.learners.restored import require_arrays, require_within

#: More columns than these, of one kind, are pixels or words.
_MOST_COLUMNS = 256
#: The share of rows that exclusive indicators must cover to be a category's levels.
_LEAST_COVER = 0.5
_NO_COLUMNS = np.zeros(0, np.intp)


@dataclass(frozen=True)
class Table:
    numbers: NormalScores | None
    flags: IndexArray
    #: The columns of each category that has three levels or more.
    categories: list[IndexArray]

    @classmethod
    def find(cls, X: Matrix, encoders: dict[str, Encoder]) -> Self:
        numbers, amounts, indicators = (
            encoders[name].columns if name in encoders else _NO_COLUMNS
            for name in ("standardised", "amounts", "indicators")
        )
        numbers = np.union1d(_if_few(numbers), _if_few(amounts))
        values = dense_columns(X, numbers)
        varies = np.ptp(values, axis=0) > ROUNDING * np.abs(values[0])
        values = np.compress(varies, values, axis=1)
        scores = NormalScores.learn(values, numbers[varies]) if varies.any() else None
        flags, categories = [_NO_COLUMNS], []
        for run, cover in _exclusive_runs(sparse.csr_array(X[:, indicators] != 0)):
            if cover == 1 and len(run) <= 2:
                flags.append(indicators[run[1:]])  # the first level says no more
            elif cover >= _LEAST_COVER and len(run) > 1:
                categories.append(indicators[run])
            else:
                flags.append(indicators[run])
        return cls(scores, _if_few(np.sort(np.concatenate(flags))), categories)

    @property
    def n_numbers(self) -> int:
        return 0 if self.numbers is None else len(self.numbers.columns)

    @property
    def width(self) -> int:
        return self.n_numbers + len(self.flags) + len(self.categories)

    def normal_scores(self, X: Matrix) -> FloatArray:
        """Of the numbers, each with a variance near 1."""
        if self.numbers is None:
            return np.zeros((X.shape[0], 0))
        return np.asarray(self.numbers.encode(X) * np.sqrt(self.n_numbers))

    def flag_values(self, X: Matrix) -> FloatArray:
        return np.asarray(dense_columns(X, self.flags) != 0, np.float64)

    def codes(self, X: Matrix) -> IndexArray:
        """Rows by categories: 1 for the first level and so on, and 0 for none that is known."""
        codes = np.zeros((X.shape[0], len(self.categories)), np.intp)
        for place, columns in enumerate(self.categories):
            rows, levels = X[:, columns].nonzero()
            codes[rows, place] = levels + 1
        return codes

    def check(self, n_features: int) -> None:
        require_arrays(self, np.intp, flags=(len(self.flags),))
        numbers = _NO_COLUMNS if self.numbers is None else self.numbers.columns
        every = np.concatenate([numbers, self.flags, *self.categories], dtype=np.intp)
        require_within(every, 0, n_features, "columns")


def _if_few(columns: IndexArray) -> IndexArray:
    return columns if len(columns) <= _MOST_COLUMNS else _NO_COLUMNS


def _exclusive_runs(is_on: Matrix) -> list[tuple[IndexArray, float]]:
    """Runs of neighbouring columns that are never on together, and the share of rows they cover.

    They are cut from the right, since flags for gaps come before the categories.
    """
    n_rows, n_columns = is_on.shape
    is_on.sort_indices()
    rows, columns = is_on.nonzero()
    in_one_row = rows[1:] == rows[:-1]
    next_rival = np.full(n_columns, n_columns)
    np.minimum.at(next_rival, columns[:-1][in_one_row], columns[1:][in_one_row])
    covered = np.append(0, np.bincount(columns, minlength=n_columns).cumsum())
    runs, end = [], n_columns
    for start in reversed(range(n_columns)):
        if start == 0 or next_rival[start - 1] < end:
            runs.append((np.arange(start, end), float(covered[end] - covered[start]) / n_rows))
            end = start
    return runs[::-1]
