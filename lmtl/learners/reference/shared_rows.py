"""The pooled model for tasks that share X, without a copy of X for each task."""

from functools import partial

import numpy as np
from scipy import sparse
from scipy.linalg import cho_factor, cho_solve

from lmtl.arrays import FloatArray, as_dense
from lmtl.learners.batch._loss import mean_losses
from lmtl.learners.lbfgs import is_refresh_due, minimise
from lmtl.samples import Samples

_MOST_ITERATIONS = 2000
_TOLERANCE = 1e-13
_MOST_FACTORED = 1500  # unknowns; beyond this, the Hessian's diagonal is the preconditioner


class SharedRowsProblem:
    """Σ loss(x·w + b_t) + ½ alpha ‖w‖² + ½ offset_penalty ‖b − mean(b)‖².

    The loss is logistic or ½ residual². With no `offset_penalty`, there are no intercepts b.
    """

    def __init__(
        self, samples: Samples, alpha: float, offset_penalty: float | None, *, regression: bool
    ) -> None:
        self._X = samples.X
        self._n_tasks = samples.n_tasks
        self._alpha = alpha
        self._offset_penalty = offset_penalty or 0.0
        self._n_intercepts = 0 if offset_penalty is None else samples.n_tasks
        self._regression = regression
        self._centre = float(samples.y.mean()) if regression and self._n_intercepts else 0.0
        self._y = samples.y - self._centre
        self._rows, self._tasks = samples.rows, samples.tasks
        self._curvatures = np.ones(len(samples.y))
        self._ends = np.array([0, len(samples.y)])
        self._weight = np.array([0.5 if regression else 1.0])
        if samples.weights is not None:  # each example is then a stretch of its own
            self._ends, self._weight = np.arange(len(samples.y) + 1), self._weight * samples.weights

    def solve(self, start: FloatArray) -> tuple[FloatArray, bool]:
        """The weights and then each task's intercept, as in `start`, and whether they converged."""
        n_features = self._X.shape[1]
        x = start[: n_features + self._n_intercepts].copy()
        if x.any():  # a cold start stays at the centre, however far that is from zero
            x[n_features:] -= self._centre
        x, _, converged = minimise(self, x, _MOST_ITERATIONS, _TOLERANCE)
        w, b = self._split(x)
        return np.append(w, b + self._centre), converged

    def evaluate(self, x: FloatArray) -> tuple[float, FloatArray]:
        w, b = self._split(x)
        slopes = (self._X @ w)[self._rows] + b[self._tasks]  # the scores, until the next line
        loss = mean_losses(
            slopes, self._curvatures, self._y, self._ends, self._weight, self._regression
        )
        offsets = b - b.mean()
        penalty = (self._alpha * w @ w + self._offset_penalty * offsets @ offsets) / 2
        by_row, by_task = self._totals(slopes)
        for_weights = by_row @ self._X + self._alpha * w
        gradient = np.append(for_weights, by_task + self._offset_penalty * offsets)
        return loss + penalty, gradient[: len(x)]

    def refresh(self, iteration: int) -> None:
        if not is_refresh_due(iteration):
            return
        X, (n_rows, n_features) = self._X, self._X.shape
        size = n_features + self._n_intercepts
        by_row, by_task = self._totals(self._curvatures)
        ridges = np.append(np.full(n_features, self._alpha), by_task + self._offset_penalty)[:size]
        weighted = sparse.diags_array(np.sqrt(by_row)) @ X
        if size > _MOST_FACTORED:
            ridges[:n_features] += (weighted * weighted).sum(axis=0)
            self._solve = partial(np.multiply, 1 / ridges)
            return
        hessian = np.zeros((size, size))
        hessian[:n_features, :n_features] = as_dense(weighted.T @ weighted)
        if self._n_intercepts:
            shape = (self._n_tasks, n_rows)
            curvatures = sparse.csr_array((self._curvatures, (self._tasks, self._rows)), shape)
            hessian[n_features:, :n_features] = as_dense(curvatures @ X)
        # The small share of the diagonal keeps rounding from making the matrix indefinite.
        hessian[np.diag_indices(size)] = (hessian.diagonal() + ridges) * (1 + 1e-10)
        self._solve = partial(cho_solve, cho_factor(hessian, lower=True), check_finite=False)

    def precondition(self, vector: FloatArray) -> FloatArray:
        return np.asarray(self._solve(vector))

    def _split(self, x: FloatArray) -> tuple[FloatArray, FloatArray]:
        w, b = np.split(x, [self._X.shape[1]])
        return w, b if self._n_intercepts else np.zeros(self._n_tasks)

    def _totals(self, values: FloatArray) -> tuple[FloatArray, FloatArray]:
        by_row = np.bincount(self._rows, values, self._X.shape[0])
        by_task = np.bincount(self._tasks, values, self._n_tasks)
        return np.asarray(by_row, np.float64), np.asarray(by_task, np.float64)
