"""Scores against the true labels, for each group of examples (usually a task) and overall."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Literal, Self

import numpy as np

from lmtl.arrays import AnyArray, BoolArray, FloatArray, IndexArray
from lmtl.learners.base import Learner

type GroupScores = dict[str, FloatArray]

LEAST_PROBABILITY = 1e-15


@dataclass(frozen=True)
class Answers:
    """True labels, sorted once by group and class so that each scoring is a few array passes."""

    has_many_classes: ClassVar[bool] = False

    #: Where each example sits in a flattened array of a learner's outputs.
    positions: IndexArray
    y: FloatArray
    #: Group g's negatives start at bounds[2g], and its positives at bounds[2g + 1].
    bounds: IndexArray
    is_regression: bool
    #: The shape of the labels, and of outputs but for an axis of classes.
    shape: tuple[int, ...]
    #: Finds the size of each group's target, for `scaled_rmse`.
    spreads: Callable[[], FloatArray] = lambda: np.ones(1)
    #: How many times each answer counts; None for once.
    weights: FloatArray | None = None

    @classmethod
    def of(
        cls,
        y: FloatArray,
        groups: IndexArray,
        n_groups: int,
        is_regression: bool,
        weights: FloatArray | None = None,
    ) -> Self:
        """`y` and `weights` are shaped as the outputs. `y` is NaN where nothing is to be scored."""
        labelled = np.flatnonzero(~np.isnan(y))
        labels = y.ravel()[labelled]
        slots = 2 * np.broadcast_to(groups, y.shape).ravel()[labelled]
        if not is_regression:
            slots += labels > 0
        # Small integer types get a radix sort.
        order = np.argsort(slots.astype(np.min_scalar_type(2 * n_groups)), kind="stable")
        bounds = np.r_[0, np.cumsum(np.bincount(slots, minlength=2 * n_groups))]
        weights = None if weights is None else weights.ravel()[labelled[order]]
        return cls(labelled[order], labels[order], bounds, is_regression, y.shape, weights=weights)

    @property
    def sizes(self) -> IndexArray:
        return np.diff(self.bounds[::2])

    @property
    def groups(self) -> IndexArray:
        """Each answer's group."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    @property
    def weights_or_ones(self) -> FloatArray:
        return np.ones(len(self.y)) if self.weights is None else self.weights

    @property
    def masses(self) -> AnyArray:
        """The weight of each group's negatives and of its positives, in turn."""
        return np.diff(self.bounds) if self.weights is None else self._sums(1.0, self.bounds)

    @property
    def output_shape(self) -> tuple[int, ...]:
        return self.shape

    @property
    def perfect(self) -> FloatArray:
        """What would be picked from a model that is always right."""
        return self.y

    @cached_property
    def together(self) -> Answers:
        """All groups as one. It picks from what this one has picked."""
        return Answers.of(self.y, np.zeros(1, np.intp), 1, self.is_regression, self.weights)

    def only(self, is_kept: BoolArray) -> Answers:
        """Some of the answers, in the same order and groups."""
        bounds = np.r_[0, np.cumsum(is_kept)][self.bounds]
        return self._part(is_kept, bounds)

    def first(self, n_groups: int) -> Answers:
        """The other groups are left empty."""
        stop = self.bounds[2 * n_groups]
        return self._part(slice(stop), np.minimum(self.bounds, stop))

    def pick(self, outputs: FloatArray) -> FloatArray:
        """The outputs that have an answer. A learner that is not finite there has failed."""
        if outputs.shape != (shape := self.output_shape):
            raise ValueError(f"the model's scores have shape {outputs.shape}, not {shape}")
        picked = outputs.reshape(-1, *shape[len(self.shape) :]).take(self.positions, axis=0)
        if not np.isfinite(picked).all():
            raise FloatingPointError("the model's scores are not finite")
        return picked

    def decided(self, learner: Learner, picked: FloatArray) -> AnyArray:
        """The labels that these scores mean."""
        return learner.is_positive(picked)

    def is_right(self, labels: AnyArray) -> AnyArray:
        return np.asarray(labels == self.y)

    def classification(self, picked: FloatArray, labels: AnyArray) -> GroupScores:
        """Each group's scores; NaN where it has no example, or for AUC, one class."""
        return self.counted(labels) | {"auc": self.auc(picked)}

    def counted(self, labels: AnyArray) -> GroupScores:
        negatives, positives = self.masses.reshape(-1, 2).T
        false_alarms, hits = self._sums(labels > 0, self.bounds).reshape(-1, 2).T
        mistakes = false_alarms + positives - hits
        error = ratio(mistakes, negatives + positives)
        f1 = np.where(np.isnan(error), np.nan, np.nan_to_num(ratio(2 * hits, 2 * hits + mistakes)))
        return {"accuracy": 1 - error, "error": error, "f1": f1}

    def balanced_accuracy(self, labels: FloatArray) -> FloatArray:
        """The mean of the classes' recalls; NaN for a group of one class."""
        recalls = ratio(self._sums(labels == self.y, self.bounds), self.masses)
        return np.asarray(recalls.reshape(-1, 2).mean(axis=1))

    def average_precision(self, picked: FloatArray) -> FloatArray:
        """The mean, over the positives, of the precision among the scores that are as high."""
        means = np.full(len(self.sizes), np.nan)
        for group, negatives, positives in self._sorted_classes(picked):
            hits = positives.total - positives.below(positives.scores)
            false_alarms = negatives.total - negatives.below(positives.scores)
            means[group] = np.average(hits / (hits + false_alarms), weights=positives.weights)
        return means

    def auc(self, picked: FloatArray) -> FloatArray:
        """The share of positive-negative pairs in the right order; a tie counts half."""
        areas = np.full(len(self.sizes), np.nan)
        for group, negatives, positives in self._sorted_classes(picked):
            below = negatives.below(positives.scores) + negatives.below(positives.scores, "right")
            pairs = below.sum() if positives.weights is None else below @ positives.weights
            areas[group] = pairs / (2 * negatives.total * positives.total)
        return areas

    def pooled_auc(self, picked: FloatArray) -> float:
        """Over all groups' examples together, for groups too small to hold both classes."""
        return float(self.together.auc(self.together.pick(picked))[0])

    def log_loss(self, probabilities: FloatArray) -> FloatArray:
        return self.means(self.log_losses(probabilities))

    def log_losses(self, probabilities: FloatArray) -> FloatArray:
        of_truth = np.where(self.y > 0, probabilities, 1 - probabilities)
        return np.asarray(-np.log(np.maximum(of_truth, LEAST_PROBABILITY)))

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
        rmse = math.sqrt(self.mean((picked - self.y) ** 2))
        std = math.sqrt(self.mean((self.y - self.mean(self.y)) ** 2))
        is_constant = np.ptp(self.y) == 0
        return {"rmse": rmse, "1-nrmse": np.nan if is_constant else 1 - rmse / std}

    def mean(self, values: FloatArray) -> float:
        """Over all groups' examples."""
        return float(np.average(values, weights=self.weights))

    def means(self, values: AnyArray) -> FloatArray:
        return ratio(self._sums(values, self.bounds[::2]), self.masses.reshape(-1, 2).sum(axis=1))

    def _part(self, which: BoolArray | slice, bounds: IndexArray) -> Self:
        weights = None if self.weights is None else self.weights[which]
        positions, y = self.positions[which], self.y[which]
        return replace(self, positions=positions, y=y, bounds=bounds, weights=weights)

    def _sorted_classes(self, picked: FloatArray) -> Iterator[tuple[int, Ranked, Ranked]]:
        """Each group that has both classes, with its negatives' and its positives' scores."""
        bounds = self.bounds.tolist()
        for group in range(len(bounds) // 2):
            start, middle, stop = bounds[2 * group : 2 * group + 3]
            if start < middle < stop:
                negatives = Ranked(picked, self.weights, slice(start, middle))
                yield group, negatives, Ranked(picked, self.weights, slice(middle, stop))

    def _sums(self, values: AnyArray | float, bounds: IndexArray) -> FloatArray:
        terms = np.asarray(values if self.weights is None else values * self.weights)
        sums = np.zeros(len(bounds) - 1)
        filled = np.diff(bounds) > 0
        sums[filled] = np.add.reduceat(terms, bounds[:-1][filled], dtype=np.float64)
        return sums


class Ranked:
    """Some scores in order, which tell how much weight lies below any other."""

    def __init__(
        self, scores: AnyArray, weights: FloatArray | None, part: AnyArray | slice
    ) -> None:
        self.weights: FloatArray | None = None
        if weights is None:
            self.scores = np.sort(scores[part])
            self.total: float = len(self.scores)
        else:
            order = np.argsort(scores[part])
            self.scores, self.weights = scores[part][order], weights[part][order]
            self._totals = np.append(0, self.weights.cumsum())
            self.total = self._totals[-1]

    def below(self, others: AnyArray, side: Literal["left", "right"] = "left") -> AnyArray:
        """With "right", ties count too."""
        places = self.scores.searchsorted(others, side)
        return places if self.weights is None else self._totals[places]


def mean_of_defined(values: FloatArray) -> float:
    """The mean over the groups where a score is defined; NaN if there is none."""
    defined = values[~np.isnan(values)]
    return float(defined.mean()) if defined.size else np.nan


def ratio(top: FloatArray, bottom: FloatArray | IndexArray) -> FloatArray:
    """NaN where the bottom is zero."""
    return np.divide(top, bottom, out=np.full(len(top), np.nan), where=bottom > 0)
