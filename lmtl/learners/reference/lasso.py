"""Feature selection with no sharing: the regression counterpart of ep-stlf."""

import warnings

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Lasso
from sklearn.utils.sparsefuncs import mean_variance_axis

from lmtl.arrays import FloatArray, Matrix
from lmtl.learners.linear_model import constant_scores
from lmtl.learners.reference.own_weights import OwnWeights
from lmtl.parameters import Positive, parameters
from lmtl.samples import Samples
from lmtl.scaling import Scale, Scaling
from lmtl.targets.wild import without_wild_labels

_ROUNDS = 6
_TOLERANCE = 1e-6
#: Of the target's spread. With no noise at all, there would be no penalty to select by.
_LEAST_NOISE = 1e-3
#: A column that varies by less than this share of its mean holds only rounding error.
_ROUNDING = 1e-13


@parameters
class AdaptiveLasso(OwnWeights):
    """A lasso for each task alone, whose penalty follows the task's noise and spares large weights.

    With n rows, p standardised columns and noise σ, let τ = σ √(2 log(p + 1) / n), the largest
    weight that noise would give. Each of six rounds solves the lasso with the penalty
    alpha · τ / (1 + |w| / τ) on each weight w of the round before, then estimates σ again.

    Parameters
    ----------
    alpha : float
        Greater values select fewer features. It has no unit.
    scale : "auto" or False
        Columns are standardised either way; "auto" also sets wild cells and labels aside.

    Examples
    --------
    Of 100 features, two matter:

    >>> X = np.random.default_rng(0).normal(size=(40, 100))
    >>> AdaptiveLasso().fit(X, 2 * X[:, 7] - X[:, 30]).coef_[0].nonzero()[0]
    array([ 7, 30])

    References
    ----------
    Candès, Wakin and Boyd (2008). Enhancing sparsity by reweighted ℓ1 minimization.
    Sun and Zhang (2012). Scaled sparse linear regression. Biometrika 99, 879–898.
    """

    problems = ("regression",)
    grid = frozendict(alpha=(0.1, 0.25, 0.5, 1.0))

    alpha: Positive = 0.5
    scale: Scale = "auto"

    def _fit(self, samples: Samples) -> None:
        self.fence_ = Scaling.learn(samples.X, self.scale, centre=True).fence
        samples = without_wild_labels(samples) if self.scale else samples
        coef = self._blank_weights(samples)
        self.intercept_ = constant_scores(samples, regression=True)[:-1]
        for task, rows, y in samples.by_task():
            X = self._tamed(rows)
            mean, spread = _moments(X)
            if len(used := np.flatnonzero(spread > _ROUNDING * np.abs(mean))) and np.ptp(y):
                weights = self._solve(X[:, used], spread[used], (y - y.mean()) / y.std())
                coef[task, used] = y.std() * weights
                self.intercept_[task] -= y.std() * weights @ mean[used]
        self._keep(coef)

    def _solve(self, X: Matrix, spread: FloatArray, y: FloatArray) -> FloatArray:
        """For a standardised y. A column that is stretched is penalised that much less."""
        n_rows, n_features = X.shape
        solver = Lasso(tol=_TOLERANCE, warm_start=True)
        weights, noise = np.zeros(n_features), 1.0
        with (
            config_context(assume_finite=True, skip_parameter_validation=True),
            warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
        ):
            for _ in range(_ROUNDS):
                chance = noise * np.sqrt(2 * np.log(n_features + 1) / n_rows)
                stretch = 1 / spread + np.abs(weights) / chance
                solver.alpha, solver.coef_ = self.alpha * chance, weights / stretch
                weights = solver.fit(_stretched(X, stretch), y).coef_ * stretch
                freedom = max(n_rows - 1 - np.count_nonzero(weights), 1)
                residuals = y - X @ weights - solver.intercept_
                noise = np.clip(np.sqrt(residuals @ residuals / freedom), _LEAST_NOISE, 1)
        self.converged_ &= solver.n_iter_ < solver.max_iter
        return weights


def _moments(X: Matrix) -> tuple[FloatArray, FloatArray]:
    """Each column's mean and standard deviation."""
    mean, variance = mean_variance_axis(X, 0) if sparse.issparse(X) else (X.mean(0), X.var(0))
    return mean, np.sqrt(variance)


def _stretched(X: Matrix, factors: FloatArray) -> Matrix:
    if not sparse.issparse(X):
        return X * factors
    # scikit-learn takes 32-bit indices only, and this constructor picks them if they fit.
    return sparse.csr_matrix((X.data * factors[X.indices], X.indices, X.indptr), X.shape)
