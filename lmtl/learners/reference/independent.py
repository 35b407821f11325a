"""No sharing: the model that a multitask learner has to beat."""

from collections.abc import Iterator, Sequence

import numpy as np

from lmtl.arrays import FloatArray, IndexArray, Matrix
from lmtl.learners.linear_model import constant_scores, has_both_classes
from lmtl.learners.reference.own_weights import OwnWeights
from lmtl.learners.reference.ridge_penalty import RidgePenalised
from lmtl.learners.reference.task_paths import TaskPath, own_rows_paths, shared_rows_paths
from lmtl.samples import Samples, group_by
from lmtl.scaling import Scaling


class Independent(RidgePenalised, OwnWeights):
    """Logistic or ridge regression, as scikit-learn defines them, fitted to each task alone.

    A task with no examples, or with one class, gets the constant that `Trivial` gives it.

    Parameters
    ----------
    alpha : float
        The penalty's strength: `Ridge(alpha)` or `LogisticRegression(C=1 / alpha)`.
    fit_intercept : bool
    scale : "auto" or False
    problem : "auto", "classification", "multiclass", "regression" or "count"

    Examples
    --------
    >>> X, Y = [[-1], [0], [1]], [[-3, 6], [0, 0], [3, -6]]
    >>> Independent(scale=False).fit(X, Y).coef_.round(3)
    array([[ 2.],
           [-4.]])
    >>> from lmtl.data_loaders import load
    >>> data = load("grouped-stream", problem="classification")
    >>> model = Independent().fit(data.X[::8], data.y[::8], data.tasks[::8])
    >>> print((model.predict(data.X[1::2], data.tasks[1::2]) == data.y[1::2]).mean().round(4))
    0.6696
    """

    def _fit(self, samples: Samples) -> None:
        samples, columns, scaling, target_units = self._prepare(samples)
        shift, divisor = target_units.of(np.arange(samples.n_tasks))
        intercepts = self._constants(samples)
        weights = self._blank_weights(samples)
        features = np.arange(self.n_features_in_)[columns]
        for task, used, *solution in self._task_paths(samples, [self.alpha]):
            units = Scaling(scaling.shift[used], scaling.divisor[used], scaling.is_identity)
            coef, intercept = units.in_user_units(*solution)
            weights[task, features[used]], intercepts[task] = coef[0] * divisor[task], intercept[0]
        self.intercept_ = intercepts * divisor + shift
        self._keep(weights)

    def _path_scores(
        self, samples: Samples, alphas: Sequence[float], X: Matrix, tasks: IndexArray | None
    ) -> FloatArray:
        constants = self._constants(samples)
        flat = np.tile(constants, (X.shape[0], 1)) if tasks is None else constants[tasks]
        scores = np.repeat(flat[..., None], len(alphas), axis=-1)
        rows_of = {} if tasks is None else {tasks[rows[0]]: rows for rows in group_by(tasks)}
        for task, used, coef, intercept in self._task_paths(samples, alphas):
            if tasks is None:
                scores[:, task] = X[:, used] @ coef.T + intercept
            elif task in rows_of:
                scores[rows_of[task]] = X[rows_of[task]][:, used] @ coef.T + intercept
        return scores

    def _constants(self, samples: Samples) -> FloatArray:
        """The score that each task gets if it has no optimum."""
        if not self.fit_intercept:
            return np.zeros(samples.n_tasks)
        return constant_scores(samples, regression=self.classes_ is None)[:-1]

    def _task_paths(self, samples: Samples, alphas: Sequence[float]) -> Iterator[TaskPath]:
        """The path of each task that has an optimum."""
        solver = self._solver()
        if self.fit_intercept and not solver.regression:
            has_optimum = has_both_classes(samples)
        else:
            has_optimum = np.bincount(samples.tasks, minlength=samples.n_tasks) > 0
        solve = shared_rows_paths if samples.shared else own_rows_paths
        yield from solve(solver, samples, has_optimum, alphas)
        self.converged_ = solver.converged
