"""Numbers far from the training rows', and columns in another unit.

A unit multiplies a column's size and its spread alike. A trend, a season or a task moves the
values, or keeps to a part of their range, and is no fault.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from lmtl.arrays import BoolArray, FloatArray, IndexArray
from lmtl.data_loaders.file_model.shift.by_task import combined, for_rows, totals
from lmtl.data_loaders.file_model.shift.finding import Finding, are_most

OUT_OF_RANGE = "a value far out of range"

#: Sizes that are this many times a task's usual one, or as many times less, are in another unit.
_GROSS = 20
#: Further room for the sizes of a new task, and for those of a trend.
_NEW_TASK_ROOM, _TREND_ROOM = 3, 15
#: A value is outside its range once it is this many widths beyond.
_MARGIN = 0.1
#: A cell is odd this many widths outside its range, or in a trend, this many.
_FAR, _FAR_IN_TREND = 1, 10
#: Of each task, about so many rows show its range. With fewer than the least, all tasks' do.
_MOST_ROWS, _LEAST_ROWS = 2000, 10
_LEAST_FOR_RANGE = 20


class _Cells(NamedTuple):
    """A column's further values, each with its task and that task's range."""

    x: FloatArray
    tasks: IndexArray
    low: FloatArray
    high: FloatArray

    def take(self, kept: BoolArray) -> _Cells:
        return _Cells(self.x[kept], self.tasks[kept], self.low[kept], self.high[kept])

    @property
    def distances(self) -> FloatArray:
        """How far outside its range each value is, in widths of that; under 0 inside it."""
        widths = np.where(self.high > self.low, self.high - self.low, np.abs(self.high))
        return np.asarray(np.maximum(self.low - self.x, self.x - self.high) / widths)

    @property
    def are_outside(self) -> BoolArray:
        """Beyond the margin, or much nearer to zero than the range ever comes."""
        nearest = np.abs(np.clip(0, self.low, self.high))
        return np.asarray((self.distances > _MARGIN) | (np.abs(self.x) < nearest / 3))

    def start_within(self, n_widths: float) -> bool:
        """Whether all values lie beyond the range, and begin near its end."""
        return bool(0 <= self.distances.min() <= n_widths)


@dataclass(frozen=True)
class NumberProfile:
    """NaN stands for no training value. A zero has no unit, so it counts only towards the range."""

    #: Tasks by columns: the usual range of all tasks' values, stretched to the task's own.
    low: FloatArray
    high: FloatArray
    #: Tasks by columns: the absolute values beyond which the unit cannot be the same.
    tiny: FloatArray
    huge: FloatArray
    #: The median absolute value, and the distance from the first decile to the last.
    size: FloatArray
    spread: FloatArray
    has_zeros: BoolArray
    #: Whether the column rises or falls with the rows' order.
    is_trend: BoolArray
    n_values: FloatArray

    @classmethod
    def learn(cls, X: FloatArray, tasks: IndexArray, earlier: Self | None = None) -> Self:
        """The rows come task by task, each task's in their own order."""
        if earlier is not None:
            return earlier._merged(cls.learn(earlier._without_wild_cells(X, tasks), tasks))
        has_zeros = np.asarray((X == 0).any(axis=0))
        kept = np.random.default_rng(0).random(len(X)) * np.bincount(tasks)[tasks] < _MOST_ROWS
        X, tasks = X[kept], tasks[kept]
        values = np.where(X == 0, np.nan, X)
        low, first_decile, last_decile, high = _quantiles(values, 0.01, 0.1, 0.9, 0.99)
        low = np.where(has_zeros, np.fmin(low, 0), low)
        high = np.where(has_zeros, np.fmax(high, 0), high)
        own_low, own_high = _task_quantiles(values, tasks, 0.05, 0.95)
        small, size, large = _quantiles(np.abs(values), 0.05, 0.5, 0.95)
        own_small, own_size, own_large = _task_quantiles(np.abs(values), tasks, 0.05, 0.5, 0.95)
        tiny, huge = np.fmin(own_small, own_size / _GROSS), np.fmax(own_large, own_size * _GROSS)
        n_values = totals(~np.isnan(values), tasks)
        are_few = (n_values > 0) & (n_values < _LEAST_ROWS)
        return cls(
            np.fmin(own_low, low),
            np.fmax(own_high, high),
            np.where(are_few, np.fmin(tiny, np.fmin(small, size / _GROSS)), tiny),
            np.where(are_few, np.fmax(huge, np.fmax(large, size * _GROSS)), huge),
            size,
            last_decile - first_decile,
            has_zeros,
            _follows_order(np.clip(X, low, high), tasks),
            np.sum(~np.isnan(X), axis=0, dtype=float),
        )

    def _without_wild_cells(self, X: FloatArray, tasks: IndexArray) -> FloatArray:
        """In a small update they would stretch the range for good. Many are a change, not wild."""
        X = X.copy()
        for column in self._suspects(X, tasks):
            is_wild = self._cells(column, X, tasks).distances > self._far(column)
            is_wild &= tasks < len(self.low)
            if not are_most(is_wild[~np.isnan(X[:, column]) & (X[:, column] != 0)], beyond=0.2):
                X[is_wild, column] = np.nan
        return X

    def _merged(self, later: Self) -> Self:
        """What either profile allows."""
        parts = {}
        for name in (each.name for each in fields(self)):
            old, new = getattr(self, name), getattr(later, name)
            widen = np.fmin if name in ("low", "tiny") else np.fmax
            parts[name] = combined(widen, old, new, False if old.dtype == bool else np.nan)
        parts["n_values"] = combined(np.add, self.n_values, later.n_values, 0)
        return type(self)(**parts)

    def check(
        self,
        X: FloatArray,
        tasks: IndexArray,
        names: Mapping[int, str],
        *,
        are_targets: bool = False,
    ) -> Iterator[Finding]:
        """Targets are what an update is there to change, so only their size is held to."""
        for column in filter(names.__contains__, self._suspects(X, tasks)):
            name, cells = names[column], self._cells(column, X, tasks)
            x = cells.x
            has_unit = ~np.isnan(x) & ~((x == 0) & self.has_zeros[column])
            counted = cells.take(has_unit)
            if self._is_gross(column, counted) or (
                not are_targets
                and self._has_left(column, counted.take(counted.tasks < len(self.low)))
            ):
                seen = np.quantile(x[~np.isnan(x)], [0.01, 0.99], method="nearest")
                breakage = (
                    f"runs from {seen[0]:.4g} to {seen[1]:.4g}, as if in another unit, where the "
                    f"model expects about {cells.low.min():.4g} to {cells.high.max():.4g}"
                )
                yield Finding(name, has_unit, "a value in another unit", breakage)
            else:
                yield Finding(name, cells.distances > self._far(column), OUT_OF_RANGE)

    def _suspects(self, X: FloatArray, tasks: IndexArray) -> list[int]:
        """The columns worth a closer look, by the strictest of all tasks' bounds."""
        X = X[:, : len(self.size)]
        low, tiny = np.fmax.reduce(self.low), np.fmax.reduce(self.tiny)
        high, huge = np.fmin.reduce(self.high), np.fmin.reduce(self.huge)
        reach = np.where(self.spread > 0, _FAR * (high - low).clip(min=0), 0)
        has_far_cell = (np.fmin.reduce(X) < low - reach) | (np.fmax.reduce(X) > high + reach)
        sizes = np.abs(X)
        has_unit = (sizes > 0) | ((sizes == 0) & ~self.has_zeros)
        is_unusual = has_unit & ((low > X) | (high < X) | (sizes < tiny) | (sizes > huge))
        are_many = 4 * is_unusual.sum(axis=0) > has_unit[tasks < len(self.low)].sum(axis=0)
        return list(np.flatnonzero((has_far_cell | are_many) & ~np.isnan(self.size)).tolist())

    def _cells(self, column: int, X: FloatArray, tasks: IndexArray) -> _Cells:
        """A new task may be like any other."""
        low, high = self.low[:, column], self.high[:, column]
        ranges = for_rows(low, np.nanmin(low), tasks), for_rows(high, np.nanmax(high), tasks)
        return _Cells(np.ascontiguousarray(X[:, column]), tasks, *ranges)

    def _is_flag(self, column: int) -> bool:
        ends = float(np.nanmin(self.low[:, column])), float(np.nanmax(self.high[:, column]))
        is_flag = ends == (0, 1) and self.spread[column] == 0 and self.size[column] == 1
        return bool(is_flag and self.n_values[column] >= _LEAST_FOR_RANGE)

    def _may_go_on(self, column: int) -> bool:
        """A trend leaves its range, and so does a column of which little was seen."""
        return bool(self.is_trend[column] or self.n_values[column] < _LEAST_FOR_RANGE)

    def _far(self, column: int) -> float:
        return 0 if self._is_flag(column) else _FAR_IN_TREND if self._may_go_on(column) else _FAR

    def _is_gross(self, column: int, cells: _Cells) -> bool:
        """Whether most values are too large or too small for their tasks, by a wide margin."""
        x, tasks = cells.x, cells.tasks
        tiny, huge = self.tiny[:, column], self.huge[:, column]
        tinies = for_rows(tiny, np.nanmin(tiny) / _NEW_TASK_ROOM, tasks)
        huges = for_rows(huge, np.nanmax(huge) * _NEW_TASK_ROOM, tasks)
        if self.is_trend[column]:
            huges *= _TREND_ROOM
        if are_most(np.abs(x) > huges):
            return not (self.is_trend[column] and cells.start_within(1))
        # Small whole numbers within the range, such as a year's first days, were not divided.
        # Nor was one value that all rows were given, to see its effect.
        may_be_divided = (x % 1 != 0) & (x != x[:1]).any()
        return are_most((np.abs(x) < tinies) & (may_be_divided | cells.are_outside))

    def _has_left(self, column: int, cells: _Cells) -> bool:
        """Whether most values are outside their range, and did more than go on from it."""
        if self._is_flag(column):
            return are_most(cells.are_outside, beyond=0.3)
        if not are_most(cells.are_outside):
            return False
        x = cells.x
        size = np.median(np.abs(x)) / self.size[column]
        usual_spread = self.spread[column]
        spread = np.ptp(np.quantile(x, [0.1, 0.9])) / usual_spread if usual_spread else 1.0
        if self._may_go_on(column):
            goes_on = self.is_trend[column] and cells.start_within(1)
            return not goes_on and (min(size, spread) >= 8 or max(size, spread) <= 1 / 8)
        if not 2 / 3 < size < 3 / 2 and size * 2 / 3 < spread < size * 3 / 2:
            return True
        if cells.start_within(_MARGIN) and spread:
            return False
        has_jumped = np.median(cells.distances) > 3 and not 0.8 < size < 1.25
        return bool(has_jumped or spread > 1.4 or not 1 / 8 < size < 8)


