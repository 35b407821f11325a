"""Covariances between tasks, kept as a diagonal plus a few factors."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lmtl.arrays import FloatArray


@dataclass(frozen=True)
class TaskCovariance:
    """own·I + factor·factorᵀ."""

    own: float
    factor: FloatArray

    @classmethod
    def mix(cls, weights: FloatArray, by_inputs: FloatArray, by_labels: FloatArray) -> Self:
        """w₁I + w₂11ᵀ + w₃S + w₄R, from the factors of S and R."""
        factors = np.ones((len(by_inputs), 1)), by_inputs, by_labels
        stacked = np.hstack([np.sqrt(w) * L for w, L in zip(weights[1:], factors, strict=True)])
        return cls(float(weights[0]), np.compress(stacked.any(axis=0), stacked, axis=1))

    @classmethod
    def of_intercepts(cls, variance: float, n_tasks: int) -> Self:
        """Each task has an intercept of this variance, and all share one of variance 1."""
        return cls(variance, np.ones((n_tasks, 1)))

    @property
    def mean_variance(self) -> float:
        return self.own + float(np.vdot(self.factor, self.factor)) / len(self.factor)

    def matrix(self) -> FloatArray:
        return np.asarray(self.own * np.eye(len(self.factor)) + self.factor @ self.factor.T)

    def times(self, values: FloatArray) -> FloatArray:
        """The product with `values`, which has a row for each task."""
        return np.asarray(self.own * values + self.factor @ (self.factor.T @ values))


@dataclass(frozen=True)
class Prior:
    """Examples covary by slopes[t, t′]·k(x, x′) + intercepts[t, t′]."""

    slopes: TaskCovariance
    intercepts: TaskCovariance
