"""One block's marginal likelihood: its slope and curvature in the logs of the hyperparameters."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, lapack

from lmtl.arrays import FloatArray
from lmtl.learners.auto._loops import rbf_values
from lmtl.learners.auto.examples import Examples
from lmtl.learners.auto.kernel import Encoded, View
from lmtl.learners.auto.likelihood import probit_site
from lmtl.learners.auto.matrices import gram, squared_distances

#: Positions in the vector of hyperparameters. The views' weights follow, then their gammas.
TASK_WEIGHTS, INTERCEPT, NOISE, FIRST_VIEW = slice(0, 4), 4, 5, 6

_SITE_STEP = 0.7


@dataclass(frozen=True)
class Slopes:
    """With C = K + diag N, α = C⁻¹z and Bⱼ = ∂C/∂log θⱼ; the gradient is (fit − cost)/2."""

    #: αᵀBⱼα.
    fit: FloatArray
    #: tr(C⁻¹Bⱼ). For a weight, the degrees of freedom that its term uses.
    cost: FloatArray
    #: αᵀBᵢC⁻¹Bⱼα, which is twice the average information.
    curvature: FloatArray

    def __add__(self, other: "Slopes") -> "Slopes":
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
        self._counts = np.bincount(self._tasks)
        identity = np.eye(len(present))
        self._members = identity[self._tasks]
        related = [gram(factor[present]) for factor in factors]
        self._components = np.array([identity, np.ones_like(identity), *related])
        self._is_rbf = [view.gamma is not None for view in views]
        rows = [encoded[view.encoder][examples.rows] for view in views]
        self._bases = [
            squared_distances(each, each) if is_rbf else gram(each)
            for each, is_rbf in zip(rows, self._is_rbf, strict=True)
        ]
        #: The mean variance of a latent score, given the block's other labels.
        self.cavity_variance = 0.0
        self._y, self._offset = examples.y, offset
        self._target, self._noise = examples.y, np.ones(len(examples))
        if offset is not None:
            self._target, self._noise = probit_site(self._y, offset, np.zeros(len(examples)))

    def __len__(self) -> int:
        return len(self._y)

    def step(self, theta: FloatArray) -> Slopes:
        """The slopes at `theta`. For classification, the sites then take one parallel EP step."""
        n_views, size = len(self._bases), len(self._y)
        weights, gammas = theta[FIRST_VIEW:].reshape(2, n_views)
        components = theta[TASK_WEIGHTS, None, None] * self._components
        omega = components.sum(axis=0)
        grams = [
            rbf_values(base, gamma, 1) if is_rbf else base
            for base, gamma, is_rbf in zip(self._bases, gammas, self._is_rbf, strict=True)
        ]
        kernel = np.zeros((size, size))
        for weight, each in zip(weights, grams, strict=True):
            blas.daxpy(each.ravel(), kernel.ravel(), a=weight)
        noise = theta[NOISE] * self._noise
        pair_omega = self._spread(omega)
        covariance = pair_omega * kernel
        covariance += self._spread(1 + theta[INTERCEPT] * self._components[0])
        covariance.ravel()[:: size + 1] += noise
        half = _inverse_triangle(covariance)
        diagonal = half.diagonal().copy()
        half.ravel()[:: size + 1] /= 2  # now C⁻¹ = half + halfᵀ
        alpha = half @ self._target + self._target @ half

        # Row j of `moved` is Bⱼα.
        moved, cost = np.zeros((len(theta), size)), np.zeros(len(theta))
        by_task = self._members * alpha[:, None]
        moved[TASK_WEIGHTS] = np.einsum("cit,it->ci", components[:, self._tasks], kernel @ by_task)
        cost[TASK_WEIGHTS] = 2 * np.tensordot(components, self._task_sums(half * kernel))
        moved[INTERCEPT] = theta[INTERCEPT] * by_task.sum(axis=0)[self._tasks]
        cost[INTERCEPT] = 2 * theta[INTERCEPT] * np.trace(self._task_sums(half))
        moved[NOISE], cost[NOISE] = noise * alpha, noise @ diagonal
        pair_omega *= half
        for view, each in enumerate(grams):
            changes = [(FIRST_VIEW + view, weights[view], each)]
            if self._is_rbf[view]:
                rate = -weights[view] * gammas[view]
                changes.append((FIRST_VIEW + n_views + view, rate, each * self._bases[view]))
            for place, rate, change in changes:
                moved[place] = rate * np.einsum("it,it->i", omega[self._tasks], change @ by_task)
                cost[place] = 2 * rate * np.vdot(pair_omega, change)
        curvature = moved @ half @ moved.T

        if self._offset is not None:
            cavity = self._target - alpha / diagonal, np.maximum(1 / diagonal - noise, 0)
            self.cavity_variance = float(cavity[1].mean())
            self._move_sites(*probit_site(self._y, self._offset, *cavity))
        return Slopes(moved @ alpha, cost, curvature + curvature.T)

    def _move_sites(self, target: FloatArray, noise: FloatArray) -> None:
        """Go only part of the way: sites that all move at once overshoot together."""
        old, new = (1 - _SITE_STEP) / self._noise, _SITE_STEP / noise
        self._target, self._noise = (
            (old * self._target + new * target) / (old + new),
            1 / (old + new),
        )

    def _spread(self, between_tasks: FloatArray) -> FloatArray:
        return between_tasks.repeat(self._counts, axis=1).repeat(self._counts, axis=0)

    def _task_sums(self, between_examples: FloatArray) -> FloatArray:
        return np.add.reduceat(between_examples @ self._members, self._starts)


def _inverse_triangle(matrix: FloatArray) -> FloatArray:
    """One triangle of the inverse, and zeros in the other, written over `matrix`."""
    cholesky, failure = lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)
    if failure:
        raise np.linalg.LinAlgError("a block's covariance is not positive definite")
    return np.asarray(lapack.dpotri(cholesky, lower=True, overwrite_c=True)[0].T)
