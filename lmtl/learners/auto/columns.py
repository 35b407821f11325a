"""Decides from the values, never from the storage, how each column of X is read."""

import numpy as np
from scipy import sparse

from lmtl.arrays import BoolArray, FloatArray, IndexArray, Matrix
from lmtl.learners.auto.encoders import Centred, Encoder, NormalScores, Scaled, dense_columns
from lmtl.learners.auto.limits import check_size
from lmtl.learners.auto.matrices import DENSE_SHARE, is_dense

#: Not even the commonest words fill a column this far.
_FULL_SHARE = 0.98
#: Sparse columns whose typical values lie within this factor of the median share a unit.
_SAME_UNIT = 6.0
#: If this share of them do, their sizes mean something (as idf does) and are kept.
_SAME_UNIT_SHARE = 0.95
#: Added to a column's count before dividing by its root: rare columns are not blown up.
_COUNT_SMOOTHING = 50
#: A column that varies by less than this share of its size holds only rounding error.
_ROUNDING = 1e-13
_SMALLEST_UNIT = 1e-290


def choose_encoders(X: Matrix, n_tasks: int) -> dict[str, Encoder]:
    """The encoders that suit X, by name. Constant columns are in none of them."""
    if is_dense(X):
        return _number_encoders(X, np.arange(X.shape[1]), n_tasks)
    entries = _Entries(X)
    is_number = entries.are_numbers()
    return _number_encoders(X, np.flatnonzero(is_number), n_tasks) | entries.encoders(~is_number)


def _number_encoders(X: Matrix, columns: IndexArray, n_tasks: int) -> dict[str, Encoder]:
    check_size(X.shape[0], n_tasks, len(columns))
    numbers = dense_columns(X, columns)
    varies = np.ptp(numbers, axis=0) > _ROUNDING * np.abs(numbers[0]) + _SMALLEST_UNIT
    if not varies.any():
        return {}
    numbers, columns = np.compress(varies, numbers, axis=1), columns[varies]
    return {
        "standardised": Centred.learn(numbers, columns, standardise=True),
        "normal scores": NormalScores.learn(numbers, columns),
        "raw": Centred.learn(numbers, columns, standardise=False),
    }


class _Entries:
    """What the non-zero entries of a mostly empty matrix say about each column."""

    def __init__(self, X: Matrix) -> None:
        matrix = sparse.csr_array(X)
        self.n_rows, self.n_columns = X.shape
        counts = np.abs(matrix.data) > _SMALLEST_UNIT
        self.values, self.columns = matrix.data[counts], matrix.indices[counts]
        self.count = self._total(np.ones(len(self.values)))
        self.unit = self._total(np.abs(self.values)) / np.maximum(self.count, 1)
        self.is_indicator = self._total(self.values != 1) == 0
        self.is_common = self.count >= DENSE_SHARE * self.n_rows
        rare_units = self.unit[~self.is_common & ~self.is_indicator]
        self.usual_unit = float(np.median(rare_units)) if len(rare_units) else 0.0
        self._tamed_unit = self.unit.clip(
            self.usual_unit / _SAME_UNIT, self.usual_unit * _SAME_UNIT
        )
        self._fits_unit = self._tamed_unit == self.unit

    def are_numbers(self) -> BoolArray:
        """Well-filled columns that do not look like the common words of a text beside them."""
        stands_out = (
            (self._total(self.values < 0) > 0)
            | (self.count >= _FULL_SHARE * self.n_rows)
            | ~self._fits_unit
        )
        return np.asarray(self.is_common & ~self.is_indicator & stands_out)

    def encoders(self, is_sparse: BoolArray) -> dict[str, Encoder]:
        is_used = is_sparse & (self.count > 0)
        is_indicator = is_used & self.is_indicator
        if self.usual_unit == 1:  # counts, in which most rare words never repeat
            is_indicator &= self.is_common
        is_amount = is_used & ~is_indicator
        encoders: dict[str, Encoder] = {}
        if is_indicator.any():
            encoders["indicators"] = self._scaled(is_indicator, np.ones(self.n_columns))
        if is_amount.any():
            has_one_unit = np.mean(self._fits_unit[is_amount]) >= _SAME_UNIT_SHARE
            size = self._tamed_unit / self.usual_unit if has_one_unit else np.ones(self.n_columns)
            encoders["amounts"] = self._scaled(is_amount, size)
        return encoders

    def _scaled(self, chosen: BoolArray, size: FloatArray) -> Scaled:
        """Give each column's entries a mean of `size`, then damp the columns that are heavy."""
        squares = self._total((self.values / self.unit[self.columns]) ** 2)[chosen]
        size, count = size[chosen], self.count[chosen]
        size = size / np.average(size, weights=count)
        damped = size / np.sqrt(_COUNT_SMOOTHING + count * size)
        norm = np.sqrt(squares @ damped**2 / self.n_rows)
        return Scaled(np.flatnonzero(chosen), damped / norm / self.unit[chosen])

    def _total(self, values: FloatArray | BoolArray) -> FloatArray:
        return np.asarray(np.bincount(self.columns, values, self.n_columns), np.float64)
