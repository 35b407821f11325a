"""GO-MTL: grouping and overlap in multitask learning."""

import math
from copy import copy

import numpy as np

from lmtl.arrays import FloatArray, IndexArray
from lmtl.learners.lifelong._summary import Tasks
from lmtl.learners.lifelong.alternation import LogisticAlternation, SquaredAlternation
from lmtl.learners.lifelong.basis import BasisLearner, BasisState
from lmtl.learners.lifelong.summaries import Summaries
from lmtl.learners.lifelong.summarising import summarise
from lmtl.learners.lifelong.summary_learner import TaskPenalty
from lmtl.parameters import Count, Positive, parameters
from lmtl.samples import Samples

_TOLERANCE = 1e-4


@parameters
class GOMTL(BasisLearner):
    """Each task is a sparse mixture of a few basis vectors, all learned at once.

    Parameters
    ----------
    n_basis : int
        The number of basis vectors; at most that of the tasks or the features is used.
    code_penalty : float
        The L1 penalty on the mixtures (μ).
    basis_penalty : float
        The ridge on the basis (λ).
    task_penalty : "auto" or float
        The ridge on an own part that each task gets once the basis is learned. Infinity, as in
        the paper, allows none; "auto" gives one to each task that the basis fits badly.
    max_iter : int
        The most alternations between the mixtures and the basis.
    alpha : float
        The ridge on the single-task models that start the search.

    `fit_intercept`, `scale`, `problem`, `loss` and `negative_target` are those of `STL`.

    Examples
    --------
    >>> X, y = [[1, 0], [0, 1], [-1, 0], [0, -1]], np.array([3, 6, -3, -6])
    >>> model = GOMTL(n_basis=1, task_penalty=np.inf, scale=False)
    >>> model.fit(X, np.column_stack([y, -2 * y])).coef_.round(1).tolist()
    [[3.0, 6.0], [-6.0, -12.0]]
    >>> from lmtl.data_loaders import load
    >>> data = load("grouped-stream", problem="classification")
    >>> model = GOMTL().fit(data.X[::8], data.y[::8], data.tasks[::8])
    >>> print((model.predict(data.X[1::2], data.tasks[1::2]) == data.y[1::2]).mean().round(4))
    0.7082

    References
    ----------
    Kumar and Daumé III (2012), "Learning Task Grouping and Overlap in Multi-Task Learning", ICML.
    """

    grid = frozendict(
        n_basis=(1, 2, 4, 10),
        basis_penalty=tuple(map(math.exp, (-12, -8, -4))),
        code_penalty=tuple(map(math.exp, (-8, -4))),
        task_penalty=("auto", math.inf),
        **BasisLearner.grid,
    )

    n_basis: Count = 2
    code_penalty: Positive = math.exp(-4)
    basis_penalty: Positive = math.exp(-8)
    task_penalty: TaskPenalty = "auto"
    max_iter: Count = 30

    def _fit(self, samples: Samples) -> None:
        self._check_size(samples)
        samples = self._learn_units(samples)
        self.summaries_: Summaries = self._blank_summaries(samples.n_tasks)
        self.converged_ &= summarise(samples, self.summaries_)
        self._share(samples)

    def _shared_entries(self, n_tasks: int) -> int:
        d = self.n_features_in_
        return n_tasks * d * d + 2 * (min(int(self.n_basis), n_tasks, d) * d) ** 2

    def _share(self, samples: Samples) -> None:
        summaries, tasks = self.summaries_, self.summaries_.learned()
        state = _leading_basis(summaries, self.n_basis)
        search = (
            SquaredAlternation(summaries, state, self.code_penalty, self.basis_penalty)
            if not self._is_logistic
            else LogisticAlternation(
                summaries, state, self.code_penalty, self.basis_penalty, samples
            )
        )
        objective = search.objective()
        self.n_iter_: int = 0
        is_done = False
        while not is_done and self.n_iter_ < self.max_iter:
            search.iterate()
            self.n_iter_ += 1
            earlier, objective = objective, search.objective()
            is_done = earlier - objective <= _TOLERANCE * earlier
        self.converged_ &= is_done and search.converged
        self.objective_: float = objective
        state.quadratic = np.zeros((0, 0))
        mixed = state.slopes(tasks)
        slopes = Tasks(summaries).with_own_parts(tasks, mixed, self.task_penalty)
        state.own[tasks] = slopes - mixed
        self._basis_ = state
        # A task without an own part keeps the intercept that the search found for it.
        gap = search.intercepts()[tasks] - summaries.intercepts(tasks, mixed)
        self.summaries_ = copy(summaries)
        self.summaries_.offset = summaries.offset.copy()
        self.summaries_.offset[tasks] += np.where(state.own[tasks].any(axis=1), 0, gap)

    def _slopes(self, tasks: IndexArray) -> FloatArray:
        return self._basis_.slopes(tasks)


def _leading_basis(summaries: Summaries, n_basis: int) -> BasisState:
    """The best approximation of that rank to the single-task slopes."""
    tasks, slopes = summaries.learned(), summaries.slopes
    vectors = np.linalg.svd(slopes[tasks], full_matrices=False)[2][:n_basis]
    state = BasisState(*vectors.shape)
    state.make_room(len(slopes))
    state.vectors[:], state.codes[:] = vectors, slopes @ vectors.T
    state.is_member[tasks], state.n_tasks = True, len(tasks)
    return state
