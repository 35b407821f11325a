"""Keeps each column near unit scale when a stream shows that its first rows were no guide."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lmtl.arrays import LARGEST_VALUE, FloatArray, IndexArray, Matrix, as_dense
from lmtl.learners.restored import require_arrays
from lmtl.scaling import Columns, Scaling
from lmtl.scaling._columns import beyond

#: A column's unit is read again once its range has grown this many times.
_GROWTH = 4.0
#: About how many units a column's range is.
_UNITS_IN_RANGE = 3.5
_ROUNDING = 1e-12

#: Some columns' divisors, and the centres and the low and high bounds of their fence.
type _Units = tuple[FloatArray, FloatArray, FloatArray, FloatArray]


@dataclass(frozen=True)
class Ranges:
    """The least and greatest believed value of each column, and its span when its unit was read."""

    low: FloatArray
    high: FloatArray
    span: FloatArray

    def followed(self, X: Matrix, scaling: Scaling) -> tuple[Self, Scaling]:
        """The ranges after these rows, and `scaling` itself unless a unit has to change."""
        if isinstance(X, np.ndarray) and not beyond(X, self.low, self.high):
            return self, scaling
        tamed = scaling.tamed(X)
        low = np.minimum(as_dense(tamed.min(axis=0)), self.low)
        high = np.maximum(as_dense(tamed.max(axis=0)), self.high)
        span = _span(low, high)
        has_grown = span > _GROWTH * self.span
        ranges = type(self)(low, high, self.span.copy())
        if not has_grown.any():
            return ranges, scaling
        assert scaling.fence is not None
        fence = scaling.fence
        table = np.array([scaling.divisor, fence.centre, fence.low, fence.high])
        grown = np.flatnonzero(has_grown & (self.span > 0))
        woken = np.flatnonzero(has_grown & (self.span == 0))
        table[:, grown] = ranges._outgrown(grown, *table[:, grown])
        if len(woken):
            table[:, woken] = ranges._woken(woken, self.low[woken], Columns.of(X[:, woken]))
        fence = replace(fence, centre=table[1], low=table[2], high=table[3])
        return ranges, replace(scaling, divisor=table[0], fence=fence)

    def _outgrown(
        self, at: IndexArray, divisor: FloatArray, _: FloatArray, low: FloatArray, high: FloatArray
    ) -> _Units:
        span = self.high[at] - self.low[at]
        divisor = np.clip(span / _UNITS_IN_RANGE, divisor, divisor * span / self.span[at])
        self.span[at] = span / 2  # a column that grew may well go on, so look again sooner
        low = np.minimum(low, self.low[at] - _GROWTH * span * (self.low[at] < 0))
        high = np.maximum(high, self.high[at] + _GROWTH * span * (self.high[at] > 0))
        return divisor, self.low[at] + span / 2, low, high

    def _woken(self, at: IndexArray, constant: FloatArray, now: Columns) -> _Units:
        """A column that was constant has no unit yet, nor a fence."""
        self.low[at] = low = np.minimum(constant, now.low)
        self.high[at] = high = np.maximum(constant, now.high)
        self.span[at] = span = high - low
        own = np.maximum(Scaling.of(now, centre=True).divisor, span / _UNITS_IN_RANGE**2)
        divisor = np.where(now.high > now.low, own, span)
        return divisor, now.mean, np.minimum(now.fence_low, low), np.maximum(now.fence_high, high)

    def widened(self, n_features: int) -> Self:
        return type(self)(*np.pad([self.low, self.high, self.span], ((0, 0), (0, n_features))))

    def check(self, n_features: int) -> None:
        require_arrays(self, low=(n_features,), high=(n_features,), span=(n_features,))


def _span(low: FloatArray, high: FloatArray) -> FloatArray:
    """Zero for a column that varies only by rounding."""
    span = high - low
    return np.where(span > np.maximum(_ROUNDING * np.abs(high), 1 / LARGEST_VALUE), span, 0.0)
