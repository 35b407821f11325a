"""Intervals around predictions: a quantile of the held-out errors, times the local spread."""

from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Self

import numpy as np

from lmtl.arrays import FloatArray, IndexArray
from lmtl.errors import InputError
from lmtl.intervals.held_out import HeldOut
from lmtl.intervals.quantiles import Quantiles
from lmtl.intervals.spread import ByPrediction, BySize, ByTask
from lmtl.learners.restored import require_arrays
from lmtl.targets.units import TargetUnits
from lmtl.task_ids import UNSEEN

#: For errors below the prediction, and for those above it.
type Sides = tuple[Quantiles, ...]

_NO_ERRORS = Quantiles(), Quantiles()
#: An update with this many errors settles the spread afresh, however many there were before.
_PLENTY = 1000


def check_coverage(coverage: Any) -> None:
    if not (isinstance(coverage, Real) and 0 < float(coverage) < 1):
        raise InputError(
            f"an interval's coverage must be above 0 and below 1, such as 0.9, not {coverage!r}"
        )


@dataclass(frozen=True)
class Intervals:
    """Normalised conformal intervals. They keep a summary of the errors, and no example.

    Each end takes in the asked share of the errors on its own side. So an interval always holds
    its prediction, and is as skewed as the errors are.
    """

    units: TargetUnits
    #: How many examples of each task the model has learned from.
    task_sizes: IndexArray
    by_prediction: ByPrediction
    by_size: BySize
    by_task: ByTask
    #: How many errors `by_prediction` and `by_size` rest on.
    n_errors: int
    known: Sides
    unseen: Sides
    #: Whether no label has been negative.
    has_floor: bool
    are_counts: bool

    @classmethod
    def calibrate(
        cls, held: HeldOut, task_sizes: IndexArray, units: TargetUnits, *, counts: bool = False
    ) -> Self:
        """From one example or more. `task_sizes` and `units` are those of the final model."""
        held = _weighted(held)
        shape = _learn_shape(held, units)
        empty = cls(
            units, task_sizes, *shape, ByTask(), len(held), _NO_ERRORS, _NO_ERRORS, True, counts
        )
        return empty._with_errors(held)

    def updated(self, held: HeldOut, task_sizes: IndexArray, units: TargetUnits) -> Self:
        """With the errors on an update's examples, of which there may be none."""
        held, codes = _weighted(held), np.arange(len(self.by_task.counts))
        change = _unit_ratios(self.units, codes) / _unit_ratios(units, codes)
        now = replace(self, units=units, task_sizes=task_sizes)
        if len(held) >= min(self.n_errors, _PLENTY):
            by_prediction, by_size = _learn_shape(held, units)
            change *= np.exp(np.mean(self.by_prediction.curves - by_prediction.curves))
            now = replace(now, by_prediction=by_prediction, by_size=by_size, n_errors=len(held))
            now = replace(now, known=_NO_ERRORS, unseen=_NO_ERRORS)
        now = replace(now, by_task=self.by_task.rescaled(change))
        return now._with_errors(held) if len(held) else now

    def around(
        self, predicted: FloatArray, tasks: IndexArray | None, coverage: float
    ) -> FloatArray:
        """Lower and upper on a new last axis. With no `tasks`, `predicted` is rows by all tasks."""
        check_coverage(coverage)
        tasks = np.arange(predicted.shape[1]) if tasks is None else tasks
        # A task that was learned after the calibration counts as unseen, which is the safe side.
        tasks = np.where(tasks < len(self.task_sizes), tasks, UNSEEN)
        sizes = np.append(self.task_sizes, 0)[tasks]
        known, unseen = _reach(self.known, coverage), _reach(self.unseen, coverage)
        least = self.by_size.at(0.5 if unseen.any() else 0) / self.by_size.at(0)
        reach = np.where(sizes[:, None] > 0, known, np.maximum(unseen, least * known))
        factors = self.by_size.at(sizes) * self.by_task.at(tasks)
        spread = _spread(self.by_prediction, self.units, predicted, tasks) * factors[:, None]
        bounds = predicted[..., None] + spread * reach * [-1, 1]
        if self.are_counts:  # the likeliest count, which is often 0, must not be cut off
            bounds[..., 0] = np.minimum(bounds[..., 0], np.floor(predicted))
        if self.has_floor:
            bounds[..., 0] = np.maximum(bounds[..., 0], np.minimum(predicted, 0))
        return np.asarray(bounds)

    def _with_errors(self, held: HeldOut) -> Self:
        assert held.weights is not None
        errors = _relative_errors(
            self.by_prediction, self.units, held.y, held.predicted, held.tasks
        )
        errors /= self.by_size.at(held.task_sizes)
        by_task, factors = self.by_task.extended(held.tasks, np.abs(errors), len(self.task_sizes))
        known, unseen = _extended(self.known, errors / factors, held.weights), self.unseen
        if held.as_unseen is not None:
            errors = _unseen_errors(self.by_prediction, self.units, held)
            # These tasks helped to place the shared model, so a new one lies further from it.
            between = 1 - self.by_size.at(0) ** -2
            further = np.sqrt(1 + 2 * between / max(int(np.count_nonzero(self.task_sizes)) - 1, 1))
            errors *= further / self.by_size.at(0) / by_task.at(np.array([UNSEEN]))
            unseen = _extended(unseen, errors, held.weights)
        has_floor = self.has_floor and bool(held.y.min() >= 0)
        return replace(self, by_task=by_task, known=known, unseen=unseen, has_floor=has_floor)

    def _check_state(self) -> None:
        require_arrays(self, np.intp, task_sizes=(len(self.task_sizes),))


