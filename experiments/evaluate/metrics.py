"""Scores against the true labels, for each group of examples (usually a task) and overall."""

from dataclasses import dataclass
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
        negatives, positives = np.diff(self.bounds).reshape(-1, 2).T
        false_alarms, hits = self._sums(positive.view(np.uint8), self.bounds).reshape(-1, 2).T
        mistakes = false_alarms + positives - hits
        error = ratio(mistakes, negatives + positives)
        f1 = np.where(np.isnan(error), np.nan, 2 * hits / np.maximum(2 * hits + mistakes, 1))
        return {"accuracy": 1 - error, "error": error, "f1": f1, "auc": self.auc(picked)}

    def auc(self, picked: FloatArray) -> FloatArray:
        """The share of positive-negative pairs in the right order; a tie counts half."""
        areas = np.full(len(self.sizes), np.nan)
        bounds = self.bounds.tolist()
        for group in range(len(areas)):
            start, middle, stop = bounds[2 * group : 2 * group + 3]
            if start < middle < stop:
                negatives, positives = np.sort(picked[start:middle]), np.sort(picked[middle:stop])
                below = negatives.searchsorted(positives) + negatives.searchsorted(
                    positives, "right"
                )
                areas[group] = below.sum() / (2 * len(negatives) * len(positives))
        return areas

    def pooled_auc(self, picked: FloatArray) -> float:
        """Over all groups' examples together, for groups too small to hold both classes."""
        together = Answers.of(self.y, np.zeros(1, np.intp), 1, False)
        return float(together.auc(together.pick(picked))[0])

    def log_loss(self, probabilities: FloatArray) -> FloatArray:
        of_truth = np.where(self.y > 0, probabilities, 1 - probabilities)
        return self.means(-np.log(np.maximum(of_truth, 1e-15)))

    def regression(self, picked: FloatArray) -> GroupScores:
        rmse = np.sqrt(self.means((picked - self.y) ** 2))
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
