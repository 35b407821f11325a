"""What the learners that group tasks share: the warm-up, the first groups and the findings."""

from abc import ABC, abstractmethod

import numpy as np

from lmtl.arrays import AnyArray, FloatArray, IndexArray
from lmtl.errors import InputError
from lmtl.learners.base import Grid
from lmtl.learners.ep._k_means import k_means
from lmtl.learners.ep.selection import SelectingLearner, Switches
from lmtl.parameters import Count, parameters

_DEFAULT_GROUPS = 3
_GROUPING_SWEEP = 5
_K_MEANS_STARTS = 10


@parameters
class GroupingLearner(SelectingLearner):
    """An EP learner that finds groups of tasks which use the same features.

    Parameters
    ----------
    n_groups : at most the number of tasks; None is 3, or fewer if there are fewer tasks

    Attributes
    ----------
    task_groups_ : each task's most probable group; a group may be empty
    group_memberships_ : the probability of each group, as tasks by groups
    group_inclusion_probabilities_ : that each group uses each feature, as groups by features
    """

    n_groups: Count | None = None

    grid = frozendict(SelectingLearner.grid, n_groups=tuple(range(2, 9)))

    def tuning_grid(self, n_tasks: int) -> Grid:
        counts = tuple(count for count in self.grid["n_groups"] if count <= n_tasks)
        return {**self.grid, "n_groups": counts or (1,)}


class GroupedSwitches(Switches, ABC):
    """Tasks select alone for four sweeps. K-means on their selections then starts the groups."""

    memberships: FloatArray

    def __init__(self, learner: GroupingLearner, n_tasks: int, rng: np.random.Generator) -> None:
        super().__init__(learner)
        self.n_groups = learner.n_groups or min(_DEFAULT_GROUPS, n_tasks)
        if self.n_groups > n_tasks:
            raise InputError(
                f"n_groups must be at most the number of tasks, {n_tasks}, not {self.n_groups}"
            )
        self.n_arrays = 4 + self.n_groups
        self.grouping_sweep = min(_GROUPING_SWEEP, learner.max_sweeps)
        self.rng = rng

    @abstractmethod
    def start(self, evidence: FloatArray) -> None:
        """Set up from the one-hot `memberships` that k-means found."""

    @abstractmethod
    def regroup(self, evidence: FloatArray) -> FloatArray:
        """Update `memberships`, and return the inclusion probabilities."""

    @abstractmethod
    def group_inclusion(self) -> FloatArray:
        """The probability that each group uses each feature."""

    def inclusion(self, evidence: FloatArray, sweep: int) -> FloatArray:
        if sweep < self.grouping_sweep:
            return super().inclusion(evidence, sweep)
        if sweep == self.grouping_sweep:
            groups = cluster(super().inclusion(evidence, sweep), self.n_groups, self.rng)
            self.memberships = self.one_hot(groups)
            self.start(evidence)
        return self.regroup(evidence)

    def one_hot(self, groups: IndexArray) -> FloatArray:
        return (groups[:, None] == np.arange(self.n_groups)).astype(np.float64)

    def findings(self, n_tasks: int, columns: IndexArray) -> dict[str, AnyArray]:
        return super().findings(n_tasks, columns) | {
            "task_groups_": self.memberships.argmax(axis=1),
            "group_memberships_": self.memberships,
            "group_inclusion_probabilities_": self.group_inclusion().take(columns, axis=1),
        }


def cluster(points: FloatArray, n_groups: int, rng: np.random.Generator) -> IndexArray:
    """The best of ten runs of k-means, with the clusters numbered in order of appearance.

    scikit-learn's KMeans would take longer than all the rest of a small fit.
    """
    if points.shape[1] > 2 * len(points):
        # The same distances, in as many dimensions as there are points.
        centred = points - points.mean(axis=0)
        variances, directions = np.linalg.eigh(centred @ centred.T)
        points = np.ascontiguousarray(directions * np.sqrt(variances.clip(0)))
    runs = (k_means(points, draws) for draws in rng.random((_K_MEANS_STARTS, n_groups)))
    _, labels = min(runs, key=lambda run: run[0])
    _, first, codes = np.unique(labels, return_index=True, return_inverse=True)
    return first.argsort().argsort()[codes]
