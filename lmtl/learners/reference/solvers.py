"""scikit-learn's ridge and logistic regression, for a falling series of penalties."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.linalg import LinAlgWarning
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge

from lmtl.arrays import FloatArray, Matrix

_MOST_ITERATIONS = 200
_LOGISTIC_TOLERANCE = 1e-6
_RIDGE_TOLERANCE = 1e-10
_FEW_FEATURES = 100  # up to here, factoring the Hessian beats conjugate gradients


@dataclass
class Solver:
    """A solution is a vector of the weights and then the intercept."""

    regression: bool
    fit_intercept: bool
    converged: bool = True

    def path(self, X: Matrix, y: FloatArray, alphas: Sequence[float]) -> FloatArray:
        """One solution for each alpha."""
        if self.regression:
            return self._ridge(X, y, alphas)
        solutions: list[FloatArray] = []
        for alpha in alphas:
            solutions.append(self.solve(X, y, alpha, next_start(solutions, X.shape[1] + 1)))
        return np.array(solutions)

    def solve(self, X: Matrix, y: FloatArray, alpha: float, start: FloatArray) -> FloatArray:
        if self.regression:
            return np.asarray(self._ridge(X, y, [alpha])[0])
        if y.min() == y.max():
            # scikit-learn refuses one class. Without an intercept, (−x, −y) has the same loss.
            X = sparse.vstack([X, -X]) if sparse.issparse(X) else np.vstack([X, -X])
            y, alpha = np.concatenate([y, -y]), 2 * alpha
        model = LogisticRegression(
            C=1 / alpha,
            fit_intercept=self.fit_intercept,
            solver="newton-cholesky" if X.shape[1] <= _FEW_FEATURES else "newton-cg",
            tol=_LOGISTIC_TOLERANCE,
            max_iter=_MOST_ITERATIONS,
            warm_start=True,
        )
        model.coef_, model.intercept_ = start[None, :-1].copy(), start[-1:].copy()
        with _unchecked():
            model.fit(X, (y > 0).astype(np.int8))  # integer labels are quicker to check
        self.converged &= bool(model.n_iter_[0] < _MOST_ITERATIONS)
        return np.append(model.coef_, model.intercept_)

    def _ridge(self, X: Matrix, y: FloatArray, alphas: Sequence[float]) -> FloatArray:
        """With a copy of y for each alpha, scikit-learn multiplies X by itself only once."""
        model = Ridge(np.array(alphas), fit_intercept=self.fit_intercept, tol=_RIDGE_TOLERANCE)
        with _unchecked():
            model.fit(X, np.tile(y[:, None], len(alphas)))
        intercepts = np.broadcast_to(model.intercept_, len(alphas))
        return np.column_stack([model.coef_.reshape(len(alphas), -1), intercepts])


def next_start(solutions: Sequence[FloatArray], size: int) -> FloatArray:
    """A guess at the next solution: weights grow about linearly in log(1 / alpha)."""
    if len(solutions) < 2:
        return solutions[0] if solutions else np.zeros(size)
    return 2 * solutions[-1] - solutions[-2]


@contextmanager
def _unchecked() -> Iterator[None]:
    # The input was checked already. The solvers' warnings are about fallbacks that they take
    # by themselves, or about reaching the cap, which `converged` reports.
    with (
        config_context(assume_finite=True, skip_parameter_validation=True),
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
        warnings.catch_warnings(action="ignore", category=LinAlgWarning),
    ):
        yield
