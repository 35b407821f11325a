"""Ways to read columns of X. Each gives the training rows a mean squared norm of 1."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import ndtri
from scipy.stats import rankdata

from lmtl.arrays import FloatArray, IndexArray, Matrix, as_dense
from lmtl.learners.auto._lookups import interpolate_columns
from lmtl.learners.auto.matrices import row_blocks
from lmtl.learners.restored import require, require_arrays

_KNOTS = 33
#: Values that differ by less than this share of their size differ by rounding error.
ROUNDING = 1e-13


@dataclass(frozen=True)
class Centred:
    """Column j becomes (x − mean[j])·scale[j]."""

    columns: IndexArray
    mean: FloatArray
    scale: FloatArray

    @classmethod
    def learn(cls, numbers: FloatArray, columns: IndexArray, sizes: FloatArray) -> Self:
        """`numbers` holds the training values of `columns`, whose spreads become as `sizes`."""
        scale = sizes / np.linalg.norm(sizes) / spreads_of(numbers)
        return cls(columns, numbers.mean(axis=0), scale)

    def encode(self, X: Matrix) -> FloatArray:
        values = dense_columns(X, self.columns)
        values -= self.mean
        values *= self.scale
        return values

    def _check_state(self) -> None:
        require_arrays(self, mean=self.columns.shape, scale=self.columns.shape)


@dataclass(frozen=True)
class NormalScores:
    """Column j's rank as a normal quantile: `levels[j]` at `knots[j]`, and flat beyond them."""

    columns: IndexArray
    knots: FloatArray
    levels: FloatArray

    @classmethod
    def learn(cls, numbers: FloatArray, columns: IndexArray) -> Self:
        n_rows = len(numbers)
        ordered = np.sort(numbers.T, axis=1)
        # Values that differ only by rounding share a rank.
        noise = ROUNDING * np.maximum(
            np.abs(ordered[:, 1:]), np.ptp(numbers, axis=0)[:, None] / 100
        )
        steps = np.pad(np.cumsum(np.diff(ordered) > noise, axis=1), ((0, 0), (1, 0)))
        # Knots lie evenly on the normal scale, so the tails keep their shape.
        quantiles = ndtri((np.arange(n_rows) + 0.5) / n_rows)
        even = np.linspace(quantiles[0], quantiles[-1], _KNOTS)
        places = np.unique(np.interp(even, quantiles, np.arange(n_rows)).round().astype(np.intp))
        knots = np.ascontiguousarray(ordered[:, places])
        levels = ndtri((rankdata(steps, axis=1)[:, places] - 0.5) / n_rows)
        scores = cls(columns, knots, np.ascontiguousarray(levels))._interpolate(numbers)
        levels = (levels - scores.mean(axis=0)[:, None]) / np.sqrt(scores.var(axis=0).sum())
        return cls(columns, knots, np.ascontiguousarray(levels))

    def encode(self, X: Matrix) -> FloatArray:
        return self._interpolate(dense_columns(X, self.columns))

    def _check_state(self) -> None:
        shape = len(self.columns), max(self.knots.shape[1], 1)
        require_arrays(self, knots=shape, levels=shape)
        require(self.knots[:, 1:] >= self.knots[:, :-1], "knots")

    def _interpolate(self, numbers: FloatArray) -> FloatArray:
        # The loop walks down columns, so it needs blocks far smaller than usual.
        blocks = row_blocks(len(numbers), 16 * numbers.shape[1])
        return np.vstack(
            [interpolate_columns(numbers[rows], self.knots, self.levels) for rows in blocks]
        )


@dataclass(frozen=True)
class Scaled:
    """Sparse columns, left uncentred: column j becomes x·scale[j]."""

    columns: IndexArray
    scale: FloatArray

    def encode(self, X: Matrix) -> Matrix:
        values = sparse.csr_array(X)[:, self.columns]
        values.data *= self.scale[values.indices]
        values.eliminate_zeros()
        return values

    def _check_state(self) -> None:
        require_arrays(self, scale=self.columns.shape)


type Encoder = Centred | NormalScores | Scaled


def spreads_of(numbers: FloatArray) -> FloatArray:
    """Standard deviations of columns that vary, with no overflow in extreme units."""
    span = np.ptp(numbers, axis=0)
    return np.asarray(span * ((numbers - numbers[0]) / span).std(axis=0))


def dense_columns(X: Matrix, columns: IndexArray) -> FloatArray:
    """A new C-ordered array."""
    return as_dense(X[:, columns]) if sparse.issparse(X) else np.take(X, columns, axis=1)
