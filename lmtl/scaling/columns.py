"""What the training rows show of each column, once its wild cells are set aside."""

from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from lmtl.arrays import FloatArray, Matrix
from lmtl.scaling._columns import describe


class Columns(NamedTuple):
    """One entry a column. Values that differ only by rounding count as equal."""

    median: FloatArray
    mean: FloatArray
    std: FloatArray
    low: FloatArray
    high: FloatArray
    #: The shares of rows that are 0, and that are `low` or `high`.
    at_zero: FloatArray
    at_ends: FloatArray
    #: How far later values may go and still be believed.
    fence_low: FloatArray
    fence_high: FloatArray

    @classmethod
    def of(cls, X: Matrix) -> Self:
        """X may be dense or sparse, and may hold NaN for gaps."""
        n_rows, n_features = X.shape
        if sparse.issparse(X):
            by_column = sparse.csc_array(X, dtype=np.float64, copy=X.format == "csc")
            values, starts = by_column.data, by_column.indptr.astype(np.intp)
        else:
            values = np.array(X.T, np.float64, order="C").reshape(-1)
            starts = np.arange(n_features + 1) * n_rows
        return cls(*describe(values, starts, n_rows))

    def weighed(self, X: Matrix, weights: FloatArray) -> Self:
        """With means and shares in which each row of X counts as often as its weight says."""
        cells = sparse.coo_array(X)
        columns, values, counts = cells.col, cells.data, weights[cells.row]

        def sums(terms: FloatArray) -> FloatArray:
            return np.bincount(columns, terms, X.shape[1]).astype(np.float64)

        low, high = self.low[columns], self.high[columns]
        zeros = np.maximum(weights.sum() - sums(counts * (values != 0)), 0) * (self.at_zero > 0)
        counts = counts * ((values != 0) & (values >= low) & (values <= high))
        total = sums(counts) + zeros
        total[total == 0] = 1
        mean = np.clip(sums(counts * values) / total, self.low, self.high)
        variance = (sums(counts * (values - mean[columns]) ** 2) + zeros * mean**2) / total
        at_ends = sums(counts * ((values == low) | (values == high)))
        at_ends += zeros * ((self.low == 0) | (self.high == 0))
        return self._replace(
            mean=mean, std=np.sqrt(variance), at_zero=zeros / total, at_ends=at_ends / total
        )
