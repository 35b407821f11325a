"""Checked training data, in the one form that every learner receives."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise, repeat

import numpy as np
from scipy import sparse

from lmtl.arrays import AnyArray, BoolArray, FloatArray, IndexArray, Matrix
from lmtl.groups import codes_of_subjects
from lmtl.learners.restored import require_arrays, require_within


@dataclass(frozen=True)
class Samples:
    """Example i is row `rows[i]` of X, with label `y[i]`, for the task with code `tasks[i]`.

    Labels are −1 and +1, the codes 0, 1, ... of many classes, or a regression target. Every row
    of X has a label and no label is missing, but a task may have no example. When tasks share X
    (`shared`), X is kept once and the examples run row by row; otherwise example i is row i.
    `n_tasks` counts all tasks known so far, those of earlier calls included.
    """

    X: Matrix
    y: FloatArray
    rows: IndexArray
    tasks: IndexArray
    n_tasks: int
    shared: bool
    #: A code for each row of X. A learner that holds rows out keeps those of one code together.
    groups: IndexArray | None = None
    #: How many times each example counts, always above 0. None if each counts once.
    weights: FloatArray | None = None
    #: A key for each row's group, by which a later call's rows join it. 0 is no group.
    subjects: AnyArray | None = None

    def _check_state(self) -> None:
        n = len(self.y)
        require_arrays(self, y=(n,))
        require_arrays(self, np.intp, rows=(n,), tasks=(n,))
        require_within(self.rows, 0, self.X.shape[0], "rows")
        require_within(self.tasks, 0, self.n_tasks, "tasks")
        if self.weights is not None:
            require_arrays(self, weights=(n,))

    @property
    def weights_or_ones(self) -> FloatArray:
        return np.ones(len(self.y)) if self.weights is None else self.weights

    @property
    def row_weights(self) -> FloatArray | None:
        """For each row of X, the mean weight of its examples."""
        if self.weights is None or not self.shared:
            return self.weights
        return np.bincount(self.rows, self.weights) / np.bincount(self.rows)

    @cached_property
    def only_task(self) -> int | None:
        """The task that has all the examples, if one does. A stream's calls are often so."""
        tasks = self.tasks
        return int(tasks[0]) if len(tasks) and (tasks == tasks[0]).all() else None

    def label_matrix(self, missing: float = 0.0) -> FloatArray:
        """The labels as rows of X by tasks."""
        labels = np.full((self.X.shape[0], self.n_tasks), missing)
        labels[self.rows, self.tasks] = self.y
        return labels

    def followed_by(self, later: Samples) -> Samples:
        """A copy of these examples and then those of a later call."""
        parts = [self.X, later.X]
        is_dense = not any(map(sparse.issparse, parts))
        weights = None
        if self.weights is not None or later.weights is not None:
            weights = np.append(self.weights_or_ones, later.weights_or_ones)
        subjects = None
        if self.subjects is not None or later.subjects is not None:
            subjects = np.append(self._subjects_or_zeros, later._subjects_or_zeros)
        return Samples(
            np.vstack(parts) if is_dense else sparse.vstack([*map(sparse.csr_array, parts)], "csr"),
            np.append(self.y, later.y),
            np.append(self.rows, later.rows + self.X.shape[0]),
            np.append(self.tasks, later.tasks),
            later.n_tasks,
            self.shared or later.shared,
            None if subjects is None else codes_of_subjects(subjects),
            weights,
            subjects,
        )

    @property
    def _subjects_or_zeros(self) -> AnyArray:
        return np.zeros(self.X.shape[0], np.uint64) if self.subjects is None else self.subjects

    def widened(self, n_columns: int) -> Samples:
        """With this many more columns of X, which are 0."""
        blank = sparse.csr_array((self.X.shape[0], n_columns))
        if sparse.issparse(self.X):
            return replace(self, X=sparse.hstack([self.X, blank], "csr"))
        return replace(self, X=np.hstack([self.X, blank.toarray()]))

    def recoded(self, places: IndexArray) -> Samples:
        """With the class of code k now `places[k]`."""
        return replace(self, y=1.0 * places[self.y.astype(np.intp)])

    def take(self, is_kept: BoolArray) -> Samples:
        """Some of the examples, without the rows of X that are left with no label."""
        if is_kept.all():
            return self
        kept_rows, rows = np.unique(self.rows[is_kept], return_inverse=True)
        X, y, tasks = self.X[kept_rows], self.y[is_kept], self.tasks[is_kept]
        groups = None if self.groups is None else self.groups[kept_rows]
        weights = None if self.weights is None else self.weights[is_kept]
        subjects = None if self.subjects is None else self.subjects[kept_rows]
        return Samples(X, y, rows, tasks, self.n_tasks, self.shared, groups, weights, subjects)

    def by_task(self) -> Iterator[tuple[int, Matrix, FloatArray]]:
        """The code, rows and labels of each task that has examples, in order of code."""
        if (task := self.only_task) is not None:
            yield task, self.X, self.y
            return
        for examples in group_by(self.tasks):
            rows = self.rows[examples]
            X = self.X if len(rows) == self.X.shape[0] else self.X[rows]
            yield int(self.tasks[examples[0]]), X, self.y[examples]

    def groups_by_task(self) -> Iterator[IndexArray]:
        """The groups of the rows that `by_task` gives."""
        assert self.groups is not None
        yield from (self.groups[self.rows[examples]] for examples in group_by(self.tasks))

    def weights_by_task(self) -> Iterator[FloatArray | None]:
        """The weights of the examples that `by_task` gives."""
        if self.weights is None:
            return repeat(None)
        return (self.weights[examples] for examples in group_by(self.tasks))


def group_by(codes: IndexArray) -> list[IndexArray]:
    """The positions of each code that occurs, in order of code and then of position."""
    if not len(codes):
        return []
    shifted = codes - codes.min()
    # NumPy sorts integers of up to 16 bits in linear time.
    keys = shifted.astype(np.min_scalar_type(shifted.max()))
    order = np.argsort(keys, kind="stable")
    starts = np.flatnonzero(np.diff(keys[order])) + 1
    return [order[start:end] for start, end in pairwise([0, *starts.tolist(), len(order)])]


def distinct(codes: IndexArray) -> tuple[IndexArray, IndexArray]:
    """The codes that occur, and each entry's position among them: `np.unique` without a sort."""
    low = codes.min()
    shifted = codes - low
    if not shifted.any():
        return codes[:1].copy(), shifted
    occurs = np.bincount(shifted) > 0
    return np.flatnonzero(occurs) + low, (np.cumsum(occurs) - 1)[shifted]
