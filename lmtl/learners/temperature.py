"""Class probabilities for an online learner that has only scores.

Each example was scored before it was learned from, so those scores are held out at no cost.
The probabilities are softmax(slope × scores), with the slope that gave the latest of them the
least log loss. One positive slope cannot change which class comes first.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.optimize import brentq
from scipy.special import log_softmax

from lmtl.arrays import FloatArray, IndexArray
from lmtl.learners.restored import require_within

#: Scores grow as a stream goes on, so only the latest rounds count.
_WINDOW = 500
#: The range of the slope, in units of the scores' spread.
_FLATTEST, _STEEPEST = 1e-3, 1e3


@dataclass(frozen=True)
class Temperature:
    #: The latest rounds by classes, and each round's true class.
    scores: FloatArray
    codes: IndexArray
    slope: float = 1.0

    @classmethod
    def blank(cls, n_classes: int) -> Self:
        return cls(np.empty((0, n_classes)), np.empty(0, np.intp))

    def after(self, scores: FloatArray, codes: IndexArray) -> Self:
        scores = np.vstack([self.scores, scores[-_WINDOW:]])[-_WINDOW:]
        codes = np.append(self.codes, codes[-_WINDOW:])[-_WINDOW:]
        return replace(self, scores=scores, codes=codes, slope=_best_slope(scores, codes))

    def with_classes(self, places: IndexArray, n_classes: int) -> Self:
        """A class that had not come yet ranked last."""
        scores = np.repeat(self.scores.min(axis=1, keepdims=True), n_classes, axis=1)
        scores[:, places] = self.scores
        return replace(self, scores=scores, codes=places[self.codes])

    def apply(self, scores: FloatArray) -> FloatArray:
        return np.asarray(log_softmax(self.slope * scores, axis=1))

    def _check_state(self) -> None:
        require_within(self.codes, 0, self.scores.shape[1], "classes")


def _best_slope(scores: FloatArray, codes: IndexArray) -> float:
    # Classes by rounds, each round's highest score at 0: quick to sum, and safe to exponentiate.
    scores = np.ascontiguousarray(scores.T)
    mean, highest = scores.mean(axis=0), scores.max(axis=0)
    if not (spread := float((scores - mean).std())):
        return _FLATTEST
    gaps, n = (scores - highest) / spread, len(codes)
    # As in Platt's method, the labels are doubted by two rounds' worth, so that a stream with
    # no mistake does not claim certainty.
    target = (n * gaps[codes, np.arange(n)].sum() + 2 * gaps.mean(axis=0).sum()) / (n + 2)

    def gradient(log_slope: float) -> float:
        odds = np.exp(math.exp(log_slope) * gaps)
        return float(((odds * gaps).sum(axis=0) / odds.sum(axis=0)).sum() - target)

    low, high = np.log([_FLATTEST, _STEEPEST])
    if gradient(low) >= 0:
        return _FLATTEST / spread
    return float(
        np.exp(high if gradient(high) <= 0 else brentq(gradient, low, high, xtol=1e-9)) / spread
    )
