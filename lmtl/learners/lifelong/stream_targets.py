"""Keeps a stream's regression targets in one unit, by what the summaries show of each task.

A summary converts to another unit exactly, so a task's unit can be put right at any time.
"""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
from scipy.special import ndtri

from lmtl.arrays import FloatArray, IndexArray
from lmtl.learners.lifelong.summaries import Summaries
from lmtl.samples import Samples, distinct
from lmtl.targets.moments import Moments
from lmtl.targets.units import TargetUnits
from lmtl.targets.wild import GAP, without_wild_labels

#: At most this many labels stand for a task's past.
_STAND_INS = 64


@dataclass(frozen=True)
class LabelHistory:
    n_labels: int = 0
    #: The numbers of labels and of tasks when the common unit was last found.
    reviewed_at: tuple[int, int] = (0, 0)
    #: The latest values that lay beyond a gap.
    strays: tuple[float, ...] = ()

    def followed(
        self, samples: Samples, summaries: Summaries, units: TargetUnits
    ) -> tuple[Self, Samples]:
        """The history after a later call, and its samples without wild labels."""
        only_task, pasts, strays = samples.only_task, {}, list(self.strays)
        is_plain = True
        for task in distinct(samples.tasks)[0].tolist() if only_task is None else [only_task]:
            count, mean, spread = _labels_of(task, summaries, units)
            if count:
                pasts[task] = mean + spread * _normal_sample(min(int(count), _STAND_INS))
            is_plain &= task == only_task and float(np.abs(samples.y - mean).max()) < GAP * spread
        if not is_plain:
            samples = without_wild_labels(samples, pasts, strays)
        return type(self)(self.n_labels + len(samples.y), self.reviewed_at, tuple(strays)), samples

    def is_review_due(self, n_tasks: int) -> bool:
        """Doubling keeps the cost of all reviews in proportion to the stream."""
        return self.n_labels >= 2 * self.reviewed_at[0] or n_tasks >= 2 * self.reviewed_at[1]


def review_tasks(tasks: IndexArray, summaries: Summaries, units: TargetUnits) -> TargetUnits:
    """Find the units of tasks that are outside the shared model, and convert their summaries."""
    doubtful = [
        task
        for task in tasks.tolist()
        if task in units.own or not units.is_usual(*_labels_of(task, summaries, units))
    ]
    if not doubtful:
        return units
    tasks = np.array(doubtful)
    found = units.reviewed(_moments(summaries, units), tasks)
    _convert(summaries, tasks, units, found)
    return found


def review_all(summaries: Summaries, units: TargetUnits) -> tuple[Summaries, TargetUnits]:
    """The common unit found afresh, and summaries in it. Unchanged arrays are not copied."""
    found = TargetUnits.of_moments(_moments(summaries, units), units.unit)
    summaries = summaries.with_own_labels()
    _convert(summaries, summaries.learned(), units, found)
    return summaries, found


def _labels_of(task: int, summaries: Summaries, units: TargetUnits) -> tuple[float, float, float]:
    """Their count, mean and spread, in the user's units."""
    shift, divisor = units.own.get(task, (units.centre, units.unit))
    mean, variance = summaries.offset.item(task), max(summaries.constant.item(task), 0)
    return summaries.n_samples.item(task), shift + divisor * mean, divisor * variance**0.5


def _moments(summaries: Summaries, units: TargetUnits) -> Moments:
    shift, divisor = units.of(np.arange(len(summaries.n_samples)))
    return Moments(
        summaries.n_samples,
        shift + divisor * summaries.offset,
        divisor * np.sqrt(summaries.constant.clip(0)),
        summaries.has_intercept,
        lambda t: (summaries.quadratic[t], summaries.linear[t] / summaries.constant[t] ** 0.5),
    )


def _convert(summaries: Summaries, tasks: IndexArray, old: TargetUnits, new: TargetUnits) -> None:
    (old_shift, old_divisor), (shift, divisor) = old.of(tasks), new.of(tasks)
    summaries.convert_labels(tasks, old_divisor / divisor, (old_shift - shift) / divisor)


@cache
def _normal_sample(size: int) -> FloatArray:
    return np.asarray(ndtri((np.arange(size) + 0.5) / size))
