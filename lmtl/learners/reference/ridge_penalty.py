"""What `independent` and `pooled` share: their parameters and scikit-learn's solvers."""

import warnings
from abc import abstractmethod
from dataclasses import replace
from typing import ClassVar

import numpy as np
from scipy import sparse
from scipy.linalg import LinAlgWarning
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge

from lmtl.arrays import FloatArray, Matrix
from lmtl.learners.base import Grid
from lmtl.learners.linear_model import LinearModel
from lmtl.learners.reduction import reduce_features
from lmtl.parameters import Positive, ProblemChoice, parameters
from lmtl.samples import Samples
from lmtl.scaling import Scale, Scaling

_MOST_ITERATIONS = 200
_LOGISTIC_TOLERANCE = 1e-6
_RIDGE_TOLERANCE = 1e-10
_FEW_FEATURES = 100  # up to here, factoring the Hessian beats conjugate gradients


@parameters
class RidgePenalised(LinearModel):
    """Logistic or squared loss, summed over examples, plus a multiple of the squared weights."""

    grid: ClassVar[Grid] = {"alpha": (0.01, 0.1, 1.0, 10.0, 100.0, 1000.0)}

    alpha: Positive = 1.0
    fit_intercept: bool = True
    scale: Scale = "auto"
    problem: ProblemChoice = "auto"

    @abstractmethod
    def _fit_scaled(self, samples: Samples, scaling: Scaling) -> None:
        """Learn from samples that `scaling` was applied to."""

    def _fit(self, samples: Samples) -> None:
        scaling = Scaling.learn(samples.X, self.scale, centre=self.fit_intercept)
        # The input was checked already. The solvers' warnings are about fallbacks that they take
        # by themselves, or about reaching the cap, which `converged_` reports.
        with (
            config_context(assume_finite=True, skip_parameter_validation=True),
            warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
            warnings.catch_warnings(action="ignore", category=LinAlgWarning),
        ):
            self._fit_scaled(replace(samples, X=scaling.apply(samples.X)), scaling)

    def _solve(self, X: Matrix, y: FloatArray) -> tuple[FloatArray, float]:
        """The weights and the intercept of one scikit-learn fit."""
        X, expand = reduce_features(X)
        if self.classes_ is None:
            model = Ridge(self.alpha, fit_intercept=self.fit_intercept, tol=_RIDGE_TOLERANCE).fit(
                X, y
            )
        else:
            model = self._logistic(X, y)
        return expand(model.coef_.reshape(1, -1))[0], float(np.ravel(model.intercept_)[0])

    def _logistic(self, X: Matrix, y: FloatArray) -> LogisticRegression:
        strength = self.alpha
        if y.min() == y.max():
            # scikit-learn refuses one class. Without an intercept, (−x, −y) has the same loss.
            X = sparse.vstack([X, -X]) if sparse.issparse(X) else np.vstack([X, -X])
            y, strength = np.concatenate([y, -y]), 2 * strength
        model = LogisticRegression(
            C=1 / strength,
            fit_intercept=self.fit_intercept,
            solver="newton-cholesky" if X.shape[1] <= _FEW_FEATURES else "newton-cg",
            tol=_LOGISTIC_TOLERANCE,
            max_iter=_MOST_ITERATIONS,
        ).fit(X, y)
        self.converged_ &= bool(model.n_iter_[0] < _MOST_ITERATIONS)
        return model