def _weighted(held: HeldOut) -> HeldOut:
    """The examples that count, with weights that average 1."""
    weights = np.ones(len(held)) if held.weights is None else held.weights
    total = weights.sum() or 1
    return replace(held, weights=weights * np.count_nonzero(weights) / total).take(weights > 0)


def _learn_shape(held: HeldOut, units: TargetUnits) -> tuple[ByPrediction, BySize]:
    """Each of the two is learned from what the other leaves."""
    errors = (held.y - held.predicted) / _unit_ratios(units, held.tasks)
    common = _in_common_units(units, held.predicted, held.tasks)
    by_prediction = ByPrediction.learn(common, np.abs(errors), errors >= 0)
    sizes = held.task_sizes
    left = _relative_errors(by_prediction, units, held.y, held.predicted, held.tasks)
    if held.as_unseen is not None:
        sizes = np.append(sizes, np.zeros_like(sizes))
        left = np.append(left, _unseen_errors(by_prediction, units, held))
    by_size = BySize.learn(sizes, np.abs(left))
    distances = np.abs(errors) / by_size.at(held.task_sizes)
    return ByPrediction.learn(common, distances, errors >= 0), by_size


def _unseen_errors(curves: ByPrediction, units: TargetUnits, held: HeldOut) -> FloatArray:
    assert held.as_unseen is not None
    return _relative_errors(curves, units, held.y, held.as_unseen, np.full(len(held), UNSEEN))


def _unit_ratios(units: TargetUnits, tasks: IndexArray) -> FloatArray:
    return units.of(tasks)[1] / units.unit


def _in_common_units(units: TargetUnits, predicted: FloatArray, tasks: IndexArray) -> FloatArray:
    return (predicted - units.of(tasks)[0]) / _unit_ratios(units, tasks) + units.centre


def _spread(
    curves: ByPrediction, units: TargetUnits, predicted: FloatArray, tasks: IndexArray
) -> FloatArray:
    usual = curves.at(_in_common_units(units, predicted, tasks))
    return usual * _unit_ratios(units, tasks)[:, None]


def _relative_errors(
    curves: ByPrediction,
    units: TargetUnits,
    y: FloatArray,
    predicted: FloatArray,
    tasks: IndexArray,
) -> FloatArray:
    below, above = _spread(curves, units, predicted, tasks).T
    return np.asarray((y - predicted) / np.where(y < predicted, below, above))


def _extended(sides: Sides, errors: FloatArray, weights: FloatArray) -> Sides:
    pairs = zip(sides, (errors < 0, errors >= 0), strict=True)
    return tuple(side.extended(np.abs(errors[at]), weights[at]) for side, at in pairs)


def _reach(sides: Sides, coverage: float) -> FloatArray:
    """A side that has had no error borrows from the other."""
    pairs = zip(sides, sides[::-1], strict=True)
    return np.array([(side if side.count else other).at(float(coverage)) for side, other in pairs])
