"""One block's marginal likelihood: its slope and curvature in the logs of the hyperparameters."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, cholesky

from lmtl.arrays import FloatArray, Matrix
from lmtl.learners.auto.examples import Examples
from lmtl.learners.auto.matrices import add_noise, gram, squared_distances
from lmtl.learners.auto.process._covariances import block_terms
from lmtl.learners.auto.process._inverse import invert
from lmtl.learners.auto.process.kernel import Encoded, View
from lmtl.learners.likelihoods import probit_site

#: Positions in the vector of hyperparameters. The views' weights follow, then their gammas.
TASK_WEIGHTS, INTERCEPT, NOISE, FIRST_VIEW = slice(0, 4), 4, 5, 6

_SITE_STEP = 0.7
_LEAST_MISFIT = 1e-12


@dataclass(frozen=True)
class Slopes:
    """With C = K + diag N, α = C⁻¹z and Bⱼ = ∂C/∂log θⱼ; the gradient is (fit − cost)/2."""

    #: αᵀBⱼα.
    fit: FloatArray
    #: tr(C⁻¹Bⱼ). For a weight, the degrees of freedom that its term uses.
    cost: FloatArray
    #: αᵀBᵢC⁻¹Bⱼα, which is twice the average information.
    curvature: FloatArray

    def __add__(self, other: Slopes) -> Slopes:
        return Slopes(
            self.fit + other.fit, self.cost + other.cost, self.curvature + other.curvature
        )


class Block:
    """A few hundred examples. `offset` is the probit's, or None for regression."""

    def __init__(
        self,
        examples: Examples,
        encoded: Encoded,
        views: list[View],
        factors: tuple[FloatArray, FloatArray],
        offset: float | None,
    ) -> None:
        present, self._starts, self._tasks = np.unique(
            examples.tasks, return_index=True, return_inverse=True
        )
        identity = np.eye(len(present))
        self._members = identity[self._tasks]
        related = [gram(factor[present]) for factor in factors]
        self._components = np.array([identity, np.ones_like(identity), *related])
        self._is_rbf = np.array([view.gamma is not None for view in views], bool)
        self._bases = np.empty((len(views), len(examples), len(examples)))
        self._encoded, self._rows = encoded, examples.rows
        for place, view in enumerate(views):
            self.set_view(place, view)
        self.scratch_size = (2 + 2 * len(views)) * len(examples) ** 2
        #: The mean variance of a latent score, given the block's other labels.
        self.cavity_variance = 0.0
        self._alpha = np.zeros(len(examples))
        self._y, self._offset = examples.y, offset
        self._weights = examples.weights
        self._target, self._noise = examples.y, 1 / self._weights
        if offset is not None:
            self._target, noise = probit_site(self._y, offset, np.zeros(len(examples)))
            self._noise *= noise

    def __len__(self) -> int:
        return len(self._y)

    def set_view(self, place: int, view: View) -> None:
        rows = self._rows_of(view)
        self._bases[place] = gram(rows) if view.gamma is None else squared_distances(rows, rows)

    def column_slopes(
        self, place: int, view: View, gamma: float, scratch: FloatArray
    ) -> FloatArray:
        """Right after `step`: the fit and the cost of each column's squared stretch in a view."""
        terms = scratch[: self.scratch_size].reshape(-1, len(self), len(self))
        rows, term = self._rows_of(view), np.tril(terms[2 + place])

        def weighted_distances(pairs: FloatArray) -> FloatArray:
            totals = pairs.sum(axis=0) + pairs.sum(axis=1)
            return np.asarray(totals @ rows**2 - 2 * np.einsum("ij,ij->j", rows, pairs @ rows))

        fit_and_cost = term * np.outer(self._alpha, self._alpha), term * terms[0]
        return -2 * gamma * np.array([weighted_distances(pairs) for pairs in fit_and_cost])

    def _rows_of(self, view: View) -> Matrix:
        return view.stretched(self._encoded[view.encoder][self._rows])

    def step(self, theta: FloatArray, scratch: FloatArray) -> Slopes:
        """The slopes at `theta`. For classification, the sites then take one parallel EP step.

        `scratch` holds `scratch_size` finite numbers or more, and is overwritten: fresh memory
        for each step would cost as much as the arithmetic.
        """
        size, tasks = len(self), self._tasks
        components = theta[TASK_WEIGHTS, None, None] * self._components
        terms = self._terms(theta, scratch)
        half, kernel, noise = terms[0], terms[1], theta[NOISE] * self._noise
        add_noise(half, noise)
        invert(half)
        diagonal = half.diagonal().copy()
        half.ravel()[:: size + 1] /= 2  # now C⁻¹ = half + halfᵀ
        self._alpha = alpha = half @ self._target + self._target @ half

        # Row j of `moved` is Bⱼα.
        moved, cost = np.zeros((len(theta), size)), np.zeros(len(theta))
        by_task = self._members * alpha[:, None]
        from_tasks = blas.dsymm(1.0, kernel.T, by_task)
        moved[TASK_WEIGHTS] = np.einsum("cit,it->ci", components[:, tasks], from_tasks)
        kernel *= half
        cost[TASK_WEIGHTS] = 2 * np.tensordot(components, self._task_sums(kernel))
        moved[INTERCEPT] = theta[INTERCEPT] * by_task.sum(axis=0)[tasks]
        cost[INTERCEPT] = 2 * theta[INTERCEPT] * np.trace(self._task_sums(half))
        moved[NOISE], cost[NOISE] = noise * alpha, noise @ diagonal
        for place in np.flatnonzero(np.append(np.ones(len(self._bases)), self._is_rbf)):
            moved[FIRST_VIEW + place] = blas.dsymv(1.0, terms[2 + place].T, alpha)
            cost[FIRST_VIEW + place] = 2 * np.vdot(half, terms[2 + place])
        curvature = moved @ half @ moved.T

        if self._offset is not None:
            cavity = self._target - alpha / diagonal, np.maximum(1 / diagonal - noise, 0)
            self.cavity_variance = float(cavity[1].mean())
            self._move_sites(*probit_site(self._y, self._offset, *cavity))
        return Slopes(moved @ alpha, cost, curvature + curvature.T)

    def rough_evidence(self, theta: FloatArray, noises: FloatArray, scratch: FloatArray) -> float:
        """The log evidence of the labels as plain numbers, at the best noise and overall scale."""
        covariance, y = self._terms(theta, scratch)[0], self._y - self._y.mean()
        evidences = []
        for noise in noises:
            noisy = covariance.copy()
            add_noise(noisy, noise / self._weights)
            factor = cholesky(noisy.T, overwrite_a=True, check_finite=False)
            misfit = np.sum(blas.dtrsv(factor, y, trans=1) ** 2) + _LEAST_MISFIT
            evidences.append(-len(y) / 2 * np.log(misfit) - np.log(factor.diagonal()).sum())
        return float(max(evidences))

    def _terms(self, theta: FloatArray, scratch: FloatArray) -> FloatArray:
        """K and its parts, as `block_terms` lays them out in `scratch`."""
        weights, gammas = theta[FIRST_VIEW:].reshape(2, len(self._bases))
        omega = (theta[TASK_WEIGHTS, None, None] * self._components).sum(axis=0)
        intercepts, tasks = 1 + theta[INTERCEPT] * self._components[0], self._tasks
        terms = scratch[: self.scratch_size].reshape(-1, len(self), len(self))
        by_example = omega.take(tasks, axis=1), intercepts.take(tasks, axis=1)
        block_terms(self._bases, weights, gammas * self._is_rbf, *by_example, tasks, terms)
        return terms

    def _move_sites(self, target: FloatArray, noise: FloatArray) -> None:
        """Go only part of the way: sites that all move at once overshoot together."""
        old, new = (1 - _SITE_STEP) / self._noise, _SITE_STEP * self._weights / noise
        self._target, self._noise = (
            (old * self._target + new * target) / (old + new),
            1 / (old + new),
        )

    def _task_sums(self, between_examples: FloatArray) -> FloatArray:
        return np.asarray(np.add.reduceat(between_examples @ self._members, self._starts))
