"""Joins the scores of each class against the rest into probabilities that sum to 1."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_ndtr, log_softmax

from lmtl.arrays import BoolArray, FloatArray
from lmtl.learners.restored import require_arrays

#: Holds the power near 1 and the shifts near 0 when labels are few.
_PRIOR_PRECISION = 25.0
_LEAST_POWER = 0.1


@dataclass(frozen=True)
class ClassCalibration:
    """A class's probability is in proportion to Φ(score)^power·exp(shift)."""

    power: float
    shifts: FloatArray

    @classmethod
    def learn(cls, held_out: FloatArray, is_member: BoolArray, weights: FloatArray) -> Self:
        """The first two are examples by classes."""
        logs, n_classes = log_ndtr(held_out), held_out.shape[1]
        start = np.eye(1, 1 + n_classes)[0]

        def loss(line: FloatArray) -> tuple[float, FloatArray]:
            fitted = log_softmax(line[0] * logs + line[1:], axis=1)
            slopes = weights[:, None] * (np.exp(fitted) - is_member)
            pull = _PRIOR_PRECISION * (line - start)
            gradient = np.append(np.vdot(slopes, logs), slopes.sum(axis=0)) + pull
            return pull @ (line - start) / 2 - weights @ fitted[is_member], gradient

        bounds = [(_LEAST_POWER, None)] + [(None, None)] * n_classes
        line = minimize(loss, start, jac=True, bounds=bounds).x
        return cls(float(line[0]), line[1:].copy())

    def log_probabilities(self, scores: FloatArray) -> FloatArray:
        return np.asarray(log_softmax(self.power * log_ndtr(scores) + self.shifts, axis=1))

    def check(self, n_classes: int) -> None:
        require_arrays(self, shifts=(n_classes,))
