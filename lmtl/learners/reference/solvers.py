"""Ridge and logistic regression, for a falling series of penalties."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import LinAlgWarning
from sklearn import config_context
from sklearn.linear_model import Ridge

from lmtl.arrays import FloatArray, Matrix
from lmtl.learners.reference._logistic import Logistic

_RIDGE_TOLERANCE = 1e-10

#: How many times each row counts; None for once.
type Weights = FloatArray | None


@dataclass
class Solver:
    """A solution is a vector of the weights and then the intercept."""

    regression: bool
    fit_intercept: bool
    converged: bool = True

    def path(
        self, X: Matrix, y: FloatArray, alphas: Sequence[float], weights: Weights = None
    ) -> FloatArray:
        """One solution for each alpha."""
        if self.regression:
            # With a copy of y for each alpha, scikit-learn multiplies X by itself only once.
            return self._ridge(X, np.tile(y[:, None], len(alphas)), np.array(alphas), weights)
        solutions: list[FloatArray] = []
        for alpha in alphas:
            start = next_start(solutions, X.shape[1] + 1)
            solutions.append(self.solve(X, y, alpha, start, weights))
        return np.array(solutions)

    def paths(self, X: Matrix, Y: FloatArray, alphas: Sequence[float]) -> FloatArray:
        """The path of each column of Y."""
        if self.regression:
            return np.stack([self._ridge(X, Y, alpha) for alpha in alphas], axis=1)
        return np.array([self.path(X, y, alphas) for y in np.ascontiguousarray(Y.T)])

    def solve(
        self, X: Matrix, y: FloatArray, alpha: float, start: FloatArray, weights: Weights = None
    ) -> FloatArray:
        if self.regression:
            return np.asarray(self._ridge(X, y[:, None], alpha, weights)[0])
        solution = start.copy()
        self.converged &= Logistic(X, y, self.fit_intercept, weights).solve(alpha, solution)
        return solution

    def _ridge(
        self, X: Matrix, Y: FloatArray, alpha: float | FloatArray, weights: Weights = None
    ) -> FloatArray:
        """One solution for each column of Y."""
        model = Ridge(alpha, fit_intercept=self.fit_intercept, tol=_RIDGE_TOLERANCE)
        # The input was checked already, and a poorly conditioned Gram matrix costs accuracy only
        # along directions that the rows hardly have.
        with (
            config_context(assume_finite=True, skip_parameter_validation=True),
            warnings.catch_warnings(action="ignore", category=LinAlgWarning),
        ):
            model.fit(X, Y, weights)
        intercepts = np.broadcast_to(model.intercept_, Y.shape[1])
        return np.column_stack([model.coef_.reshape(Y.shape[1], -1), intercepts])


def next_start(solutions: Sequence[FloatArray], size: int) -> FloatArray:
    """A guess at the next solution: weights grow about linearly in log(1 / alpha)."""
    if len(solutions) < 2:
        return solutions[0] if solutions else np.zeros(size)
    return 2 * solutions[-1] - solutions[-2]
