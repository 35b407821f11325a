"""`scale="auto"`: bring columns in awkward units near unit scale, and leave the others alone."""

import warnings
from dataclasses import dataclass
from typing import Literal, Self, TypeAlias

import numpy as np
from scipy import sparse

from lmtl.arrays import LARGEST_VALUE, BoolArray, FloatArray, Matrix

Scale: TypeAlias = Literal["auto", False]

FEWEST_ROWS = 10
#: With fewer columns, NumPy sums them much faster if each is contiguous.
_NARROW = 32


@dataclass(frozen=True)
class Scaling:
    """Column j becomes (x − shift[j]) / divisor[j]."""

    shift: FloatArray
    divisor: FloatArray
    is_identity: bool

    @classmethod
    def learn(cls, X: Matrix, scale: Scale, *, centre: bool) -> Self:
        """Read the units from X. Only a model with an intercept can `centre`."""
        n_rows, n_features = X.shape
        if scale and n_rows < FEWEST_ROWS:
            warnings.warn(
                f"under {FEWEST_ROWS} rows are too few to show the features' units, so this fit "
                "leaves them unscaled; start with more rows, or set scale=False",
                stacklevel=2,
            )
        if not scale or n_rows < FEWEST_ROWS:
            return cls(np.zeros(n_features), np.ones(n_features), True)
        mean, std, span, is_binary = _sparse_summary(X) if sparse.issparse(X) else _summary(X)
        size = np.abs(mean)
        is_awkward = ~(is_binary | ((std <= 3) & (span >= 0.99) & (size <= 3 * std)))
        shift = np.where(is_awkward & (size > std) & centre, mean, 0.0)
        divisor = np.where(
            is_awkward & (span > np.maximum(1e-12 * size, 1 / LARGEST_VALUE)), span / 4, 1.0
        )
        return cls(shift, divisor, not (shift.any() or (divisor != 1).any()))

    def apply(self, X: Matrix) -> Matrix:
        """X in the model's units: X itself if nothing changes, else a new matrix."""
        if self.is_identity:
            return X
        if not sparse.issparse(X):
            scaled = X - self.shift
            scaled /= self.divisor
            return scaled
        if self.shift.any():
            # A shifted column has |mean| > std, so most of it was non-zero already.
            ones = sparse.csr_array(np.ones((X.shape[0], 1)))
            X = X - ones @ sparse.csr_array(self.shift[None, :])
            X.sort_indices()
        return sparse.csr_array((X.data / self.divisor[X.indices], X.indices, X.indptr), X.shape)

    def in_user_units(
        self, coef: FloatArray, intercept: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        """The weights (tasks by features) and intercepts that score unscaled rows the same."""
        coef = coef / self.divisor
        return coef, intercept - coef @ self.shift


def _summary(X: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray, BoolArray]:
    X = X.copy("F" if X.shape[1] < _NARROW else "C")
    mean, span = X.mean(axis=0), np.ptp(X, axis=0)
    is_binary = np.asarray(((X == 0) | (X == 1)).all(axis=0))
    X -= mean
    return mean, np.sqrt(np.einsum("ij,ij->j", X, X) / len(X)), span, is_binary


def _sparse_summary(X: Matrix) -> tuple[FloatArray, FloatArray, FloatArray, BoolArray]:
    n_rows, n_features = X.shape

    def total(values: FloatArray | BoolArray | None) -> FloatArray:
        return np.bincount(X.indices, values, n_features).astype(np.float64)

    n_zeros = n_rows - total(None)
    mean = total(X.data) / n_rows
    std = np.sqrt((total((X.data - mean[X.indices]) ** 2) + n_zeros * mean**2) / n_rows)
    high = np.where(n_zeros > 0, 0.0, -np.inf)
    low = -high
    np.maximum.at(high, X.indices, X.data)
    np.minimum.at(low, X.indices, X.data)
    return mean, std, high - low, total((X.data != 0) & (X.data != 1)) == 0
