"""The state of a tree of task regions, and the learners that have one."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from lmtl.arrays import IndexArray
from lmtl.learners.base import Grid
from lmtl.learners.lifelong.growth import make_room, widen
from lmtl.learners.lifelong.lifelong_learner import LifelongLearner
from lmtl.learners.restored import OwnsArrays, require, require_arrays, require_within
from lmtl.task_ids import TaskId

type Rule = Literal["exact", "thesis"]

NONE = -1

TASK_PENALTIES: Grid = {
    "exact": ("auto", 0.001, 0.01, 0.1, 1.0, np.inf),
    "thesis": (0.001, 0.01, 0.1, 1.0, 10.0, 100.0),
}


@dataclass
class Region:
    """A node of the tree. The root has id 1 and no parent."""

    id: int
    parent: int | None
    #: The tasks whose path ends here. Those without samples wait at the root.
    tasks: list[TaskId]


class TreeState(OwnsArrays):
    """The arrays that `_regions.pyx` describes. A region that holds no task is unused."""

    def __init__(self, n_features: int, *, has_quadratic: bool) -> None:
        width = n_features if has_quadratic else 0
        self.parent = np.zeros(0, np.intp)
        self.n_tasks = np.zeros(0, np.intp)
        self.n_samples = np.zeros(0)
        self.slope_sum = np.zeros((0, n_features))
        self.quadratic = np.zeros((0, width, width))
        self.linear = np.zeros((0, n_features))
        self.model = np.zeros((0, n_features))
        self.plane = np.zeros((0, n_features + 1))
        # The rest have a row for each task.
        self.region_of = np.zeros(0, np.intp)
        self.term = np.zeros((0, n_features))
        self.own = np.zeros((0, n_features))

    def make_room(self, n_tasks: int, n_regions: int) -> None:
        make_room(self, n_tasks, NONE, "region_of")
        make_room(self, n_tasks, 0, "term", "own")
        make_room(self, n_regions, NONE, "parent")
        sums = ("n_tasks", "n_samples", "slope_sum", "quadratic", "linear")
        make_room(self, n_regions, 0, *sums, "model", "plane")

    def add_features(self, n_features: int) -> None:
        self.plane = np.insert(self.plane, [-1] * n_features, 0, axis=1)  # the bias stays last
        widen(self, n_features, "slope_sum", "linear", "model", "term", "own")
        widen(self, n_features * bool(self.quadratic.shape[1]), "quadratic")

    def check(self, members: IndexArray, d: int) -> None:
        """Refuse a loaded tree that is not one for these tasks and `d` features."""
        n, m, width = len(self.region_of), len(self.parent), d * bool(self.quadratic.shape[1])
        require_arrays(self, np.intp, region_of=(n,), parent=(m,), n_tasks=(m,))
        require_arrays(self, term=(n, d), own=(n, d), n_samples=(m,), quadratic=(m, width, width))
        require_arrays(self, slope_sum=(m, d), linear=(m, d), model=(m, d), plane=(m, d + 1))
        require_within(np.append(self.parent, self.region_of), NONE, m, "regions")
        require(np.array_equal(np.flatnonzero(self.region_of != NONE), members), "regions' tasks")
        counts, regions = np.zeros(m, np.intp), self.region_of[members]
        while len(regions):
            counts += np.bincount(regions, minlength=m)
            require(counts <= self.n_tasks.clip(0, n), "regions' parents")  # this ends any circle
            regions = self.parent[regions]
            regions = regions[regions != NONE]
        require((counts == self.n_tasks) & (np.sign(self.n_samples) == (counts > 0)), "counts")


class MeanTreeState(TreeState):
    """Region p is row p, and divides into 2p and 2p + 1."""

    def __init__(self, n_features: int, n_partitions: int, *, has_quadratic: bool) -> None:
        super().__init__(n_features, has_quadratic=has_quadratic)
        #: Each task's steps on the planes of its path, under the thesis rule.
        self.steps = np.zeros((0, int(n_partitions).bit_length()))
        self.make_room(0, 2 * n_partitions + 2)
        self.parent[2:] = np.arange(2, len(self.parent)) // 2

    def make_room(self, n_tasks: int, n_regions: int = 0) -> None:
        super().make_room(n_tasks, n_regions)
        make_room(self, n_tasks, 0, "steps")

    def numbers(self) -> dict[int, int]:
        return {row: row for row in np.flatnonzero(self.n_tasks).tolist()}

    def check(self, members: IndexArray, d: int) -> None:
        super().check(members, d)
        m = len(self.parent)
        require(m % 2 == 0 and self.n_tasks[0] == 0 and self.parent[1] == NONE, "regions")
        require(self.parent[2:] == np.arange(2, m) // 2, "regions' parents")
        require_arrays(self, steps=(len(self.region_of), (m // 2 - 1).bit_length()))


class SplitTreeState(TreeState):
    def __init__(self, n_features: int, *, has_quadratic: bool) -> None:
        super().__init__(n_features, has_quadratic=has_quadratic)
        self.root = 0
        self.children = np.zeros((0, 2), np.intp)
        #: Each leaf's newest member, and each task's newer and older neighbour in its leaf.
        self.newest = np.zeros(0, np.intp)
        self.neighbours = np.zeros((0, 2), np.intp)

    def make_room(self, n_tasks: int, n_regions: int) -> None:
        super().make_room(n_tasks, n_regions)
        make_room(self, n_tasks, NONE, "neighbours")
        make_room(self, n_regions, NONE, "children", "newest")

    def numbers(self) -> dict[int, int]:
        rows = [self.root]
        for row in rows:
            rows += [child for child in self.children[row].tolist() if child != NONE]
        return {row: number for number, row in enumerate(rows, 1)}

    def check(self, members: IndexArray, d: int) -> None:
        super().check(members, d)
        n, m = len(self.region_of), len(self.parent)
        require_arrays(self, np.intp, children=(m, 2), newest=(m,), neighbours=(n, 2))
        require(0 <= self.root < m and self.parent[self.root] == NONE, "regions' parents")
        is_leaf = np.bincount(self.region_of[members], minlength=m) > 0
        is_inner = (self.n_tasks > 0) & ~is_leaf
        below = np.flatnonzero((self.n_tasks > 0) & (np.arange(m) != self.root))
        children = self.children[is_inner]
        require(np.array_equal(np.sort(children, axis=None), below), "regions' children")
        require(np.flatnonzero(is_inner) == self.parent[children].T, "regions' children")
        require(self.children[~is_inner] == NONE, "regions' children")
        require(self.newest[~is_leaf] == NONE, "leaves' tasks")
        for leaf in np.flatnonzero(is_leaf).tolist():
            newer, task = NONE, int(self.newest[leaf])
            for _ in range(self.n_tasks[leaf]):
                is_linked = 0 <= task < n and self.neighbours[task, 0] == newer
                require(is_linked and self.region_of[task] == leaf, "leaves' tasks")
                newer, task = task, int(self.neighbours[task, 1])
            require(task == NONE, "leaves' tasks")


class TreeLearner(LifelongLearner):
    """A lifelong learner that places each task in a region of a tree."""

    _tree_: MeanTreeState | SplitTreeState

    def _add_features(self, n_features: int) -> None:
        super()._add_features(n_features)
        self._tree_.add_features(n_features)

    def _check_sharing(self) -> None:
        self._tree_.check(self.summaries_.learned(), self.n_features_in_)

    @property
    def task_regions_(self) -> IndexArray:
        """The id of each task's region."""
        regions = np.ones(len(self.tasks_), np.intp)
        learned, numbers = self.summaries_.learned(), self._tree_.numbers()
        regions[learned] = [numbers[row] for row in self._tree_.region_of[learned].tolist()]
        return regions

    @property
    def tree_(self) -> list[Region]:
        """The regions in use, each after its parent."""
        placed = zip(self.tasks_, self.task_regions_.tolist(), strict=True)
        numbers = self._tree_.numbers()
        regions = {
            number: Region(number, numbers.get(int(self._tree_.parent[row])), [])
            for row, number in numbers.items()
        }
        for task, number in placed:
            regions[number].tasks.append(task)
        return list(regions.values())
