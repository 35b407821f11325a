"""No sharing: the model that a multitask learner has to beat."""

from dataclasses import replace

import numpy as np

from lmtl.learners.linear_model import constant_scores, has_both_classes
from lmtl.learners.reduction import reduce_features
from lmtl.learners.reference.ridge_penalty import RidgePenalised
from lmtl.parameters import parameters
from lmtl.samples import Samples
from lmtl.scaling import Scaling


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

    def _fit_scaled(self, samples: Samples, scaling: Scaling) -> None:
        regression = self.classes_ is None
        X, expand = reduce_features(samples.X) if samples.shared else (samples.X, np.asarray)
        coef = np.zeros((samples.n_tasks, X.shape[1]))
        intercept = np.zeros(samples.n_tasks)
        if self.fit_intercept:
            intercept = constant_scores(samples, regression=regression)[:-1]
        has_optimum = has_both_classes(samples) | regression | (not self.fit_intercept)
        for task, rows, y in replace(samples, X=X).by_task():
            if has_optimum[task]:
                coef[task], intercept[task] = self._solve(rows, y)
        self.coef_, self.intercept_ = scaling.in_user_units(expand(coef), intercept)
