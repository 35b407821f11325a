"""How the size of an error depends on the prediction, on the task's size and on the task.

Each is a factor. The first and the last stay flat unless the errors show more than chance would.
"""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from scipy.special import ndtr

from lmtl.arrays import BoolArray, FloatArray, IndexArray
from lmtl.learners.restored import require, require_arrays

#: An error counts as this many usual ones at most, so that a wild label bends no factor.
_LARGEST = 5.0
#: Stands in for the size of errors that are all 0.
_TINY = 1e-100
#: The knots of a curve, as normal scores of the predictions.
_KNOTS = np.linspace(-3, 3, 25)
#: Chance gains this much deviance from a curve about once in a hundred times.
_CHANCE_DEVIANCE = 16.0
#: The same for differences between tasks, in standard errors.
_CHANCE_ERRORS = 3.5
#: A task's earlier errors count as this many at most.
_TASK_MEMORY = 500


@dataclass(frozen=True)
class ByPrediction:
    """The usual error below the prediction and above it, which differ near a floor or ceiling."""

    predictions: FloatArray
    #: Logarithms: below and above, by `predictions`.
    curves: FloatArray

    @classmethod
    def learn(cls, predicted: FloatArray, distances: FloatArray, is_above: BoolArray) -> Self:
        knots = np.quantile(predicted, ndtr(_KNOTS))
        scores = np.interp(predicted, knots, _KNOTS)
        sides = [side if side.any() else ~side for side in (~is_above, is_above)]
        return cls(knots, np.array([_curve(scores[side], distances[side]) for side in sides]))

    def at(self, predicted: FloatArray) -> FloatArray:
        """Below and above, on a new last axis."""
        logs = [np.interp(predicted, self.predictions, curve) for curve in self.curves]
        return np.asarray(np.exp(np.stack(logs, axis=-1)))

    def _check_state(self) -> None:
        require_arrays(self, predictions=_KNOTS.shape, curves=(2, len(_KNOTS)))


@dataclass(frozen=True)
class BySize:
    """√(1 + d / (n + k)) for a task of n examples: the error of a mixed model that has d effects
    of each task's own, and a prior that is worth k examples."""

    n_effects: float
    prior_size: float

    @classmethod
    def learn(cls, sizes: IndexArray, distances: FloatArray) -> Self:
        """The likeliest on a grid, if distances are exponential. One effect is the usual case."""
        distinct, places, counts = np.unique(sizes, return_inverse=True, return_counts=True)
        usual = np.where(sizes > 0, _usual(distances[sizes > 0]), _usual(distances[sizes == 0]))
        totals = np.bincount(places, np.minimum(distances / usual, _LARGEST) * usual + _TINY)
        d, k = (a.reshape(-1, 1) for a in np.meshgrid(2 ** np.r_[0:7:0.5], 2 ** np.r_[-8:6:0.25]))
        factors = np.sqrt(1 + d / (distinct + k))
        loss = len(sizes) * np.log((totals / factors).sum(axis=1)) + np.log(factors) @ counts
        best = np.argmin(loss + np.log(d[:, 0]) ** 2 / 2 + np.log(k / d)[:, 0] ** 2 / 8)
        return cls(d[best].item(), k[best].item())

    def at(self, sizes: IndexArray | float) -> FloatArray:
        return np.asarray(np.sqrt(1 + self.n_effects / (sizes + self.prior_size)))


@dataclass(frozen=True)
class ByTask:
    """Each task's mean error over the usual one, shrunk towards that of all by empirical Bayes."""

    counts: FloatArray = field(default_factory=lambda: np.zeros(0))
    totals: FloatArray = field(default_factory=lambda: np.zeros(0))
    #: Of errors, over the usual one of their task.
    variance: float = 1.0

    def extended(
        self, tasks: IndexArray, ratios: FloatArray, n_tasks: int
    ) -> tuple[Self, FloatArray]:
        """With more errors; and each one's factor by the others alone, as a new error's will be."""
        fading = _TASK_MEMORY / np.maximum(self.counts, _TASK_MEMORY)
        counts, totals = (
            np.pad(each * fading, (0, n_tasks - len(each))) for each in (self.counts, self.totals)
        )
        counts += np.bincount(tasks, minlength=n_tasks)
        usual = np.ones(len(tasks))
        for _ in range(3):  # what is wild depends on the task
            tamed = np.minimum(ratios, _LARGEST * usual)
            sums = totals + np.bincount(tasks, tamed, n_tasks)
            usual = ((sums[tasks] - tamed + 3) / (counts[tasks] + 2)).clip(min=1)
        squares = np.sum((tamed / usual - np.mean(tamed / usual)) ** 2)
        n_earlier = self.counts @ fading + 1
        variance = float((squares + n_earlier * self.variance) / (len(tasks) + n_earlier))
        extended = type(self)(counts, sums, variance)
        return extended, extended._shrunk(sums[tasks] - tamed, counts[tasks] - 1)

    def rescaled(self, factors: FloatArray) -> Self:
        return type(self)(self.counts, self.totals * factors, self.variance)

    def at(self, tasks: IndexArray) -> FloatArray:
        """The code UNSEEN gives the mean of all."""
        return self._shrunk(np.append(self.totals, 0)[tasks], np.append(self.counts, 0)[tasks])

    def _shrunk(self, totals: FloatArray, counts: FloatArray) -> FloatArray:
        has_errors = self.counts > 0
        n, freedom = self.counts[has_errors], max(int(has_errors.sum()) - 1, 1)
        mean = self.totals.sum() / n.sum() or 1.0
        excess = n @ (self.totals[has_errors] / n / mean - 1) ** 2 / self.variance - freedom
        chance = _CHANCE_ERRORS * (np.sqrt(2 * freedom) + 1)
        # The variance between tasks, over that within one.
        between = excess * (1 - (chance / excess) ** 2) / n.sum() if excess > chance else 0.0
        return np.asarray((mean + between * totals) / (1 + between * counts))

    def _check_state(self) -> None:
        require_arrays(self, counts=(len(self.counts),), totals=(len(self.counts),))
        require(self.variance > 0, "errors")


def _usual(distances: FloatArray) -> float:
    """About the mean, if none is wild."""
    positive = distances[distances > 0]
    return float(np.quantile(positive, 0.6)) if len(positive) else _TINY


def _curve(scores: FloatArray, distances: FloatArray) -> FloatArray:
    """The logarithm of the mean distance at each knot. Smoothing what is left undoes its bias."""
    width = 1.8 * len(scores) ** -0.2
    nearness = np.exp(-(((_KNOTS[:, None] - scores) / width) ** 2) / 2)

    def ratios(curve: FloatArray) -> FloatArray:
        return np.minimum(distances / np.exp(np.interp(scores, _KNOTS, curve)), _LARGEST)

    flat = np.full(len(_KNOTS), np.log(_usual(distances)))
    curve = flat = flat + np.log(ratios(flat).mean() or 1)
    for _ in range(3):
        curve = curve + np.log((nearness @ ratios(curve) + 2) / (nearness.sum(axis=1) + 2))
    gain = np.interp(scores, _KNOTS, flat - curve) + ratios(flat) - ratios(curve)
    deviance = 2 * gain.sum() / max(ratios(curve).var(), 0.1)
    trust = 1 - (_CHANCE_DEVIANCE / max(deviance, _CHANCE_DEVIANCE)) ** 2
    return np.asarray(flat + trust * (curve - flat))
