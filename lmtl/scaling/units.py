"""Bringing every column to unit scale, whatever unit it came in."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
from scipy import sparse

from lmtl.arrays import LARGEST_VALUE, FloatArray, Matrix
from lmtl.learners.restored import require, require_arrays
from lmtl.scaling.columns import Columns
from lmtl.scaling.fence import Fence

type Scale = Literal["auto", False]


@dataclass(frozen=True)
class Scaling:
    """Column j becomes (x − shift[j]) / divisor[j], once the fence has tamed its wild cells."""

    shift: FloatArray
    divisor: FloatArray
    is_identity: bool
    fence: Fence | None = None

    @classmethod
    def learn(
        cls, X: Matrix, scale: Scale, *, centre: bool, weights: FloatArray | None = None
    ) -> Self:
        """Read the units from X's rows. Only a model with an intercept can `centre`."""
        if not scale:
            return cls(np.zeros(X.shape[1]), np.ones(X.shape[1]), True)
        columns = Columns.of(X)
        return cls.of(columns if weights is None else columns.weighed(X, weights), centre=centre)

    @classmethod
    def of(cls, columns: Columns, *, centre: bool) -> Self:
        # The unit moves from the standard deviation to the range as rows pile up at the ends, so
        # a rare flag or word is not blown up. A constant has only its size to go by.
        span, piled = columns.high - columns.low, columns.at_ends**2
        unit = np.where(span > 0, piled * span + (1 - piled) * columns.std, np.abs(columns.mean))
        # The shift fades out as zeros take over, so that sparse columns stay sparse.
        share = centre * np.maximum(0, 1 - 2 * columns.at_zero)
        if not centre:  # the mean cannot be taken away, so it counts towards the column's size
            unit = np.hypot(unit, np.clip(0, columns.low, columns.high) * (span > 0))
        divisor = np.where(unit > 1 / LARGEST_VALUE, unit, 1.0)
        fence = Fence(columns.mean, columns.fence_low, columns.fence_high)
        return cls(share * columns.mean, divisor, False, fence)

    def _check_state(self) -> None:
        require_arrays(self, shift=self.divisor.shape, divisor=self.shift.shape)
        require(self.divisor > 0, "units")

    def followed(self, X: Matrix) -> Self:
        """The same units, with a fence that has seen a stream's next rows."""
        fence = self.fence and self.fence.followed(X)
        return self if fence is self.fence else replace(self, fence=fence)

    def widened(self, n_columns: int) -> Self:
        """With more columns, which are left as they are."""
        shift, divisor = np.pad(self.shift, (0, n_columns)), np.ones(len(self.shift) + n_columns)
        divisor[: len(self.divisor)] = self.divisor
        fence = self.fence and self.fence.among(len(shift), slice(len(self.shift)))
        return replace(self, shift=shift, divisor=divisor, fence=fence)

    def tamed(self, X: Matrix) -> Matrix:
        """X in the user's units, for the weights of `in_user_units`."""
        return X if self.fence is None else self.fence.tamed(X)

    def apply(self, X: Matrix) -> Matrix:
        """X in the model's units: X itself if nothing changes, else a new matrix."""
        if self.is_identity:
            return X
        X = self.tamed(X)
        if not sparse.issparse(X):
            scaled = X - self.shift
            scaled /= self.divisor
            return scaled
        if self.shift.any():
            # A shifted column is mostly non-zero already.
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
