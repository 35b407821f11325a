"""What each task's labels and features show of the task's unit."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from lmtl.arrays import FloatArray, IndexArray, as_dense
from lmtl.samples import Samples, group_by

#: A task's covariance matrix of the features, and their covariances with its standardised label.
type FeatureMoments = tuple[FloatArray, FloatArray]

#: A noise level needs this many more labels than features.
_FEWEST_FREE = 3
#: The noise counts as this share of the spread at least.
_LEAST_NOISE = 1 / 30


@dataclass(frozen=True)
class Moments:
    """A row for each task. Without an intercept, `mean` is zero and the rest are taken about it."""

    count: FloatArray
    mean: FloatArray
    #: The root of the mean squared deviation.
    spread: FloatArray
    has_intercept: bool
    #: For a task whose labels vary. Called only if some task's spread is unusual.
    of_features: Callable[[int], FeatureMoments]

    @classmethod
    def of(cls, samples: Samples, *, has_intercept: bool) -> Self:
        tasks, n_tasks = samples.tasks, samples.n_tasks
        count = np.bincount(tasks, minlength=n_tasks).astype(np.float64)
        weights = samples.weights_or_ones
        share = 1 / np.where(count > 0, np.bincount(tasks, weights, n_tasks), 1)
        mean = np.bincount(tasks, weights * samples.y, n_tasks) * share * has_intercept
        deviations = samples.y - mean[tasks]
        spread = np.sqrt(np.bincount(tasks, weights * deviations * deviations, n_tasks) * share)

        @cache
        def places() -> tuple[IndexArray, dict[int, IndexArray]]:
            # A mostly empty column, such as a word, has no range of its own in each task.
            is_filled = 2 * np.ravel((samples.X != 0).sum(axis=0)) >= samples.X.shape[0]
            return np.flatnonzero(is_filled), {tasks[each[0]]: each for each in group_by(tasks)}

        def of_features(task: int) -> FeatureMoments:
            columns, examples = places()[0], places()[1][task]
            X = as_dense(samples.X[samples.rows[examples]][:, columns])
            X = X - X.mean(axis=0) * has_intercept
            return X.T @ X / len(X), deviations[examples] / spread[task] @ X / len(X)

        return cls(count, mean, spread, has_intercept, of_features)

    def explainer(self, usual: IndexArray) -> Callable[[int, float], float]:
        """What is left of the logarithm of a task's spread over the `usual` tasks', given X."""

        @cache
        def moments(task: int) -> tuple[FloatArray, FloatArray, float]:
            matrix, covariances = self.of_features(task)
            sizes = np.sqrt(matrix.diagonal().clip(0))
            units, noise = np.where(sizes > 0, sizes, np.inf), np.nan
            correlations = covariances / units
            n_labels = self.count[task] - self.has_intercept
            if (n_free := n_labels - np.count_nonzero(sizes)) >= _FEWEST_FREE:
                system = matrix / np.outer(units, units) + 1e-8 * np.eye(len(units))
                left = max(1 - correlations @ np.linalg.solve(system, correlations), 0)
                noise = max(np.sqrt(left * n_labels / n_free), _LEAST_NOISE)
            return sizes, correlations, noise

        def unexplained(task: int, log: float) -> float:
            if not len(usual):
                return log
            sizes, correlations, noise = moments(task)
            usual_sizes, _, noises = map(np.array, zip(*map(moments, usual), strict=True))
            usual_size, noises = usual_sizes.mean(axis=0), noises[~np.isnan(noises)]
            is_known = (usual_size > 0) & (sizes > 1e-9 * usual_size) & (correlations != 0)
            explained = 0.0
            if is_known.any():
                # Wider features give wider labels from the same slopes, as with lagged prices.
                logs = np.log(sizes[is_known] / usual_size[is_known])
                explained = np.average(logs, weights=correlations[is_known] ** 4 + 1e-300)
            if log < 0 and len(noises) and noise > 0:
                # A task with the usual noise and no signal has a small spread in the usual unit.
                explained = min(explained, np.log(np.median(noises) / noise))
            return log - float(np.clip(explained, min(log, 0), max(log, 0)))

        return unexplained
