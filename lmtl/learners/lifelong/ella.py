"""ELLA: the efficient lifelong learning algorithm."""

import math

import numpy as np

from lmtl.arrays import FloatArray, IndexArray
from lmtl.learners.lifelong._basis import Basis
from lmtl.learners.lifelong._summary import Tasks
from lmtl.learners.lifelong.basis import BasisLearner, BasisState
from lmtl.learners.lifelong.lifelong_learner import LifelongLearner
from lmtl.learners.lifelong.summary_learner import TaskPenalty
from lmtl.parameters import Count, NonNegative, Positive, parameters


@parameters
class ELLA(BasisLearner, LifelongLearner):
    """Each task is a sparse mixture of a few basis vectors, which are refitted after every task.

    Parameters
    ----------
    n_basis : int
        The number of basis vectors. The first tasks start one each.
    code_penalty : float
        The L1 penalty on a task's mixture (μ).
    basis_penalty : float
        The ridge on the basis (λ).
    task_penalty : "auto" or float
        The ridge on a task's own part (μ₂); infinity, as in the paper, allows none. "auto" learns
        the basis without own parts, and then gives one to each task that it fits badly.

    The other parameters are those of `STL`.

    Examples
    --------
    >>> X, y = [[1, 0], [0, 1], [-1, 0], [0, -1]], np.array([3, 6, -3, -6])
    >>> model = ELLA(n_basis=1, scale=False).fit(X, np.column_stack([y, -2 * y]))
    >>> model.basis_.round(2), model.codes_.round(2).tolist()
    (array([[2., 4.]]), [[1.0], [-2.0]])
    >>> from lmtl.data_loaders import load
    >>> data = load("grouped-stream", problem="classification")
    >>> model = ELLA().fit(data.X[::8], data.y[::8], data.tasks[::8])
    >>> print((model.predict(data.X[1::2], data.tasks[1::2]) == data.y[1::2]).mean().round(4))
    0.717

    References
    ----------
    Ruvolo and Eaton (2013), "ELLA: An Efficient Lifelong Learning Algorithm", ICML.
    """

    grid = frozendict(
        LifelongLearner.grid,
        n_basis=(1, 2, 4, 6, 10),
        code_penalty=tuple(map(math.exp, (-12, -8, -4, 0))),
        basis_penalty=tuple(map(math.exp, (-12, -8, -4, 0))),
        task_penalty=("auto", *map(math.exp, (-8, -4, 0)), math.inf),
    )

    n_basis: Count = 2
    code_penalty: NonNegative = math.exp(-12)
    basis_penalty: Positive = math.exp(-12)
    task_penalty: TaskPenalty = "auto"

    def _shared_entries(self, n_tasks: int) -> int:
        return 2 * (int(self.n_basis) * self.n_features_in_) ** 2

    def _start_sharing(self) -> None:
        self._basis_: BasisState = BasisState(self.n_basis, self.n_features_in_)
        self._random_: np.random.Generator = np.random.default_rng(self.random_state)

    def _add_features(self, n_features: int) -> None:
        super()._add_features(n_features)
        self._basis_.add_features(n_features)

    def _engine(self) -> Basis:
        self._basis_.make_room(len(self.task_index_))
        return Basis(self.summaries_, self._basis_, self, self._random_)

    def _slopes(self, tasks: IndexArray) -> FloatArray:
        slopes = self._basis_.slopes(tasks)
        if self.task_penalty == "auto":
            return Tasks(self.summaries_).with_own_parts(tasks, slopes, "auto")
        return slopes
