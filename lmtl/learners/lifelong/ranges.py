"""Keeps each column near unit scale when a stream shows that its first rows were no guide."""

from dataclasses import astuple, dataclass, replace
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
#: A column whose size changes this many times, in all tasks at once, has changed its unit.
_OTHER_UNIT = 6.0
_ROUNDING = 1e-12

#: Some columns' divisors, and the centres and the low and high bounds of their fence.
type _Units = tuple[FloatArray, FloatArray, FloatArray, FloatArray]


@dataclass(frozen=True)
class Ranges:
    """The least and greatest believed value of each column, and its span when its unit was read."""

    low: FloatArray
    high: FloatArray
    span: FloatArray
    #: Of the first call. The deviation is 0 once that call is no guide to the column.
    mean: FloatArray
    std: FloatArray

    @classmethod
    def of(cls, first: Columns) -> Self:
        return cls(first.low, first.high, first.high - first.low, first.mean, first.std)

    def converted(self, X: Matrix, scaling: Scaling) -> tuple[Self, Scaling]:
        """Both in the units of X, where a column is plainly the old one times a large factor.

        X must hold rows of nearly all the known tasks, or their own ranges could pass for that.
        """
        reach = np.maximum(-self.low, self.high)
        peak = as_dense(abs(X).max(axis=0))
        at = np.flatnonzero((self.std > 0) & ((peak > _GROWTH * reach) | (_GROWTH * peak < reach)))
        if not len(at):
            return self, scaling
        now, size = Columns.of(X[:, at]), np.hypot(self.mean[at], self.std[at])
        ratio = np.where(now.std > 0, np.hypot(now.mean, now.std) / size, 1)
        # A counter, or a shifted level, has another shape. A long tail may be absent by chance.
        has_same_shape = np.abs(np.log(now.std / ratio / self.std[at] + _ROUNDING)) < np.log(2)
        is_larger = (ratio > _OTHER_UNIT) & (np.maximum(-now.low, now.high) > _GROWTH * reach[at])
        is_smaller = (ratio < 1 / _OTHER_UNIT) & (reach[at] < _OTHER_UNIT * size)
        error = self.std[at] / size / np.sqrt(X.shape[0])
        power = 10 ** np.round(np.log10(ratio))
        ratio = np.where(np.abs(np.log(ratio / power)) < 4 * error, power, ratio)
        factor = np.ones(len(reach))
        factor[at] = np.where(has_same_shape & (is_larger | is_smaller), ratio, 1)
        fence = scaling.fence
        assert fence is not None
        centre, low, high = factor * [fence.centre, fence.low, fence.high]
        fence = replace(fence, centre=centre, low=low, high=high)
        shift, divisor = factor * scaling.shift, factor * scaling.divisor
        ranges = type(self)(*factor * astuple(self))
        return ranges, replace(scaling, shift=shift, divisor=divisor, fence=fence)

    def followed(self, X: Matrix, scaling: Scaling) -> tuple[Self, Scaling]:
        """The ranges after these rows, and `scaling` itself unless a unit has to change."""
        if isinstance(X, np.ndarray) and not beyond(X, self.low, self.high):
            return self, scaling
        tamed = scaling.tamed(X)
        low = np.minimum(as_dense(tamed.min(axis=0)), self.low)
        high = np.maximum(as_dense(tamed.max(axis=0)), self.high)
        span = _span(low, high)
        has_grown = span > _GROWTH * self.span
        ranges = type(self)(low, high, self.span.copy(), self.mean, self.std * ~has_grown)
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
        return type(self)(*np.pad(astuple(self), ((0, 0), (0, n_features))))

    def check(self, n_features: int) -> None:
        require_arrays(self, np.float64, **dict.fromkeys(vars(self), (n_features,)))


def _span(low: FloatArray, high: FloatArray) -> FloatArray:
    """Zero for a column that varies only by rounding."""
    span = high - low
    return np.where(span > np.maximum(_ROUNDING * np.abs(high), 1 / LARGEST_VALUE), span, 0.0)
