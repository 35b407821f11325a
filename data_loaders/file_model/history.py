"""All the rows of a model's files, unprocessed, so that it can start again from them."""

import re
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from lmtl.arrays import AnyArray, FloatArray, IndexArray
from lmtl.data_loaders.file_model.examples import Examples
from lmtl.data_loaders.file_model.later_features import (
    date_style,
    with_new_cycles,
    with_woken_columns,
)
from lmtl.data_loaders.user_files.cells.spelling import as_names, fold, matching
from lmtl.data_loaders.user_files.cells.table import CellTable
from lmtl.data_loaders.user_files.date_features import read_local_dates
from lmtl.data_loaders.user_files.layout import DateOrder, FileLayout
from lmtl.data_loaders.user_files.roles import INDEX_NAME
from lmtl.data_loaders.user_files.spare import SpareColumns, cells_in
from lmtl.data_loaders.user_files.splitting import find_groups, read_groups
from lmtl.learners.history import GROWTH, TrainingRows
from lmtl.task_data import TaskData

#: Predictions that come back with their labels must not become features.
_PREDICTED = re.compile(r"row|task|prediction|warning|lower|upper|.*score|probability.*")


@dataclass(frozen=True)
class FileHistory(TrainingRows):
    rows: Examples
    spare: SpareColumns
    #: How many of the rows the latest whole fit had.
    n_fitted: int

    def followed_by(
        self, later: Examples, table: CellTable, dropped: tuple[str, ...], order: DateOrder | None
    ) -> Self:
        """With another file's rows. Spare columns become features or subjects as all rows show."""
        if self.spare.group:
            table.find(self.spare.group)
        spare = self._spare_with(later.layout, table, dropped, order)
        rows = _stacked(self.rows, later)
        numbers = list(range(len(rows.inputs)))
        every = CellTable(f"the rows up to {table.source}", spare.cells, numbers)
        every = replace(every, decimal=table.decimal or rows.layout.decimal)
        rows, spare = with_woken_columns(with_new_cycles(rows, spare), spare, every, order)
        return replace(self, rows=replace(rows, groups=_groups(rows, every, spare)), spare=spare)

    def has_outgrown(self, earlier: Self) -> bool:
        """Whether what was chosen on the earlier rows may no longer suit these."""
        groups, before = self.rows.groups, earlier.rows.groups
        if groups is None or before is None:
            has_same_subjects = groups is before
        else:
            has_same_subjects = np.array_equal(groups[: len(before)], before)
        return (
            len(self.rows.inputs) >= GROWTH * self.n_fitted
            or self.rows.layout.features != earlier.rows.layout.features
            or not has_same_subjects
        )

    def _spare_with(
        self,
        layout: FileLayout,
        table: CellTable,
        dropped: tuple[str, ...],
        order: DateOrder | None,
    ) -> SpareColumns:
        """A column that only this file has was blank before."""
        spare = self.spare
        targets = [each.name for each in layout.targets]
        named = (*spare.named, *targets, *dropped, *as_names(layout.weight))
        known = {table.look_up(name) for name in (*named, *spare.cells, *layout.features)}
        # With several targets, a further column may as well be a task that was not asked for.
        is_open = layout.matrix_columns is None and len(targets) == 1 and not layout.lags
        new = [
            name
            for name in (table.columns if is_open else ())
            if name not in known and not any(matching(each, [name]) for each in named)
            if not INDEX_NAME.fullmatch(name)
            if not ("prediction" in table.columns and _PREDICTED.fullmatch(name))
        ]
        earlier = spare.cells | {name: [""] * len(self.rows.inputs) for name in new}
        cells = {
            name: each + cells_in(table, name)
            for name, each in earlier.items()
            if fold(name) not in map(fold, targets)
        }
        dates = {
            name: np.append(times, read_local_dates(table, name, date_style(layout, name), order))
            for name, times in spare.dates.items()
        }
        return replace(spare, cells=cells, named=tuple(dict.fromkeys(named)), dates=dates)


def _stacked(first: Examples, later: Examples) -> Examples:
    assert first.y is not None and later.y is not None
    inputs, y = first.inputs, first.y
    if sparse.issparse(X := inputs.numbers):
        shape = X.shape[0], later.inputs.numbers.shape[1]
        inputs = replace(inputs, numbers=sparse.csr_array((X.data, X.indices, X.indptr), shape))
    if y.ndim == 2:  # earlier rows have no label for a new target, and are not of a new class
        unknown = 0.0 if later.layout.form == "one-against-rest" else np.nan
        y = np.pad(y, [(0, 0), (0, later.y.shape[1] - y.shape[1])], constant_values=unknown)
    is_weighted = first.weights is not None or later.weights is not None
    return replace(
        later,
        inputs=inputs.followed_by(later.inputs),
        y=np.concatenate([y, later.y]),
        tasks=_joined(first.tasks, later.tasks),
        time=_joined(first.time, later.time),
        weights=np.append(_weights(first), _weights(later)) if is_weighted else None,
    )


def _joined(first: AnyArray | None, later: AnyArray | None) -> AnyArray | None:
    return None if first is None or later is None else np.concatenate([first, later])


def _weights(rows: Examples) -> FloatArray:
    return np.ones(len(rows.inputs)) if rows.weights is None else rows.weights


def _groups(rows: Examples, every: CellTable, spare: SpareColumns) -> IndexArray | None:
    if spare.group:
        return read_groups([every], spare.group)
    assert rows.y is not None
    data = TaskData(rows.inputs, rows.y, rows.tasks, task_names=rows.layout.task_names)
    return find_groups([every], list(spare.cells), data)[0]
