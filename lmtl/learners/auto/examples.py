"""The training examples over their distinct rows, so that both input forms give one model."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from lmtl.arrays import AnyArray, FloatArray, IndexArray, Matrix, as_dense
from lmtl.groups import find_copies, joined, row_hashes
from lmtl.learners.design import Design
from lmtl.samples import Samples

#: A table of all rows by all tasks is the quicker form once examples fill this share of it.
_WIDE_SHARE = 0.2
_SHORTEST_RUN = 50


def folds_needed(fold_of: IndexArray, enough: int) -> int:
    """How many of the first folds hold this many examples together, or all if they do not."""
    return 1 + int(np.searchsorted(np.bincount(fold_of).cumsum()[:-1], enough))


@dataclass(frozen=True)
class Examples:
    """Example i is distinct row `rows[i]`, with label `y[i]`, for task `tasks[i]`.

    Tasks never decrease. Examples of different tasks that label the same copy of a row form one
    case. Cases of one subject, or that are copies, form one group, and whatever holds examples
    out holds out whole groups.
    """

    rows: IndexArray
    tasks: IndexArray
    y: FloatArray
    cases: IndexArray
    groups: IndexArray
    #: With a mean of 1.
    weights: FloatArray
    n_rows: int
    n_tasks: int

    @classmethod
    def gather(cls, samples: Samples) -> tuple[Matrix, Self]:
        """The distinct rows of X, and the examples over them."""
        order = np.argsort(samples.tasks, kind="stable")
        tasks, given_rows = samples.tasks[order], samples.rows[order]
        rows, distinct = pd.factorize(row_hashes(samples.X)[given_rows])
        copy = pd.Series(rows).groupby(tasks * len(distinct) + rows).cumcount().to_numpy()
        cases = pd.factorize(copy * len(distinct) + rows)[0]
        X = samples.X[given_rows[np.unique(rows, return_index=True)[1]]]
        y, first = samples.y[order], np.unique(cases, return_index=True)[1]
        copies = find_copies([X[rows[first]]], y[first]) if len(first) > len(distinct) else None
        groups = cases if copies is None else copies[cases]
        if samples.groups is not None:
            groups = joined(groups, samples.groups[given_rows])
        weights = samples.weights_or_ones[order]
        weights /= weights.mean()
        return X, cls(rows, tasks, y, cases, groups, weights, len(distinct), samples.n_tasks)

    def __len__(self) -> int:
        return len(self.y)

    def take(self, chosen: AnyArray) -> Self:
        """Those that a mask, or increasing positions, select."""
        names = "rows", "tasks", "y", "cases", "groups", "weights"
        return replace(self, **{name: getattr(self, name)[chosen] for name in names})

    def deal(self, n_hands: int, rng: np.random.Generator, *, by_label: bool = True) -> IndexArray:
        """Each example's hand, when groups are dealt out evenly by task and label."""
        first = np.unique(self.groups, return_index=True)[1]
        order = np.lexsort((rng.random(len(first)), self.y[first] * by_label, self.tasks[first]))
        return (np.argsort(order) % n_hands)[self.groups]

    def in_runs(self, rng: np.random.Generator, size: int = 0) -> IndexArray:
        """An order to sample in: a run from each task in turn, with about `size` in one round."""
        run = max(_SHORTEST_RUN, -(-size // len(np.unique(self.tasks))))
        # One order for all tasks: tasks that share their rows then meet on the same ones.
        order = np.lexsort((rng.permutation(self.cases.max() + 1)[self.cases], self.tasks))
        lap = (np.arange(len(self)) - self.task_starts[self.tasks]) // run
        turn = rng.permutation(self.n_tasks)[self.tasks]
        return order[np.lexsort((turn, lap))]

    @property
    def has_shared_rows(self) -> bool:
        """Whether the usual case is labelled by several tasks."""
        return len(self) >= 2 * (int(self.cases.max()) + 1) and self.is_wide

    @property
    def is_wide(self) -> bool:
        return len(self) >= _WIDE_SHARE * self.n_rows * self.n_tasks

    @cached_property
    def task_starts(self) -> IndexArray:
        """Task t has the examples from `task_starts[t]` to `task_starts[t + 1]`."""
        return np.searchsorted(self.tasks, np.arange(self.n_tasks + 1))

    def design(self, features: Matrix) -> Design:
        """`features` has a row for each distinct row of X."""
        return Design(features, self.task_starts, self.rows, is_wide=self.is_wide)

    def task_totals(self, values: FloatArray) -> FloatArray:
        return np.asarray(np.bincount(self.tasks, values, self.n_tasks), np.float64)

    def table(self, values: FloatArray) -> Matrix:
        """One value an example, summed into a sparse array of tasks by distinct rows."""
        return sparse.csr_array((values, self.rows, self.task_starts), (self.n_tasks, self.n_rows))

    def sums(self, values: FloatArray, features: Matrix) -> Matrix:
        """Each task's sum of value times row of `features`, and sparse if they are."""
        table = self.table(values)
        is_dense = self.is_wide and not sparse.issparse(features)
        return (as_dense(table) if is_dense else table) @ features
