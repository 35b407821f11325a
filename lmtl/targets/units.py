"""One unit for the targets of all tasks, so that grams among kilograms harm no other task."""

import math
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from lmtl.arrays import FloatArray, IndexArray
from lmtl.samples import Samples
from lmtl.scaling import Scale
from lmtl.targets.moments import Moments
from lmtl.targets.wild import fading, without_wild_labels

#: Tasks on one scale may differ this much in spread. At twice that, a task has its own unit.
_SAME_SPREAD = 2.5
#: What chance adds to its logarithm, times the degrees of freedom. A few labels are far more
#: often bunched than scattered.
_CHANCE_ABOVE, _CHANCE_BELOW = 1.0, 6.0
#: Likewise for a task's mean, in spreads from the centre.
_SAME_LEVEL = 10.0
#: A task's vote on what is usual grows with its labels, up to this many.
_FULL_VOTE = 10
_MOST_COMPARED = 8
_ROUNDING = 1e-12


@dataclass
class TargetUnits:
    """The label y of a task becomes (y − shift) / divisor.

    Those are `centre` and `unit` for every task on the common scale, and for unseen tasks.
    """

    centre: float = 0.0
    #: The usual spread of a task's labels.
    unit: float = 1.0
    #: The usual distance of a task's mean from the centre.
    between: float = 0.0
    #: The shift and divisor of each other task, by code.
    own: dict[int, tuple[float, float]] = field(default_factory=dict)

    @classmethod
    def learn(cls, samples: Samples, scale: Scale, *, centre: bool) -> tuple[Self, Samples]:
        """The units, and the samples in them, less wild labels. Give X in the user's units.

        Only a model with an intercept can `centre`. Without `scale`, nothing changes.
        """
        if not scale:
            return cls(), samples
        samples = without_wild_labels(samples)
        units = cls.of_moments(Moments.of(samples, has_intercept=centre))
        return units, units.apply(samples)

    @classmethod
    def of_moments(cls, moments: Moments, unit: float | None = None) -> Self:
        """An earlier `unit` is kept if it is near enough."""
        count, mean = moments.count, moments.mean
        freedom, spread = _unbiased(moments)
        votes = np.minimum(count, _FULL_VOTE)
        # While no task shows its spread, that between tasks has to do.
        distances = np.abs(mean - _median(mean, votes))
        across = _median(distances, votes * (distances > 0))
        found = _median(
            np.append(spread, across or np.abs(mean[count > 0]).max() or 1.0),
            np.append(np.minimum(freedom, _FULL_VOTE), 0.5 if freedom.sum() < 3 else 0),
        )
        units = cls(unit=unit if unit and unit / 2 < found < 2 * unit else found)
        ratios = units._ratios(moments, np.arange(len(count)))
        votes = votes * np.minimum(ratios, 1 / ratios) ** 2
        units.centre = _median(mean, votes)
        units.between = _median(np.abs(mean - units.centre), votes)
        units._place(moments, np.arange(len(count)), ratios)
        return units

    def reviewed(self, moments: Moments, tasks: IndexArray) -> Self:
        """With these tasks' units found afresh, and the same common one."""
        units = replace(self, own=dict(self.own))
        units._place(moments, tasks, self._ratios(moments, tasks))
        return units

    def is_usual(self, count: float, mean: float, spread: float) -> bool:
        """Whether such labels are plainly on the common scale: a quick test for streams."""
        least = math.exp(-_CHANCE_BELOW / count) / _SAME_SPREAD
        is_level = abs(mean - self.centre) <= _SAME_LEVEL * max(self.unit, self.between)
        return is_level and (not spread or least <= spread / self.unit <= _SAME_SPREAD)

    def of(self, tasks: IndexArray) -> tuple[FloatArray, FloatArray]:
        """The shift and the divisor for each of these codes, which may be UNSEEN."""
        if not self.own:
            return np.full(len(tasks), self.centre), np.full(len(tasks), self.unit)
        codes, places = np.unique(tasks, return_inverse=True)
        table = [self.own.get(code, (self.centre, self.unit)) for code in codes.tolist()]
        shift, divisor = np.reshape(table, (-1, 2)).T
        return shift[places], divisor[places]

    def apply(self, samples: Samples) -> Samples:
        if (self.centre, self.unit, self.own) == (0, 1, {}):
            return samples
        shift, divisor = self.of(samples.tasks) if self.own else (self.centre, self.unit)
        return replace(samples, y=(samples.y - shift) / divisor)

    def in_user_units(self, scores: FloatArray, tasks: IndexArray | None) -> FloatArray:
        """Scores for these tasks or, with none, as rows by all tasks."""
        shift, divisor = self.of(np.arange(scores.shape[1]) if tasks is None else tasks)
        return scores * divisor + shift

    def weights_in_user_units(
        self, coef: FloatArray, intercept: FloatArray, tasks: IndexArray
    ) -> tuple[FloatArray, FloatArray]:
        shift, divisor = self.of(tasks)
        return coef * divisor[:, None], intercept * divisor + shift

    def _check_state(self) -> None:
        if not all(divisor > 0 for _, divisor in [(0, self.unit), *self.own.values()]):
            raise ValueError("a target's unit is not positive")

    def _ratios(self, moments: Moments, tasks: IndexArray) -> FloatArray:
        """Each task's unit over the common one. It is 1 if chance or X explains its spread."""
        all_freedom, spread = _unbiased(moments)
        freedom = all_freedom[tasks]
        logs = np.log(np.where(freedom > 0, spread[tasks] / self.unit, 1))
        chance = np.where(logs > 0, _CHANCE_ABOVE, _CHANCE_BELOW) / np.maximum(freedom, 1)
        allowed = math.log(_SAME_SPREAD) + chance
        is_near = (all_freedom > 0) & (spread > self.unit / 2) & (spread < 2 * self.unit)
        unexplained = moments.explainer(np.flatnonzero(is_near)[:_MOST_COMPARED])
        for at in np.flatnonzero(np.abs(logs) > allowed):
            logs[at] = unexplained(tasks[at], logs[at])
        return np.asarray(np.exp(logs * (1 - fading(np.exp(np.abs(logs) - allowed)))))

    def _place(self, moments: Moments, tasks: IndexArray, ratios: FloatArray) -> None:
        """Move a task to the centre, as far as its unit or its level sets it apart."""
        mean, spread = moments.mean[tasks], moments.spread[tasks]
        offsets = (mean - self.centre) * (moments.count[tasks] > 0)
        reach = _SAME_LEVEL * np.maximum(spread, max(self.unit, self.between))
        kept = fading(np.abs(offsets) / reach) * np.minimum(ratios, 1 / ratios) ** 2
        is_own = kept < 1
        for task in tasks[~is_own].tolist() if self.own else ():
            self.own.pop(task, None)
        shift, divisor = mean - ratios * kept * offsets, ratios * self.unit
        pairs = zip(shift[is_own].tolist(), divisor[is_own].tolist(), strict=True)
        self.own.update(zip(tasks[is_own].tolist(), pairs, strict=True))


def _unbiased(moments: Moments) -> tuple[FloatArray, FloatArray]:
    """Each task's degrees of freedom, which are none if its labels are equal, and its spread."""
    varies = moments.spread > _ROUNDING * np.abs(moments.mean)
    freedom = np.maximum(moments.count - moments.has_intercept, 0) * varies
    return freedom, moments.spread * np.sqrt(moments.count / np.maximum(freedom, 1))


def _median(values: FloatArray, weights: FloatArray) -> float:
    """One of the values, never a mean of two that may be in different units; 0 without weights."""
    order = np.argsort(values)
    totals = weights[order].cumsum()
    return float(values[order[np.searchsorted(totals, totals[-1] / 2)]]) if totals[-1] else 0.0
