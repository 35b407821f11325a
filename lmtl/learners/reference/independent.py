"""No sharing: the model that a multitask learner has to beat."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from lmtl.arrays import FloatArray, IndexArray, Matrix
from lmtl.learners.linear_model import constant_scores, has_both_classes
from lmtl.learners.reduction import reduce_features
from lmtl.learners.reference.ridge_penalty import RidgePenalised
from lmtl.parameters import parameters
from lmtl.samples import Samples, group_by


@parameters
class Independent(RidgePenalised):
    """scikit-learn's logistic or ridge regression, fitted to each task alone.

    A task with no examples, or with one class, gets the constant that `Trivial` gives it.

    Parameters
    ----------
    alpha : float
        The penalty's strength: `Ridge(alpha)` or `LogisticRegression(C=1 / alpha)`.
    fit_intercept : bool
    scale : "auto" or False
    problem : "auto", "classification" or "regression"

    Examples
    --------
    >>> X, Y = [[-1], [0], [1]], [[-3, 6], [0, 0], [3, -6]]
    >>> Independent(scale=False).fit(X, Y).coef_.round(3)
    array([[ 2.],
           [-4.]])
    """

    shares_between_tasks = False

    def _fit(self, samples: Samples) -> None:
        samples, columns, scaling = self._prepare(samples)
        self.coef_ = np.zeros((samples.n_tasks, self.n_features_in_))
        self.intercept_ = self._constants(samples)
        for task, *solution in self._task_paths(samples, [self.alpha]):
            coef, intercept = scaling.in_user_units(*solution)
            self.coef_[task, columns], self.intercept_[task] = coef[0], intercept[0]

    def _path_scores(
        self, samples: Samples, alphas: Sequence[float], X: Matrix, tasks: IndexArray | None
    ) -> FloatArray:
        constants = self._constants(samples)
        flat = np.tile(constants, (X.shape[0], 1)) if tasks is None else constants[tasks]
        scores = np.repeat(flat[..., None], len(alphas), axis=-1)
        rows_of = {} if tasks is None else {tasks[rows[0]]: rows for rows in group_by(tasks)}
        for task, coef, intercept in self._task_paths(samples, alphas):
            if tasks is None:
                scores[:, task] = X @ coef.T + intercept
            elif task in rows_of:
                scores[rows_of[task]] = X[rows_of[task]] @ coef.T + intercept
        return scores

    def _constants(self, samples: Samples) -> FloatArray:
        """The score that each task gets if it has no optimum."""
        if not self.fit_intercept:
            return np.zeros(samples.n_tasks)
        return constant_scores(samples, regression=self.classes_ is None)[:-1]

    def _task_paths(
        self, samples: Samples, alphas: Sequence[float]
    ) -> Iterator[tuple[int, FloatArray, FloatArray]]:
        """Each task that has an optimum, with its weights and its intercept for each alpha."""
        solver = self._solver()
        X, expand = reduce_features(samples.X) if samples.shared else (samples.X, np.asarray)
        has_optimum = has_both_classes(samples) | solver.regression | (not self.fit_intercept)
        for task, rows, y in replace(samples, X=X).by_task():
            if has_optimum[task]:
                reduced, expand_task = reduce_features(rows)
                path = solver.path(reduced, y, alphas)
                yield task, expand(expand_task(path[:, :-1])), path[:, -1]
        self.converged_ = solver.converged
