"""Full sharing: one weight vector for all tasks."""

import math

import numpy as np
from scipy import sparse

from lmtl.arrays import FloatArray, IndexArray, Matrix
from lmtl.learners.linear_model import constant_scores
from lmtl.learners.reference.ridge_penalty import RidgePenalised
from lmtl.learners.reference.shared_rows import SharedRowsProblem
from lmtl.parameters import parameters
from lmtl.samples import Samples
from lmtl.scaling import Scaling

#: The penalty on a task's offset from the common intercept, whatever `alpha` is. It is worth
#: a fraction of one example: enough to keep one-class tasks finite.
OFFSET_PENALTY = 0.01

_FEW_TASKS = 100  # up to here, dense indicator columns beat making dense features sparse


@parameters
class Pooled(RidgePenalised):
    """scikit-learn's logistic or ridge regression on all examples, with an intercept a task.

    Empty and unseen tasks get the common intercept. The parameters are those of `Independent`.

    Examples
    --------
    >>> X, Y = [[-1], [0], [1]], [[-2, 7], [0, 10], [2, 13]]
    >>> model = Pooled(scale=False).fit(X, Y)
    >>> model.coef_[0].round(2), model.intercept_.round(1)
    (array([2.]), array([ 0., 10.]))
    """

    scores_unseen_tasks = True

    def _fit_scaled(self, samples: Samples, scaling: Scaling) -> None:
        weights, offsets, common = self._solve_pooled(samples)
        coef, intercept = scaling.in_user_units(weights[None, :], np.append(offsets, 0) + common)
        self.shared_coef_ = coef[0]
        self.intercept_ = intercept[:-1]
        self.shared_intercept_ = float(intercept[-1])

    @property
    def coef_(self) -> FloatArray:  # type: ignore[override]
        """`shared_coef_` for each task, as a read-only view."""
        return np.broadcast_to(self.shared_coef_, (len(self.intercept_), self.n_features_in_))

    def _solve_pooled(self, samples: Samples) -> tuple[FloatArray, FloatArray, float]:
        """The weights, each task's offset and the common intercept."""
        regression = self.classes_ is None
        no_offsets = np.zeros(samples.n_tasks)
        if self.fit_intercept and np.ptp(samples.y) == 0:
            constant = constant_scores(samples, regression=regression)[-1]
            return np.zeros(self.n_features_in_), no_offsets, constant
        if samples.shared:
            offset_penalty = OFFSET_PENALTY if self.fit_intercept else None
            problem = SharedRowsProblem(samples, self.alpha, offset_penalty, regression=regression)
            weights, intercepts, self.converged_ = problem.solve()
            return weights, intercepts - intercepts.mean(), intercepts.mean()
        if not self.fit_intercept:
            return self._solve(samples.X, samples.y)[0], no_offsets, 0.0
        # scikit-learn penalises all columns alike, so the indicators' size sets their penalty.
        size = math.sqrt(self.alpha / OFFSET_PENALTY)
        weights, common = self._solve(_with_indicators(samples, size), samples.y)
        weights, offsets = np.split(weights, [self.n_features_in_])
        return weights, offsets * size, common

    def _scores(self, X: Matrix, tasks: IndexArray | None) -> FloatArray:
        scores: FloatArray = X @ self.shared_coef_
        if tasks is None:
            return scores[:, None] + self.intercept_
        scores += np.append(self.intercept_, self.shared_intercept_)[tasks]
        return scores


def _with_indicators(samples: Samples, size: float) -> Matrix:
    n_rows = len(samples.y)
    indicators = sparse.csr_array(
        (np.full(n_rows, size), samples.tasks, np.arange(n_rows + 1)), (n_rows, samples.n_tasks)
    )
    if sparse.issparse(samples.X) or samples.n_tasks > _FEW_TASKS:
        return sparse.hstack([sparse.csr_array(samples.X), indicators], format="csr")
    return np.hstack([samples.X, indicators.toarray()])
