"""Lifelong learning by supervised partitioning of the task space."""

from typing import ClassVar

from lmtl.arrays import FloatArray, IndexArray
from lmtl.learners.base import Grid
from lmtl.learners.lifelong._split_tree import SplitTree
from lmtl.learners.lifelong.regions import TASK_PENALTIES, Rule, SplitTreeState, TreeLearner
from lmtl.learners.lifelong.summary_learner import TaskPenalty
from lmtl.parameters import CountOrZero, NonNegative, Positive, parameters


@parameters
class SupervisedPartition(TreeLearner):
    """A task's weights are the model of its leaf, plus a sparse part.

    Each inner region learns to send a task to the side whose leaves fit it best. A leaf splits
    when a task's loss under its model stands out from its members'.

    Parameters
    ----------
    rule : "exact" or "thesis"
        "exact" minimises the thesis' objective; "thesis" follows its printed updates.
    max_depth : int
        The most levels below the root.
    split_threshold : float
        A leaf splits when half the squared z-score of the task's loss exceeds this.
    task_penalty : "auto" or float
        The L1 penalty on a task's own part. "auto" follows the task's noise and size under the
        exact rule, and is 0.01 under the thesis rule.
    region_penalty : float
        The L1 penalty on a leaf's model, for each of its tasks.
    leaf_damping, leaf_sparsity : float
        γ and ρ of the dual averaging that fits a leaf under the thesis rule.

    The other parameters are those of `STL`.

    Examples
    --------
    >>> X, Y = [[-1], [0], [1]], [[-2, -3, 2], [0, 0, 0], [2, 3, -2]]
    >>> model = SupervisedPartition(scale=False).fit(X, Y, ["a", "b", "c"])
    >>> [region.tasks for region in model.tree_]
    [[], ['a', 'b'], ['c']]
    >>> from lmtl.data_loaders import load
    >>> data = load("grouped-stream", problem="classification")
    >>> model = SupervisedPartition().fit(data.X[::8], data.y[::8], data.tasks[::8])
    >>> print((model.predict(data.X[1::2], data.tasks[1::2]) == data.y[1::2]).mean().round(4))
    0.7271

    References
    ----------
    Mishra (2015), PhD thesis, University of Kansas, chapter 7, whose tables call it "Current".
    """

    grid = frozendict(
        TreeLearner.grid,
        task_penalty=TASK_PENALTIES["exact"],
        max_depth=(0, 1, 3, 5),
        split_threshold=(0.05, 0.2, 2.0, 8.0),
        region_penalty=(1e-4, 1e-3, 1e-2),
    )
    _is_supervised: ClassVar[bool] = True

    rule: Rule = "exact"
    max_depth: CountOrZero = 3
    split_threshold: NonNegative = 0.2
    task_penalty: TaskPenalty = "auto"
    region_penalty: NonNegative = 1e-4
    leaf_damping: Positive = 10.0
    leaf_sparsity: NonNegative = 0.0

    def tuning_grid(self, n_tasks: int) -> Grid:
        if self.rule == "exact":
            return self.grid
        # The damping comes first: while it is too small, no other choice means anything.
        return {
            "leaf_damping": (0.01, 0.1, 1.0, 10.0, 100.0),
            **self.grid,
            "task_penalty": TASK_PENALTIES["thesis"],
            "leaf_sparsity": (0.0, 0.01, 0.1, 1.0),
        }

    def _most_regions(self, n_tasks: int) -> int:
        return 2 * min(n_tasks, 1 << min(int(self.max_depth), n_tasks.bit_length())) - 1

    def _shared_entries(self, n_tasks: int) -> int:
        return self._most_regions(n_tasks) * self.n_features_in_**2 * (self.rule == "exact")

    def _start_sharing(self) -> None:
        self._tree_: SplitTreeState = SplitTreeState(
            self.n_features_in_, has_quadratic=self.rule == "exact"
        )

    def _engine(self) -> SplitTree:
        n_tasks = len(self.task_index_)
        self._tree_.make_room(n_tasks, self._most_regions(n_tasks))
        return SplitTree(self.summaries_, self._tree_, self, self._is_supervised)

    def _slopes(self, tasks: IndexArray) -> FloatArray:
        return self._engine().slopes(tasks)

    def _shared_slopes(self) -> FloatArray:
        tree = self._tree_  # inner regions have no model
        return tree.n_tasks @ tree.model / tree.n_tasks[tree.root]