def _quantiles(X: FloatArray, *shares: float) -> FloatArray:
    """Along the first axis, passing over NaN. NumPy's nanquantile would loop over the columns."""
    last = np.maximum(np.sum(~np.isnan(X), axis=0) - 1, 0)
    places = np.rint(np.multiply.outer(shares, last)).astype(np.intp)
    return np.take_along_axis(np.sort(X, axis=0), places, axis=0)


def _task_quantiles(X: FloatArray, tasks: IndexArray, *shares: float) -> FloatArray:
    """Tasks of one size are sorted together."""
    sizes = np.bincount(tasks)
    starts = np.cumsum(sizes) - sizes
    found = np.full((len(shares), len(sizes), X.shape[1]), np.nan)
    for size in np.unique(sizes[sizes > 0]):
        alike = np.flatnonzero(sizes == size)
        found[:, alike] = _quantiles(X[np.arange(size)[:, None] + starts[alike]], *shares)
    return found


def _follows_order(X: FloatArray, tasks: IndexArray) -> BoolArray:
    """Whether a column's correlation with the rows' order, within tasks, is strong."""
    both = pd.DataFrame(np.column_stack([np.arange(len(X)), X]))
    centred = np.nan_to_num((both - both.groupby(tasks).transform("mean")).to_numpy())
    order, X = centred[:, 0], centred[:, 1:]
    X = X / np.abs(X).max(axis=0).clip(min=np.finfo(float).tiny)
    n_steps = int(np.sum(tasks[1:] == tasks[:-1]))
    least = max(0.5, 9 / max(n_steps, 1))  # of its square; a few rows can be in order by chance
    return np.asarray((order @ X) ** 2 > least * (order @ order) * np.sum(X**2, axis=0))
