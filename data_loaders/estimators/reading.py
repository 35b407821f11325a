"""An estimator's X as the rows of a file. Its labels are coded apart, by scikit-learn's rules."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_array

from lmtl.data_loaders.user_files import (
    FileLayout,
    FileRows,
    Target,
    UserData,
    read_rows,
    read_task_data,
)
from lmtl.data_loaders.user_files.cells.number_column import NumberColumn
from lmtl.data_loaders.user_files.cells.spelling import as_name, fold, is_pattern
from lmtl.data_loaders.user_files.cells.table import CellTable
from lmtl.data_loaders.user_files.formats.frames import as_pandas, is_frame
from lmtl.data_loaders.user_files.formats.grid import UNNAMED
from lmtl.data_loaders.user_files.inputs import RawInputs
from lmtl.data_loaders.user_files.rows import read_tasks
from lmtl.errors import InputError, unknown_name
from lmtl.task_data import TaskData

#: A pandas frame, a dense array or a CSR array.
type Table = Any

#: The reader wants targets, and gets these columns of zeros. Two need no task column.
_STAND_INS = ("lmtl target 1", "lmtl target 2")
#: The options that name just one column.
_SINGLE = ("task", "group", "time")


def as_table(X: Any) -> Table:
    if is_frame(X):
        return as_pandas(X)
    if isinstance(X, list | tuple):  # NumPy would turn the numbers beside a word into text
        X = np.array(X, object) if np.asarray(X).dtype.kind in "US" else X
    checked = check_array(X, accept_sparse="csr", dtype=None, ensure_all_finite=False)
    return checked if checked.dtype.kind in "OUS" else _as_numbers(checked)


@dataclass(frozen=True)
class Reader:
    """Reads every X as it read the first."""

    #: The columns' names. None for a matrix of numbers, in which each is a feature as it stands.
    names: tuple[str, ...] | None
    #: Of such a matrix: the place of the task's column, and how it is stored.
    task_place: int | None = None
    is_sparse: bool = False

    @classmethod
    def first(cls, X: Table, options: Mapping[str, Any]) -> tuple[Self, UserData]:
        """`options` give columns their roles, by name or by place."""
        given = {name: value for name, value in options.items() if value is not None}
        if not is_frame(X) and X.dtype == float and given.keys() <= {"task"}:
            place = None if (task := options["task"]) is None else _place(task, X.shape[1])
            if place is not None and X.shape[1] == 1:
                raise InputError("X has no column to learn from, but only the task's")
            reader = cls(None, place, sparse.issparse(X))
            return reader, reader._first_matrix(X)
        if sparse.issparse(X):
            other = next(name for name in given if name != "task")
            raise InputError(f"a sparse X holds only numbers and the task, so leave out {other}=")
        labels = list(X.columns) if is_frame(X) else [f"x{i}" for i in range(X.shape[1])]
        names = tuple(as_name(each) or f"{UNNAMED} {i}" for i, each in enumerate(labels, 1))

        def named(column: Any) -> Any:
            if column in labels:
                return names[labels.index(column)]
            if not isinstance(column, str):
                return names[_place(column, len(names))]
            if not is_pattern(column) and fold(column) not in map(fold, names):
                raise unknown_name("column", column, names)
            return column

        roles: dict[str, Any] = {
            option: [*map(named, value)]
            if np.ndim(value) and option not in _SINGLE
            else named(value)
            for option, value in given.items()
        }
        reader = cls(names)
        targets = _STAND_INS[: 1 if "task" in given else 2]
        frame = reader._frame(X, targets)
        read = read_task_data(frame, targets=targets, problem="regression", **roles)
        return reader, replace(read, layout=_without_stand_ins(read.layout))

    def further(self, X: Table, layout: FileLayout, *, labelled: bool) -> FileRows:
        """If `labelled`, the rows are to be learned from, so the layout takes what is new."""
        if self.names is None:
            return self._matrix_rows(X, layout)
        if not labelled:
            return read_rows(self._frame(X, ()), layout, labelled=False)
        asked = replace(layout, problem="regression", targets=(Target(_STAND_INS[0]),))
        read = read_rows(self._frame(X, _STAND_INS[:1]), asked, labelled=True)
        grown = replace(read.layout, problem=layout.problem, targets=layout.targets)
        if layout.task is None:
            grown = replace(grown, task_names=layout.task_names)
        return replace(read, layout=_without_stand_ins(grown))

    def _frame(self, X: Table, targets: tuple[str, ...]) -> pd.DataFrame:
        frame = pd.DataFrame(X.toarray() if sparse.issparse(X) else X)
        frame = frame.reset_index(drop=True).set_axis(list(self.names or ()), axis="columns")
        return pd.concat([frame, pd.DataFrame(0.0, frame.index, list(targets))], axis="columns")

    def _first_matrix(self, X: Table) -> UserData:
        has_task = self.task_place is not None
        layout = FileLayout(
            problem="regression",
            task=f"x{self.task_place}" if has_task else None,
            targets=(Target(_STAND_INS[0]),),
            task_names=(),
            features={},
            matrix_columns=(0, X.shape[1] - has_task),
            keep_case=(),
            missing=(),
            decimal=None,
            time=None,
            date_order=None,
        )
        read = self._matrix_rows(X, layout)
        y = np.zeros((X.shape[0], 1))
        data = TaskData(read.inputs, y, read.tasks, task_names=read.layout.task_names)
        return UserData(data, read.layout, read.row_numbers, ())

    def _matrix_rows(self, X: Table, layout: FileLayout) -> FileRows:
        X, columns = _as_numbers(X), {}
        if self.task_place is not None and layout.task is not None:
            ids = X[:, [self.task_place]]
            columns[layout.task] = NumberColumn(
                (ids.toarray() if sparse.issparse(X) else ids)[:, 0]
            )
            X = X[:, np.delete(np.arange(X.shape[1]), self.task_place)]
        if self.is_sparse:
            X = sparse.csr_array(X, copy=True)
            X.sum_duplicates()
        else:
            X = np.ascontiguousarray(X.toarray() if sparse.issparse(X) else X)
        table = CellTable("X", columns, list(range(X.shape[0])))
        tasks, layout = read_tasks(table, layout)
        return FileRows(
            inputs=RawInputs(X),
            tasks=tasks,
            y=None,
            time=None,
            layout=layout,
            row_numbers=tuple(table.row_numbers),
            notes=(),
            table=table,
            sources={},
        )


def _as_numbers(X: Any) -> Table:
    return check_array(
        X, accept_sparse="csr", dtype=np.float64, ensure_all_finite="allow-nan", input_name="X"
    )


def _place(column: Any, n_columns: int) -> int:
    if not isinstance(column, Integral) or not -n_columns <= int(column) < n_columns:
        raise InputError(
            f"X has no column {column!r}; give a place from 0 to {n_columns - 1}, or a name if X "
            'is a frame (a Pipeline passes frames on after set_output(transform="pandas"))'
        )
    return int(column) % n_columns


def _without_stand_ins(layout: FileLayout) -> FileLayout:
    styles = {name: each for name, each in layout.number_styles.items() if name not in _STAND_INS}
    columns = tuple(name for name in layout.columns if name not in _STAND_INS)
    return replace(layout, number_styles=styles, columns=columns)
