"""Learners whose whole fit is one weight vector and one intercept a task."""

from typing import ClassVar

import numpy as np
from scipy.special import expit

from lmtl.arrays import BoolArray, FloatArray, IndexArray, Matrix
from lmtl.labels import Problem
from lmtl.learners.base import Learner
from lmtl.learners.linear import linear_scores
from lmtl.samples import Samples
from lmtl.scaling import Fence


class LinearModel(Learner):
    """Scores are `X @ coef_[t] + intercept_[t]`: log-odds, or the regression target."""

    problems: ClassVar[tuple[Problem, ...]] = ("classification", "regression")

    coef_: FloatArray
    intercept_: FloatArray
    fence_: Fence | None = None

    def _tamed(self, X: Matrix) -> Matrix:
        return X if self.fence_ is None else self.fence_.tamed(X)

    def _scores(self, X: Matrix, tasks: IndexArray | None) -> FloatArray:
        return linear_scores(X, tasks, self.coef_, self.intercept_)

    def _probabilities(self, X: Matrix, tasks: IndexArray | None) -> FloatArray:
        return np.asarray(expit(self._scores(X, tasks)))


def constant_scores(samples: Samples, *, regression: bool) -> FloatArray:
    """Each task's mean target or log-odds, then that of all examples, which empty tasks take.

    The log-odds count half an example more of each class, so that one class alone is finite.
    """
    counts, sums = _counts_and_sums(samples, samples.weights)
    counts = np.append(counts, counts.sum())
    sums = np.append(sums, sums.sum())
    if regression:
        scores = sums / np.where(counts > 0, counts, 1)
    else:
        scores = np.log((counts + sums + 1) / (counts - sums + 1))
    return np.where(counts > 0, scores, scores[-1])


def has_both_classes(samples: Samples) -> BoolArray:
    counts, sums = _counts_and_sums(samples, None)
    return np.abs(sums) < counts


def _counts_and_sums(samples: Samples, weights: FloatArray | None) -> tuple[FloatArray, FloatArray]:
    y = samples.y if weights is None else weights * samples.y
    counts, sums = (np.bincount(samples.tasks, each, samples.n_tasks) for each in (weights, y))
    return counts.astype(np.float64), sums.astype(np.float64)
