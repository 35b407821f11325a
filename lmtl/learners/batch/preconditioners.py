"""Estimates of each task's Hessian that are cheap to invert. They change speed, not the optimum.

All centre the features, which parts the weights' curvature from the intercept's.
"""

from abc import ABC, abstractmethod
from itertools import pairwise

import numpy as np
from scipy.linalg import qr

from lmtl.arrays import FloatArray, as_dense
from lmtl.learners.design import Design
from lmtl.learners.lbfgs import is_refresh_due

_FEW_FEATURES = 64
_FEW_ROWS = 1000
_MOST_ENTRIES = 2**24  # in all the tasks' own matrices together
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
    is_small = n_features <= _FEW_FEATURES and n_tasks * n_features**2 <= _MOST_ENTRIES
    if is_small and design.is_looped:
        return TaskHessians(design, centre=centre)
    sizes = np.diff(design.starts)
    is_short = sizes.max() <= min(n_features, _FEW_ROWS) and sizes @ sizes <= _MOST_ENTRIES
    if is_short and not design.is_wide:
        return TaskGrams(design, centre=centre)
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
            self.means = design.task_sums(curvatures) / totals[:, None]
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
        return np.asarray(self._inverses @ G[:, :, None])[:, :, 0]


class TaskGrams(Preconditioner):
    """The same Hessians for tasks with fewer rows than features, by Woodbury's identity.

    With A the centred, weighted rows, (AᵀA + rI)⁻¹ = (I − Aᵀ(AAᵀ + rI)⁻¹A) / r.
    """

    def __init__(self, design: Design, *, centre: bool) -> None:
        self._design = design
        self._centre = centre
        self._tasks = [slice(*ends) for ends in pairwise(design.starts.tolist())]
        self._grams = [as_dense(design.X[rows] @ design.X[rows].T) for rows in self._tasks]

    def refresh(
        self, iteration: int, curvatures: FloatArray, totals: FloatArray, ridges: FloatArray
    ) -> None:
        if not is_refresh_due(iteration):
            return
        all_shares = curvatures / totals.repeat(np.diff(self._design.starts)) * self._centre
        self.means = self._design.task_sums(all_shares)
        self._ridges, self._mixings = np.empty(len(ridges)), []
        for task, (rows, gram) in enumerate(zip(self._tasks, self._grams, strict=True)):
            shares, roots = all_shares[rows], np.sqrt(curvatures[rows])
            centred = gram - shares @ gram
            centred -= (centred @ shares)[:, None]
            # The identity subtracts nearly equal numbers unless the ridge outweighs rounding.
            least = curvatures[rows] @ (1e-6 * centred.diagonal() + 1e-14 * gram.diagonal())
            self._ridges[task] = max(ridges[task], least)
            weights = np.outer(roots, roots)
            mixing = np.linalg.inv(centred * weights + self._ridges[task] * np.eye(len(gram)))
            mixing *= weights
            mixing -= np.outer(shares, mixing.sum(axis=0))
            self._mixings.append(mixing - np.outer(mixing.sum(axis=1), shares))

    def solve(self, G: FloatArray) -> FloatArray:
        scores = self._design.scores(G)
        for rows, mixing in zip(self._tasks, self._mixings, strict=True):
            scores[rows] = mixing @ scores[rows]
        return (G - self._design.task_sums(scores)) / self._ridges[:, None]


class PrincipalAxes(Preconditioner):
    """One covariance for all tasks: exact on its leading axes, and one variance for the rest."""

    def __init__(self, design: Design, *, centre: bool) -> None:
        X = design.X
        n_rows, n_features = X.shape
        self.means = means = np.ravel(X.mean(axis=0)) * centre

        def times_covariance(basis: FloatArray) -> FloatArray:
            projected = X @ basis - means @ basis
            return np.asarray((X.T @ projected - np.outer(means, projected.sum(axis=0))) / n_rows)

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
            return np.asarray((along * self._inverses) @ self._axes.T)
        rest = self._inverses[:, :1]  # the least of the leading variances stands for the others
        solved: FloatArray = (along * (self._inverses - rest)) @ self._axes.T
        solved += rest * G
        return solved
