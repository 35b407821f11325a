"""TREE: a hierarchy of tasks as each task's prior."""

from typing import Annotated

from lmtl.arrays import FloatArray, IndexArray
from lmtl.learners.lifelong._mean_tree import MeanTree
from lmtl.learners.lifelong.regions import MeanTreeState, TreeLearner
from lmtl.parameters import CountOrZero, Positive, Range, parameters


@parameters
class Tree(TreeLearner):
    """Shrinks each task towards the mean of the other tasks in each region on its path.

    Parameters
    ----------
    n_partitions : int
        How many regions may divide in two; 7 gives three levels below the root.
    prior_precision : float
        The pull of the deepest region that holds another task.
    decay : float
        Each region above that pulls this many times less.

    The other parameters are those of `STL`.

    Examples
    --------
    >>> X, Y = [[-1], [0], [1]], [[-1, -4], [0, 0], [1, 4]]
    >>> Tree(alpha=2.0, prior_precision=2.0, scale=False).fit(X, Y).coef_
    array([[1.5 ],
           [2.25]])
    >>> from lmtl.data_loaders import load
    >>> data = load("grouped-stream", problem="classification")
    >>> model = Tree().fit(data.X[::8], data.y[::8], data.tasks[::8])
    >>> print((model.predict(data.X[1::2], data.tasks[1::2]) == data.y[1::2]).mean().round(4))
    0.706

    References
    ----------
    Mishra (2015), PhD thesis, University of Kansas, chapter 6.
    """

    grid = frozendict(
        TreeLearner.grid,
        prior_precision=(0.01, 0.1, 1.0, 10.0, 100.0),
        decay=(1.0, 2.0, 5.0, 20.0),
        n_partitions=(3, 7, 12),
    )

    n_partitions: CountOrZero = 7
    prior_precision: Positive = 1.0
    decay: Annotated[float, Range(1, ends="[)")] = 2.0

    def _shared_entries(self, n_tasks: int) -> int:
        return 10 * (self.n_partitions + 1) * (self.n_features_in_ + 1)

    def _start_sharing(self) -> None:
        self._tree_: MeanTreeState = MeanTreeState(
            self.n_features_in_, self.n_partitions, has_quadratic=False
        )

    def _engine(self) -> MeanTree:
        self._tree_.make_room(len(self.task_index_))
        return MeanTree(self.summaries_, self._tree_)

    def _slopes(self, tasks: IndexArray) -> FloatArray:
        return self._engine().shrunk_to_means(tasks, self.prior_precision, self.decay)

    def _shared_slopes(self) -> FloatArray:
        return self._tree_.slope_sum[1] / self._tree_.n_tasks[1]
