"""A model, with the rows that it is explained on."""

from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from scipy import sparse

from lmtl.arrays import AnyArray, FloatArray, IndexArray, Matrix
from lmtl.data_loaders.user_files.cells.spelling import show
from lmtl.errors import unknown_name
from lmtl.experiments.explanation.columns import Column
from lmtl.learners.base import Learner
from lmtl.targets.units import TargetUnits

_MOST_ROWS, _MOST_SHARED_ROWS, _MOST_EXAMPLES = 30_000, 5_000, 60_000
#: Where tasks share rows, the first examples take each row with this many tasks.
_TASKS_A_ROW = 12
_CELLS_AT_ONCE = 2**22
#: A task whose target unit is this many times another's is brought to the common unit.
_OTHER_UNIT = 2.0


def sampled_rows(n_rows: int, *, shared: bool) -> IndexArray:
    """In a random order, so that the first few are a sample too."""
    return np.random.default_rng(0).permutation(n_rows)[
        : _MOST_SHARED_ROWS if shared else _MOST_ROWS
    ]


@dataclass(frozen=True)
class Cases:
    """Pairs of a row and a task, with the label or NaN."""

    rows: IndexArray
    tasks: IndexArray
    y: FloatArray

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, at: Any) -> Self:
        return type(self)(self.rows[at], self.tasks[at], self.y[at])

    @classmethod
    def of(cls, n_rows: int, tasks: IndexArray | int, y: FloatArray | None = None) -> Self:
        """`tasks` has each row's code, or is the number of tasks that share the rows."""
        if not isinstance(tasks, int):
            return cls(np.arange(n_rows), tasks, np.full(n_rows, np.nan) if y is None else y)
        rows, turns = np.indices((n_rows, min(tasks, _MOST_EXAMPLES // n_rows))).reshape(2, -1)
        order = np.argsort(turns // _TASKS_A_ROW, kind="stable")
        rows, codes = rows[order], ((rows * _TASKS_A_ROW + turns) % tasks)[order]
        return cls(rows, codes, np.full(len(rows), np.nan) if y is None else y[rows, codes])


def coded_tasks(
    learner: Learner, tasks: AnyArray, y: FloatArray | None, notes: list[str]
) -> tuple[AnyArray, Cases]:
    """The ids of a `Subject`, and a case for each row that the learner can score."""
    index, n_known = deepcopy(learner.task_index_), len(learner.tasks_)
    cases = Cases.of(len(tasks), index.add(tasks), y)
    if (unseen := index.ids[n_known:]) and learner.scores_unseen_tasks:
        notes.append(f"The shared model scored tasks that it never saw: {show(unseen)}.")
    elif unseen:
        cases = cases[cases.tasks < n_known]
        if not len(cases):
            raise unknown_name("task", unseen[0], learner.tasks_)
        notes.append(f"Left out the rows of tasks that the model cannot score: {show(unseen)}.")
    return np.array(index.ids, object), cases


@dataclass(frozen=True)
class Subject:
    learner: Learner
    X: Matrix
    columns: list[Column]
    #: For each feature: its `column`, its `term` there (a category or a word; None if unknown),
    #: and the `shift` and `divisor` that made it from the user's number.
    terms: pd.DataFrame
    #: Class labels are codes from 0.
    cases: Cases
    #: The learner's tasks, and then any that it never saw.
    task_ids: AnyArray
    #: What is predicted, and its classes in the order of their codes.
    target: str
    classes: tuple[str, ...]
    are_rows_shared: bool
    n_rows: int
    notes: list[str] = field(default_factory=list)

    @property
    def scale(self) -> Literal["target", "probability", "score"]:
        if self.learner.classes_ is None:
            return "target"
        return "probability" if self.learner.gives_probabilities else "score"

    @property
    def has_many_classes(self) -> bool:
        return self.learner.problem_ == "multiclass"

    @cached_property
    def units(self) -> TargetUnits:
        """Those of the tasks that are plainly on another scale than the rest."""
        intervals = self.learner.intervals_
        found = intervals.units if intervals else vars(self.learner).get("target_units_")
        if found is None or self.scale != "target":
            return TargetUnits()
        own = {
            task: (shift, divisor)
            for task, (shift, divisor) in found.own.items()
            if not 1 / _OTHER_UNIT < divisor / found.unit < _OTHER_UNIT
        }
        return TargetUnits(found.centre, found.unit, own=own)

    def predict(self, X: Matrix, tasks: IndexArray) -> FloatArray:
        """Rows by outputs: one for each of many classes, or else one. In the common unit."""
        ask = (
            self.learner.predict_proba
            if self.scale == "probability"
            else self.learner.decision_function
        )
        outputs = ask(X, self.task_ids[tasks]).reshape(len(tasks), -1)
        return self._in_common_unit(outputs if self.has_many_classes else outputs[:, -1:], tasks)

    def predict_cases(
        self, cases: Cases, column: Column | None = None, donors: IndexArray | None = None
    ) -> FloatArray:
        """With a `column`, each case takes that column's value from its donor row."""
        outputs = []
        for part in self.batches(len(cases)):
            X = self.X[cases.rows[part]]
            if column is not None and donors is not None:
                X = _with_features(X, self.X[donors[part]], column.features)
            outputs.append(self.predict(X, cases.tasks[part]))
        return np.concatenate(outputs)

    def batches(self, n_rows: int) -> list[slice]:
        step = 1 + _CELLS_AT_ONCE * self.X.shape[0] // max(self.X.size, self.X.shape[0])
        return [slice(start, start + step) for start in range(0, n_rows, step)]

    def as_labels(self, outputs: FloatArray) -> FloatArray:
        """On the scale of `labels`: a score has none of its own, so it becomes its decision."""
        if self.scale != "score":
            return outputs
        if self.has_many_classes:
            return np.asarray(1.0 * (outputs == outputs.max(axis=-1, keepdims=True)))
        return 1.0 * self.learner.is_positive(outputs)

    def labels(self, cases: Cases) -> FloatArray:
        """Shaped as the outputs, with NaN for none."""
        y = cases.y[:, None]
        if self.has_many_classes:
            return np.where(np.isnan(y), np.nan, y == np.arange(len(self.classes)))
        return self._in_common_unit(y, cases.tasks)

    def in_own_unit(self, outputs: FloatArray, tasks: IndexArray | int) -> FloatArray:
        shift, divisor = self.units.of(np.atleast_1d(tasks))
        return (outputs - self.units.centre) * (divisor / self.units.unit) + shift

    def by_output(self, table: pd.DataFrame, **values: FloatArray) -> pd.DataFrame:
        """With these values, as the table's lines by outputs. Many classes get a line each."""
        if self.has_many_classes:
            table = table.merge(pd.DataFrame({"class": self.classes}), how="cross")
        return table.assign(**{name: each.ravel() for name, each in values.items()})

    def _in_common_unit(self, values: FloatArray, tasks: IndexArray) -> FloatArray:
        if not self.units.own:
            return values
        shift, divisor = self.units.of(tasks)
        return (values - shift[:, None]) * (self.units.unit / divisor)[:, None] + self.units.centre


def _with_features(X: Matrix, donors: Matrix, features: IndexArray) -> Matrix:
    if not sparse.issparse(X):
        X[:, features] = donors[:, features]
        return X
    is_taken = np.zeros(X.shape[1], bool)
    is_taken[features] = True
    X.data[is_taken[X.indices]] = 0
    donors.data[~is_taken[donors.indices]] = 0
    return X + donors
