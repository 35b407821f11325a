"""Keeping a wild cell, such as −999 bedrooms, from deciding a fit or a prediction."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from lmtl.arrays import FloatArray, IndexArray, Matrix
from lmtl.errors import InputError
from lmtl.scaling._columns import beyond

#: A stream's strays move the fence once this many are recent, that is within about `_MEMORY` rows.
_MOST_STRAYS = 3
_MEMORY = 100
#: A value that comes again may be a code for "missing", so it is weaker evidence.
_REPEAT_WEIGHT = 0.1
_GROWTH = 8


@dataclass(frozen=True)
class Fence:
    """Cells within [low, high] are believed. Further out they fade to their column's centre,
    which they reach at twice the fence's distance from it."""

    centre: FloatArray
    low: FloatArray
    high: FloatArray
    #: For a column and side: the weight of its recent strays, the last one's row and its value.
    strays: dict[tuple[int, bool], tuple[float, int, float]] = field(default_factory=dict)
    n_rows_followed: int = 0

    def tamed(self, X: Matrix) -> Matrix:
        """X itself if every cell is believed, else a copy."""
        X, places, _, columns = self._strays(X)
        if not len(places):
            return X
        X = X.copy()
        values, centre = _stored(X), self.centre[columns]
        offsets = values[places] - centre
        limits = np.where(offsets > 0, self.high[columns], self.low[columns]) - centre
        values[places] = centre + limits * np.clip(2 - offsets / limits, 0, 1)
        return X

    def followed(self, X: Matrix) -> Self:
        """The fence after a stream's next rows. It gives way to a column that has really moved,
        as a counter does, and goes row by row, so the calls' sizes do not matter."""
        _, places, rows, columns = found = self._strays(X)
        n_rows = self.n_rows_followed + X.shape[0]
        if not len(places):
            return replace(self, n_rows_followed=n_rows) if self.strays else self
        low, high, strays = self.low.copy(), self.high.copy(), dict(self.strays)
        cells = (rows + self.n_rows_followed, columns, _stored(found[0])[places])
        for row, column, value in zip(*(each.tolist() for each in cells), strict=True):
            if low[column] <= value <= high[column]:
                continue
            is_above = bool(value > high[column])
            weight, last_row, last = strays.pop((column, is_above), (0.0, row, np.nan))
            weight *= (1 - 1 / _MEMORY) ** (row - last_row)
            weight += _REPEAT_WEIGHT if value == last else 1
            if weight <= _MOST_STRAYS:
                strays[column, is_above] = weight, row, value
            else:
                centre = self.centre[column]
                (high if is_above else low)[column] = centre + _GROWTH * (value - centre)
        return replace(self, low=low, high=high, strays=strays, n_rows_followed=n_rows)

    def among(self, n_columns: int, own: IndexArray | slice) -> Self:
        """The fence for more columns, of which it knows `own`. The others are always believed."""
        centre, low, high = np.repeat([[0.0], [-np.inf], [np.inf]], n_columns, axis=1)
        centre[own], low[own], high[own] = self.centre, self.low, self.high
        return replace(self, centre=centre, low=low, high=high)

    def _strays(self, X: Matrix) -> tuple[Matrix, IndexArray, IndexArray, IndexArray]:
        """X with every stray stored, and each stray's place among the values, row and column."""
        if isinstance(X, np.ndarray):
            X = np.ascontiguousarray(X, np.float64)
        elif len(self._never_zero):
            X = _with_zeros_stored(X, self._never_zero)
        if not len(self.centre) == len(self.low) == len(self.high) == X.shape[1]:
            raise InputError("the model is damaged: its columns' bounds do not fit its features")
        if not (found := beyond(X, self.low, self.high)):
            return X, _NONE, _NONE, _NONE
        places = np.array(found, np.intp)
        if isinstance(X, np.ndarray):
            return X, places, places // X.shape[1], places % X.shape[1]
        return X, places, np.searchsorted(X.indptr, places, "right") - 1, X.indices[places]

    @cached_property
    def _never_zero(self) -> IndexArray:
        return np.flatnonzero((self.low > 0) | (self.high < 0))

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_never_zero"}


_NONE = np.empty(0, np.intp)


def _stored(X: Matrix) -> FloatArray:
    return X.reshape(-1) if isinstance(X, np.ndarray) else X.data


def _with_zeros_stored(X: Matrix, columns: IndexArray) -> Matrix:
    if np.isin(X.indices, columns).sum() == X.shape[0] * len(columns):
        return X
    rows, places = np.nonzero(X[:, columns].toarray() == 0)
    entries = X.tocoo()
    where = np.append(entries.row, rows), np.append(entries.col, columns[places])
    return sparse.csr_array((np.append(entries.data, np.zeros(len(rows))), where), X.shape)
