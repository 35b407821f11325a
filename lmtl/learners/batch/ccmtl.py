"""Clustered multitask learning, in its convex relaxation."""

from functools import partial

from lmtl.arrays import BoolArray, FloatArray
from lmtl.learners.batch.objective import PenalisedLoss
from lmtl.learners.batch.penalised import PenalisedLearner
from lmtl.learners.batch.penalties import relaxed_clusters
from lmtl.parameters import Positive, parameters


@parameters
class CCMTL(PenalisedLearner):
    """Penalises the weights less along their `n_groups` main directions than along the rest.

    Parameters
    ----------
    penalty : float
        The ridge penalty that all weights pay, the paper's ρ₂.
    sharing : float
        What weights pay on top for leaving the main directions, in units of `penalty`: ρ₁ / ρ₂.
    n_groups : int or None
        None means 3, or the number of tasks if that is less.
    fit_intercept : bool
    scale : "auto" or False
    max_iter, tol : the solver's iteration cap and relative tolerance
    problem : "auto", "classification" or "regression"
    loss : "logistic", or "squared" to classify by regression on labels ±1

    Examples
    --------
    Two tasks with perpendicular weights, and one direction to share between them:

    >>> X, Y = [[1, 0], [0, 1]], [[6.0, 0.0], [0.0, 3.0]]
    >>> model = CCMTL(penalty=0.5, n_groups=1, fit_intercept=False, scale=False).fit(X, Y)
    >>> model.coef_.diagonal().round(2)
    array([3., 1.])
    >>> from lmtl.data_loaders import load
    >>> data = load("grouped-stream", problem="classification")
    >>> model = CCMTL(n_groups=5).fit(data.X[::8], data.y[::8], data.tasks[::8])
    >>> print((model.predict(data.X[1::2], data.tasks[1::2]) == data.y[1::2]).mean().round(4))
    0.6667

    References
    ----------
    Zhou, Chen and Ye (2011). Clustered multi-task learning via alternating structure
    optimization. Advances in Neural Information Processing Systems.
    """

    grid = frozendict(penalty=(1e-4, 1e-3, 1e-2), sharing=(1.0, 10.0))

    penalty: Positive = 1e-3
    sharing: Positive = 1.0

    def _solve(self, loss: PenalisedLoss, start: FloatArray, is_fitted: BoolArray) -> FloatArray:
        penalty = partial(
            relaxed_clusters, n_groups=self.n_groups_, strength=self.penalty, sharing=self.sharing
        )
        return self._minimise(loss, penalty, start)
