"""Full sharing: one weight vector for all tasks."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from lmtl.arrays import FloatArray, IndexArray, Matrix
from lmtl.learners.linear_model import constant_scores
from lmtl.learners.reference.lone_columns import reduce_with_lone_columns
from lmtl.learners.reference.ridge_penalty import RidgePenalised
from lmtl.learners.reference.shared_rows import SharedRowsProblem
from lmtl.learners.reference.solvers import next_start
from lmtl.samples import Samples
from lmtl.task_ids import UNSEEN

#: The penalty on a task's offset from the common intercept, whatever `alpha` is. It is worth
#: a fraction of one example: enough to keep one-class tasks finite.
OFFSET_PENALTY = 0.01

_FEW_TASKS = 100  # up to here, dense indicator columns beat making dense features sparse


class Pooled(RidgePenalised):
    """Logistic or ridge regression on all examples, with an intercept a task.

    Empty and unseen tasks get the common intercept. The parameters are those of `Independent`.

    Examples
    --------
    >>> X, Y = [[-1], [0], [1]], [[-2, 7], [0, 10], [2, 13]]
    >>> model = Pooled(scale=False).fit(X, Y)
    >>> model.coef_[0].round(2), model.intercept_.round(1)
    (array([2.]), array([ 0., 10.]))
    >>> from lmtl.data_loaders import load
    >>> data = load("grouped-stream", problem="classification")
    >>> model = Pooled().fit(data.X[::8], data.y[::8], data.tasks[::8])
    >>> print((model.predict(data.X[1::2], data.tasks[1::2]) == data.y[1::2]).mean().round(4))
    0.5859
    """

    scores_unseen_tasks = True

    def _fit(self, samples: Samples) -> None:
        samples, columns, scaling, units = self._prepare(samples)
        weights, intercepts = self._path(samples, [self.alpha])
        coef, intercept = scaling.in_user_units(weights, intercepts[0])
        self.shared_coef_ = np.zeros(self.n_features_in_)
        self.shared_coef_[columns] = coef[0] * units.unit
        shift, divisor = units.of(np.append(np.arange(samples.n_tasks), UNSEEN))
        intercept = intercept * divisor + shift
        self.intercept_ = intercept[:-1]
        self.shared_intercept_ = float(intercept[-1])
        self.task_units_ = divisor[:-1] / units.unit

    @property
    def coef_(self) -> FloatArray:  # type: ignore[override]
        """`shared_coef_` in each task's unit, and a read-only view of it if they have one unit."""
        if (self.task_units_ != 1).any():
            return np.outer(self.task_units_, self.shared_coef_)
        return np.broadcast_to(self.shared_coef_, (len(self.intercept_), self.n_features_in_))

    def _path_scores(
        self, samples: Samples, alphas: Sequence[float], X: Matrix, tasks: IndexArray | None
    ) -> FloatArray:
        weights, intercepts = self._path(samples, alphas)
        scores: FloatArray = X @ weights.T
        if tasks is None:
            return scores[:, None] + intercepts.T[:-1]
        return scores + intercepts.T[tasks]

    def _path(self, samples: Samples, alphas: Sequence[float]) -> tuple[FloatArray, FloatArray]:
        """For each alpha, the weights, and each task's intercept followed by the common one."""
        if self.fit_intercept and np.ptp(samples.y) == 0:
            constant = constant_scores(samples, regression=self.classes_ is None)[-1]
            intercepts = np.full((len(alphas), samples.n_tasks + 1), constant)
            return np.zeros((len(alphas), samples.X.shape[1])), intercepts
        X, expand = reduce_with_lone_columns(samples.X)
        solve = self._shared_rows_path if samples.shared else self._own_rows_path
        weights, intercepts = np.hsplit(solve(replace(samples, X=X), alphas), [X.shape[1]])
        return expand(weights), intercepts

    def _shared_rows_path(self, samples: Samples, alphas: Sequence[float]) -> FloatArray:
        offset_penalty = OFFSET_PENALTY if self.fit_intercept else None
        size = samples.X.shape[1] + samples.n_tasks
        solutions: list[FloatArray] = []
        for alpha in alphas:
            problem = SharedRowsProblem(
                samples, alpha, offset_penalty, regression=self.classes_ is None
            )
            solution, self.converged_ = problem.solve(next_start(solutions, size))
            solutions.append(solution)
        path = np.array(solutions)
        return np.column_stack([path, path[:, -samples.n_tasks :].mean(axis=1)])

    def _own_rows_path(self, samples: Samples, alphas: Sequence[float]) -> FloatArray:
        solver, n_features = self._solver(), samples.X.shape[1]
        offsets = slice(n_features, -1)
        solutions: list[FloatArray] = []
        if self.fit_intercept:
            for alpha in alphas:
                # The solver penalises all columns alike, so the indicators' size sets theirs.
                size = math.sqrt(alpha / OFFSET_PENALTY)
                units = np.ones(n_features + samples.n_tasks + 1)
                units[offsets] = size
                start = next_start(solutions, len(units)) / units
                X = _with_indicators(samples, size)
                solutions.append(solver.solve(X, samples.y, alpha, start, samples.weights) * units)
            path = np.array(solutions)
            path[:, offsets] += path[:, -1:]
        else:
            path = solver.path(samples.X, samples.y, alphas, samples.weights)
            path = np.pad(path, ((0, 0), (0, samples.n_tasks)))
        self.converged_ = solver.converged
        return path

    def _scores(self, X: Matrix, tasks: IndexArray | None) -> FloatArray:
        scores: FloatArray = X @ self.shared_coef_
        if tasks is None:
            return np.outer(scores, self.task_units_) + self.intercept_
        scores *= np.append(self.task_units_, 1)[tasks]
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
