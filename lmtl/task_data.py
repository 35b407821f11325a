"""A multitask dataset, as loaders return it and the harness splits it."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import Any, Protocol, Self

import numpy as np

from lmtl.arrays import AnyArray, BoolArray, FloatArray, IndexArray, Matrix, as_array
from lmtl.errors import InputError
from lmtl.labels import Problem, problem_options
from lmtl.task_ids import TaskId, TaskIndex


class Preprocessor(Protocol):
    """Turns raw inputs into features, from what it saw in `fit` alone."""

    def fit(self, inputs: Any) -> Self: ...

    def transform(self, inputs: Any) -> Matrix: ...


@dataclass(frozen=True, eq=False, repr=False)
class TaskData:
    """Rows, labels and tasks, in either form that a learner's `fit(X, y, tasks)` takes.

    Long form: `y` and `tasks` have one entry a row. Wide form, for tasks that share their rows:
    `y` is rows by tasks, NaN is no label, and `tasks` is None. Class labels are 0 and 1, or
    for the problem "multiclass", 0, 1, 2, ...
    """

    #: The feature matrix, or whatever `preprocessor` turns into one (counts, a DataFrame).
    inputs: Any
    y: FloatArray
    tasks: AnyArray | None = None
    _: KW_ONLY
    problem: Problem = "classification"
    #: The columns of a wide `y`, or the distinct `tasks`. Default: 0, 1, ... or sorted.
    task_names: tuple[TaskId, ...] = ()
    #: Unfitted. Each split fits a copy on its own training rows.
    preprocessor: Preprocessor | None = None
    #: Rows that the dataset itself reserves for testing.
    held_out: BoolArray | None = None
    #: Each row's subject, whose rows stay on one side of every split and fold.
    groups: AnyArray | None = None
    #: How many times each row counts, in learning and in scores.
    weights: FloatArray | None = None
    #: For "multiclass", what the labels 0, 1, 2, ... stand for. Default: themselves. A wide `y`
    #: of two classes has them if each row is of one class, and each class is a task.
    class_names: tuple[Any, ...] = ()
    #: A sortable value for each row, for chronological splits.
    time: AnyArray | None = None
    #: How many steps of `time` pass until a row's label is known. Training ends that long before
    #: a chronological split's first test row.
    horizon: int = 1
    #: Draws the dataset afresh from a seed; each split then has its own. Must pickle.
    redraw: Callable[[int], TaskData] | None = None
    #: What was planted, in the order of `task_names`: "coef", "groups" or "relations".
    truth: Mapping[str, AnyArray] = field(default_factory=dict)
    #: The SHA-256 of each file that was read.
    sources: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.tasks is not None:
            object.__setattr__(self, "tasks", as_array(self.tasks, "tasks"))
        elif np.ndim(self.y) != 2:
            raise InputError("TaskData needs tasks, or a y with one column for each task")
        if not self.task_names:
            index = TaskIndex()
            index.add(
                np.arange(np.shape(self.y)[1]) if self.tasks is None else self.tasks, sort=True
            )
            object.__setattr__(self, "task_names", tuple(index.ids))
        if self.problem == "multiclass" and not self.class_names:
            object.__setattr__(self, "class_names", tuple(range(int(np.nanmax(self.y)) + 1)))

    def __repr__(self) -> str:
        return f"<TaskData: {self.problem}, {self.n_rows} rows, {self.n_tasks} tasks>"

    @cached_property
    def X(self) -> Matrix:
        """The features. A preprocessor learns from all rows here but those `held_out`."""
        if self.preprocessor is None:
            return self.inputs
        everything = np.arange(self.n_rows)
        rows = everything if self.held_out is None else everything[~self.held_out]
        return self.fit_preprocessor(rows).transform(self.inputs)

    @cached_property
    def task_codes(self) -> IndexArray | None:
        """Each row's position in `task_names`; None in the wide form."""
        if self.tasks is None:
            return None
        return TaskIndex({name: code for code, name in enumerate(self.task_names)}).look_up(
            self.tasks
        )

    @property
    def n_rows(self) -> int:
        return len(self.y)

    @property
    def n_tasks(self) -> int:
        return len(self.task_names)

    @property
    def classes(self) -> tuple[int, ...] | None:
        """What to pass to `fit` as `classes`."""
        if self.problem == "multiclass":
            return tuple(range(len(self.class_names)))
        return (0, 1) if self.problem == "classification" else None

    @property
    def are_tasks_classes(self) -> bool:
        return self.problem == "classification" and bool(self.class_names)

    @property
    def fit_options(self) -> dict[str, Any]:
        """The keywords for `fit`: what y is, and the weights if there are any."""
        weighted = {} if self.weights is None else {"sample_weight": self.weights}
        return problem_options(self.problem, self.classes) | weighted

    def fit_preprocessor(self, rows: IndexArray) -> Preprocessor:
        assert self.preprocessor is not None
        return deepcopy(self.preprocessor).fit(self._inputs_at(rows))

    def take(self, rows: IndexArray, fitted: Preprocessor | None = None) -> TaskData:
        """A copy of these rows, turned into features if a fitted preprocessor is given."""
        inputs = self._inputs_at(rows)
        return replace(
            self,
            inputs=inputs if fitted is None else fitted.transform(inputs),
            preprocessor=self.preprocessor if fitted is None else None,
            y=self.y[rows],
            tasks=None if self.tasks is None else self.tasks[rows],
            held_out=None if self.held_out is None else self.held_out[rows],
            groups=None if self.groups is None else self.groups[rows],
            weights=None if self.weights is None else self.weights[rows],
            time=None if self.time is None else self.time[rows],
            redraw=None,
        )

    def split(self, train: IndexArray, test: IndexArray) -> tuple[TaskData, TaskData]:
        """The two parts, with preprocessing learned from the training rows alone."""
        fitted = None if self.preprocessor is None else self.fit_preprocessor(train)
        return self.take(train, fitted), self.take(test, fitted)

    def _inputs_at(self, rows: IndexArray) -> Any:
        return getattr(self.inputs, "iloc", self.inputs)[rows]
