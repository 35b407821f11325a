"""Scores against the true labels, for each group of examples (usually a task) and overall."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from lmtl.arrays import AnyArray, BoolArray, FloatArray, IndexArray

type GroupScores = dict[str, FloatArray]


@dataclass(frozen=True)
class Answers:
    """True labels, sorted once by group and class so that each scoring is a few array passes."""

    #: Where each example sits in a flattened array of a learner's outputs.
    positions: IndexArray
    y: FloatArray
    #: Group g's negatives start at bounds[2g], and its positives at bounds[2g + 1].
    bounds: IndexArray
    is_regression: bool
    #: The shape that outputs must have.
    shape: tuple[int, ...]
    #: Finds the size of each group's target, for `scaled_rmse`.
    spreads: Callable[[], FloatArray] = lambda: np.ones(1)

    @classmethod
    def of(cls, y: FloatArray, groups: IndexArray, n_groups: int, is_regression: bool) -> Self:
        """`y` is shaped as the outputs will be, with NaN wherever nothing is to be scored."""
        labelled = np.flatnonzero(~np.isnan(y))
        labels = y.ravel()[labelled]
        slots = 2 * np.broadcast_to(groups, y.shape).ravel()[labelled]
        if not is_regression:
            slots += labels > 0
        # Small integer types get a radix sort.
        order = np.argsort(slots.astype(np.min_scalar_type(2 * n_groups)), kind="stable")
        bounds = np.r_[0, np.cumsum(np.bincount(slots, minlength=2 * n_groups))]
        return cls(labelled[order], labels[order], bounds, is_regression, y.shape)

    @property
    def sizes(self) -> IndexArray:
        return np.diff(self.bounds[::2])

    @cached_property
    def together(self) -> Answers:
        """All groups as one. It picks from what this one has picked."""
        return Answers.of(self.y, np.zeros(1, np.intp), 1, self.is_regression)

    def only(self, is_kept: BoolArray) -> Answers:
        """Some of the answers, in the same order and groups."""
        bounds = np.r_[0, np.cumsum(is_kept)][self.bounds]
        return replace(self, positions=self.positions[is_kept], y=self.y[is_kept], bounds=bounds)

    def first(self, n_groups: int) -> Answers:
        """The other groups are left empty."""
        stop = self.bounds[2 * n_groups]
        bounds = np.minimum(self.bounds, stop)
        return replace(self, positions=self.positions[:stop], y=self.y[:stop], bounds=bounds)

    def pick(self, outputs: FloatArray) -> FloatArray:
        """The outputs that have an answer. A learner that is not finite there has failed."""
        if outputs.shape != self.shape:
            raise ValueError(f"the model's scores have shape {outputs.shape}, not {self.shape}")
        picked = outputs.ravel().take(self.positions)
        if not np.isfinite(picked).all():
            raise FloatingPointError("the model's scores are not finite")
        return picked

    def classification(self, picked: FloatArray, positive: BoolArray) -> GroupScores:
        """Each group's scores; NaN where it has no example, or for AUC, one class."""
        return self.counted(positive) | {"auc": self.auc(picked)}

    def counted(self, positive: BoolArray) -> GroupScores:
        negatives, positives = np.diff(self.bounds).reshape(-1, 2).T
        false_alarms, hits = self._sums(positive.view(np.uint8), self.bounds).reshape(-1, 2).T
        mistakes = false_alarms + positives - hits
        error = ratio(mistakes, negatives + positives)
        f1 = np.where(np.isnan(error), np.nan, 2 * hits / np.maximum(2 * hits + mistakes, 1))
        return {"accuracy": 1 - error, "error": error, "f1": f1}

    def balanced_accuracy(self, labels: FloatArray) -> FloatArray:
        """The mean of the classes' recalls; NaN for a group of one class."""
        recalls = ratio(self._sums(labels == self.y, self.bounds), np.diff(self.bounds))
        return np.asarray(recalls.reshape(-1, 2).mean(axis=1))

    def average_precision(self, picked: FloatArray) -> FloatArray:
        """The mean, over the positives, of the precision among the scores that are as high."""
        means = np.full(len(self.sizes), np.nan)
        for group, negatives, positives in self._sorted_classes(picked):
            hits = len(positives) - positives.searchsorted(positives)
            false_alarms = len(negatives) - negatives.searchsorted(positives)
            means[group] = np.mean(hits / (hits + false_alarms))
        return means

    def auc(self, picked: FloatArray) -> FloatArray:
        """The share of positive-negative pairs in the right order; a tie counts half."""
        areas = np.full(len(self.sizes), np.nan)
        for group, negatives, positives in self._sorted_classes(picked):
            below = negatives.searchsorted(positives) + negatives.searchsorted(positives, "right")
            areas[group] = below.sum() / (2 * len(negatives) * len(positives))
        return areas

    def pooled_auc(self, picked: FloatArray) -> float:
        """Over all groups' examples together, for groups too small to hold both classes."""
        return float(self.together.auc(self.together.pick(picked))[0])

    def log_loss(self, probabilities: FloatArray) -> FloatArray:
        return self.means(self.log_losses(probabilities))

    def log_losses(self, probabilities: FloatArray) -> FloatArray:
        of_truth = np.where(self.y > 0, probabilities, 1 - probabilities)
        return np.asarray(-np.log(np.maximum(of_truth, 1e-15)))

    def mae(self, picked: FloatArray) -> FloatArray:
        return self.means(self.absolute_errors(picked))

    def absolute_errors(self, picked: FloatArray) -> FloatArray:
        return np.abs(picked - self.y)

    def rmse(self, picked: FloatArray) -> FloatArray:
        return np.sqrt(self.means((picked - self.y) ** 2))

    def explained_variance(self, picked: FloatArray) -> FloatArray:
        """Unlike nMSE, it forgives a constant offset."""
        offsets = np.repeat(self.means(picked - self.y), self.sizes)
        return 1 - self.regression(picked - offsets)["relative_rmse"] ** 2

    def regression(self, picked: FloatArray) -> GroupScores:
        rmse = self.rmse(picked)
        deviations = self.y - np.repeat(self.means(self.y), self.sizes)
        std = np.sqrt(self.means(deviations**2))
        # Rounding gives a constant target a tiny spread, which must not become a huge ratio.
        varies = std > 1e-12 * self.means(np.abs(self.y))
        return {"rmse": rmse, "relative_rmse": ratio(rmse, np.where(varies, std, 0))}

    def pooled(self, picked: FloatArray) -> dict[str, float]:
        """Regression scores with all groups' examples pooled."""
        rmse = float(np.sqrt(np.mean((picked - self.y) ** 2)))
        is_constant = np.ptp(self.y) == 0
        return {"rmse": rmse, "1-nrmse": np.nan if is_constant else 1 - rmse / float(self.y.std())}

    def means(self, values: FloatArray) -> FloatArray:
        return ratio(self._sums(values, self.bounds[::2]), self.sizes)

    def _sorted_classes(self, picked: FloatArray) -> Iterator[tuple[int, FloatArray, FloatArray]]:
        """Each group that has both classes, with its negatives' and its positives' scores."""
        bounds = self.bounds.tolist()
        for group in range(len(bounds) // 2):
            start, middle, stop = bounds[2 * group : 2 * group + 3]
            if start < middle < stop:
                yield group, np.sort(picked[start:middle]), np.sort(picked[middle:stop])

    @staticmethod
    def _sums(values: AnyArray, bounds: IndexArray) -> FloatArray:
        sums = np.zeros(len(bounds) - 1)
        filled = np.diff(bounds) > 0
        sums[filled] = np.add.reduceat(values, bounds[:-1][filled], dtype=np.float64)
        return sums


def mean_of_defined(values: FloatArray) -> float:
    """The mean over the groups where a score is defined; NaN if there is none."""
    defined = values[~np.isnan(values)]
    return float(defined.mean()) if defined.size else np.nan


def ratio(top: FloatArray, bottom: FloatArray | IndexArray) -> FloatArray:
    """NaN where the bottom is zero."""
    return np.divide(top, bottom, out=np.full(len(top), np.nan), where=bottom > 0)
