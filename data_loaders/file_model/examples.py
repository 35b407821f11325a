"""A file's rows as a model takes them, and the order in which it learns them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from lmtl.arrays import AnyArray, FloatArray, IndexArray, Matrix
from lmtl.data_loaders.user_files import FileLayout, FileRows
from lmtl.data_loaders.user_files.inputs import RawInputs
from lmtl.labels import problem_options
from lmtl.task_data import TaskData

_BY_ROW = ("inputs", "y", "tasks", "time", "groups", "weights")


@dataclass(frozen=True)
class Examples:
    inputs: RawInputs
    #: Each is None if the file gives none.
    y: FloatArray | None
    tasks: AnyArray | None
    time: AnyArray | None
    layout: FileLayout
    groups: AnyArray | None = None
    weights: FloatArray | None = None

    @classmethod
    def of(cls, rows: TaskData | FileRows, layout: FileLayout) -> Self:
        groups = rows.groups if isinstance(rows, TaskData) else None
        return cls(rows.inputs, rows.y, rows.tasks, rows.time, layout, groups, rows.weights)

    @cached_property
    def task_codes(self) -> IndexArray:
        """Each row's place among the layout's tasks; 0 if the tasks share their rows."""
        if self.tasks is None:
            return np.zeros(len(self.inputs), np.intp)
        return np.asarray(pd.Index(self.layout.task_names, dtype=object).get_indexer(self.tasks))

    def labels(self, rows: IndexArray) -> tuple[FloatArray, Any]:
        """The arguments of `fit` after X. With a wide y, the tasks name its columns."""
        assert self.y is not None
        return self.y[rows], [*self.layout.task_names] if self.tasks is None else self.tasks[rows]

    def fit_options(self, rows: IndexArray) -> dict[str, Any]:
        """The keywords of `fit` and `partial_fit`."""
        return problem_options(self.layout.problem, self.layout.classes) | self.row_options(rows)

    def row_options(self, rows: IndexArray) -> dict[str, Any]:
        """Those of them that hold a value for each row."""
        by_row = {"groups": self.groups, "sample_weight": self.weights}
        return {name: each[rows] for name, each in by_row.items() if each is not None}

    def by_task(self) -> Self:
        """Task by task, and each task's rows in time order."""
        rows = self.time_order()
        return self.take(rows[np.argsort(self.task_codes[rows], kind="stable")])

    def take(self, rows: IndexArray | slice) -> Self:
        by_row = {name: getattr(self, name) for name in _BY_ROW}
        return replace(self, **{name: a[rows] for name, a in by_row.items() if a is not None})

    def time_order(self, rows: IndexArray | None = None) -> IndexArray:
        """Earliest first, and otherwise as given, or as in the file."""
        rows = np.arange(len(self.inputs)) if rows is None else rows
        return rows if self.time is None else rows[np.argsort(self.time[rows], kind="stable")]

    def stream_order(self, X: Matrix) -> IndexArray:
        """Earliest first, and otherwise shuffled, in the same way however the file is sorted.

        The rows are sorted by their contents before the shuffle. The first feature leads the
        others, so that a change to one of those seldom moves a row.
        """
        assert self.y is not None
        y = np.nan_to_num(self.y.reshape(len(self.y), -1), nan=np.pi)
        keys = [_mixed(X), X @ np.eye(1, X.shape[1])[0], _mixed(y), self.task_codes]
        rows = self.time_order(np.lexsort(keys))
        return self.time_order(np.random.default_rng(0).permutation(rows))


def _mixed(X: Matrix) -> FloatArray:
    """One number a row, which differs if the rows do."""
    return np.asarray(X @ np.random.default_rng(0).uniform(1, 2, X.shape[1]))
