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
