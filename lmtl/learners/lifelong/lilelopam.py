"""LiLeLopam: lifelong learning with local partition models."""

from lmtl.arrays import FloatArray, IndexArray
from lmtl.learners.base import Grid
from lmtl.learners.lifelong._mean_tree import PathSumTree
from lmtl.learners.lifelong.regions import TASK_PENALTIES, MeanTreeState, Rule, TreeLearner
from lmtl.learners.lifelong.summary_learner import TaskPenalty
from lmtl.parameters import CountOrZero, NonNegative, Positive, parameters


@parameters
class LiLeLopam(TreeLearner):
    """A task's weights are the sum of the models on its path through a tree, plus a sparse part.

    Parameters
    ----------
    rule : "exact" or "thesis"
        "exact" minimises the thesis' objective; "thesis" follows its printed updates.
    n_partitions : int
        How many regions may divide in two; 7 gives three levels below the root.
    task_penalty : "auto" or float
        The L1 penalty on a task's own part. "auto" follows the task's noise and size under the
        exact rule, and is 0.01 under the thesis rule.
    region_penalty : float
        The L1 penalty on each region's model, the root's aside.
    learning_rate : float
        The step on the dividing planes, under the thesis rule.

    The other parameters are those of `STL`.

    Examples
    --------
    >>> X, Y = [[-1], [0], [1]], [[-2, 2, -3], [0, 0, 0], [2, -2, 3]]
    >>> model = LiLeLopam(n_partitions=1, scale=False).fit(X, Y, ["a", "b", "c"])
    >>> [region.tasks for region in model.tree_]
    [[], ['a', 'c'], ['b']]
    >>> from lmtl.data_loaders import load
    >>> data = load("grouped-stream", problem="classification")
    >>> model = LiLeLopam().fit(data.X[::8], data.y[::8], data.tasks[::8])
    >>> print((model.predict(data.X[1::2], data.tasks[1::2]) == data.y[1::2]).mean().round(4))
    0.7147

    References
    ----------
    Mishra (2015), PhD thesis, University of Kansas, chapter 6.
    """

    grid = frozendict(
        TreeLearner.grid,
        task_penalty=TASK_PENALTIES["exact"],
        region_penalty=(0.001, 0.01, 0.1, 1.0, 10.0),
        n_partitions=(3, 7, 12),
    )

    rule: Rule = "exact"
    n_partitions: CountOrZero = 7
    task_penalty: TaskPenalty = "auto"
    region_penalty: NonNegative = 0.1
    learning_rate: Positive = 0.1

    def tuning_grid(self, n_tasks: int) -> Grid:
        steps = {"learning_rate": (0.01, 0.1, 1.0)} if self.rule == "thesis" else {}
        return {**self.grid, "task_penalty": TASK_PENALTIES[self.rule], **steps}

    def _shared_entries(self, n_tasks: int) -> int:
        d = self.n_features_in_
        return 2 * (self.n_partitions + 1) * (d + 1) * (5 + d * (self.rule == "exact"))

    def _start_sharing(self) -> None:
        self._tree_: MeanTreeState = MeanTreeState(
            self.n_features_in_, self.n_partitions, has_quadratic=self.rule == "exact"
        )

    def _engine(self) -> PathSumTree:
        self._tree_.make_room(len(self.task_index_))
        return PathSumTree(
            self.summaries_,
            self._tree_,
            self.rule,
            self.task_penalty,
            self.region_penalty,
            self.learning_rate,
        )

    def _slopes(self, tasks: IndexArray) -> FloatArray:
        return self._engine().slopes(tasks)

    def _shared_slopes(self) -> FloatArray:
        # Every task's base, averaged: the root's model alone may lean towards the early tasks.
        return self._tree_.n_tasks @ self._tree_.model / self._tree_.n_tasks[1]
