"""Estimates of each task's Hessian that are cheap to invert. They change speed, not the optimum.

Both centre the features, which parts the weights' curvature from the intercept's.
"""

from abc import ABC, abstractmethod
from itertools import pairwise

import numpy as np
from scipy.linalg import qr

from lmtl.arrays import FloatArray
from lmtl.learners.batch.designs import DenseRows, Design
from lmtl.learners.lbfgs import is_refresh_due

_FEW_FEATURES = 64
_MOST_HESSIAN_ENTRIES = 2**24
_RANK = 48
_WHOLE_RANK = 128  # up to this many features, every direction is kept
_TINY = 1e-12


class Preconditioner(ABC):
    """Solves (curvature-weighted covariance of the features + ridge · I) w = g for each task."""

    #: The features' means, for all tasks or for each; zero without intercepts.
    means: FloatArray

    @abstractmethod
    def refresh(
        self, iteration: int, curvatures: FloatArray, totals: FloatArray, ridges: FloatArray
    ) -> None:
        """Take the loss's curvature for each example and for each task, and the penalty's."""

    @abstractmethod
    def solve(self, G: FloatArray) -> FloatArray: ...


def choose_preconditioner(design: Design, *, centre: bool) -> Preconditioner:
    n_tasks, n_features = design.shape
    is_small = n_features <= _FEW_FEATURES and n_tasks * n_features**2 <= _MOST_HESSIAN_ENTRIES
    if is_small and isinstance(design, DenseRows):
        return TaskHessians(design, centre=centre)
    return PrincipalAxes(design, centre=centre)


class TaskHessians(Preconditioner):
    """The loss's exact Hessian for each task, worked out again every few iterations."""

    def __init__(self, design: Design, *, centre: bool) -> None:
        self._design = design
        self._centre = centre
        self.means = np.zeros(design.shape)

    def refresh(
        self, iteration: int, curvatures: FloatArray, totals: FloatArray, ridges: FloatArray
    ) -> None:
        if not is_refresh_due(iteration):
            return
        design = self._design
        if self._centre:
            self.means = design.gradient(curvatures) / totals[:, None]
        n_tasks, n_features = design.shape
        hessians = np.empty((n_tasks, n_features, n_features))
        roots = np.sqrt(curvatures)[:, None]
        for task, (start, stop) in enumerate(pairwise(design.starts.tolist())):
            weighted = design.X[start:stop] - self.means[task]
            weighted *= roots[start:stop]
            np.matmul(weighted.T, weighted, out=hessians[task])
        diagonals = np.einsum("tjj->tj", hessians)
        diagonals *= 1 + 1e-10  # rounding must not make a collinear task's Hessian indefinite
        diagonals += ridges[:, None]
        self._inverses = np.linalg.inv(hessians)

    def solve(self, G: FloatArray) -> FloatArray:
        return np.matmul(self._inverses, G[:, :, None])[:, :, 0]


class PrincipalAxes(Preconditioner):
    """One covariance for all tasks: exact on its leading axes, and one variance for the rest."""

    def __init__(self, design: Design, *, centre: bool) -> None:
        X = design.X
        n_rows, n_features = X.shape
        self.means = means = np.ravel(X.mean(axis=0)) * centre

        def times_covariance(basis: FloatArray) -> FloatArray:
            projected = X @ basis - means @ basis
            return np.asarray(X.T @ projected - np.outer(means, projected.sum(axis=0))) / n_rows

        self._is_whole = n_features <= _WHOLE_RANK
        if self._is_whole:
            basis = np.eye(n_features)
        else:
            basis = np.random.default_rng(0).standard_normal((n_features, _RANK))
            for _ in range(2):
                basis = qr(times_covariance(basis), mode="economic", check_finite=False)[0]
        variances, rotation = np.linalg.eigh(basis.T @ times_covariance(basis))
        self._variances = np.maximum(variances, _TINY * np.abs(variances).max())
        self._axes = basis @ rotation

    def refresh(
        self, iteration: int, curvatures: FloatArray, totals: FloatArray, ridges: FloatArray
    ) -> None:
        self._inverses = 1 / (totals[:, None] * self._variances + ridges[:, None])

    def solve(self, G: FloatArray) -> FloatArray:
        along = G @ self._axes
        if self._is_whole:
            return (along * self._inverses) @ self._axes.T
        rest = self._inverses[:, :1]  # the least of the leading variances stands for the others
        solved = (along * (self._inverses - rest)) @ self._axes.T
        solved += rest * G
        return solved
