"""Kang, Grauman and Sha's groups of tasks that share features."""

from functools import partial

import numpy as np
import pandas as pd

from lmtl.arrays import BoolArray, FloatArray, IndexArray
from lmtl.errors import InputError
from lmtl.learners.batch._regroup import GroupSearch
from lmtl.learners.batch.objective import PenalisedLoss
from lmtl.learners.batch.penalised import PenalisedLearner
from lmtl.learners.batch.penalties import SMOOTHING, grouped_trace_norms
from lmtl.parameters import Positive, Seed, parameters
from lmtl.samples import Samples, group_by

_MOST_FITS = 5
_RANDOM_STARTS = 4
_MOST_OPERATIONS = 1e13


@parameters
class Kang(PenalisedLearner):
    """Sorts the tasks into groups, and penalises each group's squared trace norm.

    It alternates between fitting the weights and moving tasks between groups, for at most five
    fits.

    Parameters
    ----------
    penalty : float
        The penalty's strength, the paper's γ.
    n_groups : int or None
        None means 3, or the number of tasks if that is less.
    random_state : int or None
        Seeds the random starts of the search for groups.
    fit_intercept : bool
    scale : "auto" or False
    max_iter, tol : each fit's iteration cap and relative tolerance
    problem : "auto", "classification" or "regression"
    loss : "logistic", or "squared" to classify by regression on labels ±1

    Attributes
    ----------
    task_groups_ : array of int
        Each task's group, numbered by first member; −1 for a task that only has a constant.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(30, 2))
    >>> Y = X @ [[1, 0, -1, 0], [0, 1, 0, 2]]
    >>> Kang(n_groups=2).fit(X, Y).task_groups_
    array([0, 1, 0, 1])
    >>> from lmtl.data_loaders import load
    >>> data = load("grouped-stream", problem="classification")
    >>> model = Kang().fit(data.X[::8], data.y[::8], data.tasks[::8])
    >>> print((model.predict(data.X[1::2], data.tasks[1::2]) == data.y[1::2]).mean().round(4))
    0.6717

    References
    ----------
    Kang, Grauman and Sha (2011). Learning with whom to share in multi-task feature learning.
    International Conference on Machine Learning, 521–528.
    """

    grid = frozendict(penalty=(1e-5, 1e-4, 1e-3))

    penalty: Positive = 1e-4
    random_state: Seed = 0

    def _fit(self, samples: Samples) -> None:
        self.task_groups_ = np.full(samples.n_tasks, -1, np.intp)
        super()._fit(samples)

    def _solve(self, loss: PenalisedLoss, start: FloatArray, is_fitted: BoolArray) -> FloatArray:
        rng = np.random.default_rng(self.random_state)
        solution, groups = start, np.zeros(loss.shape[0], np.intp)
        for _ in range(_MOST_FITS):
            penalty = partial(grouped_trace_norms, groups=group_by(groups), strength=self.penalty)
            solution = self._minimise(loss, penalty, solution)
            self.task_groups_[is_fitted] = groups
            groups = regroup(loss.split(solution)[0], groups, self.n_groups_, rng)
            if (groups == self.task_groups_[is_fitted]).all():
                return solution
        self.converged_ = False
        return solution

    def _check_size(self, n_tasks: int, n_features: int) -> None:
        super()._check_size(n_tasks, n_features)
        # From each start, a task moves about twice, and is tried about ten times in each group.
        width = min(n_tasks, n_features)
        side = min(n_tasks / self.n_groups_, width)
        per_task = side * width * (8 * side + 40 * self.n_groups_)
        need = _MOST_FITS * (_RANDOM_STARTS + 1) * n_tasks * per_task
        if self.n_groups_ > 1 and need > _MOST_OPERATIONS:
            raise InputError(
                f"Kang would need about {need:.0e} operations to sort {n_tasks:,} tasks into "
                f"{self.n_groups_} groups; use fewer features, or the learner ccmtl"
            )


def regroup(
    W: FloatArray, groups: IndexArray, n_groups: int, rng: np.random.Generator
) -> IndexArray:
    """The best of the local optima reached from `groups` and from random starts."""
    if n_groups == 1:
        return groups
    n_tasks, n_features = W.shape
    if n_features > n_tasks:
        W = np.transpose(np.linalg.qr(W.T, mode="r"))  # shorter rows, the same inner products
    search = GroupSearch(np.ascontiguousarray(W), n_groups, SMOOTHING)
    starts = np.vstack([groups, rng.integers(n_groups, size=(_RANDOM_STARTS, n_tasks))])
    best = starts[np.argmin([search.descend(start) for start in starts])]
    return np.asarray(pd.factorize(best)[0], np.intp)
