"""A user's file as task data, and the account of how it was read."""

from dataclasses import dataclass

import numpy as np

from lmtl.data_loaders.user_files.cells.spelling import counted, show
from lmtl.data_loaders.user_files.layout import FileLayout
from lmtl.data_loaders.user_files.spare import SpareColumns
from lmtl.task_data import TaskData

_MOST_NAMED = 30
_NONE = SpareColumns()


@dataclass(frozen=True)
class UserData:
    data: TaskData
    layout: FileLayout
    #: Where each of the data's rows is in the file.
    row_numbers: tuple[int, ...]
    #: What was skipped or assumed.
    notes: tuple[str, ...]
    #: The columns that `data.groups` comes from.
    grouped_by: tuple[str, ...] = ()
    spare: SpareColumns = _NONE

    def describe(self) -> list[str]:
        """Lines of plain text, in which the file's own words are quoted and escaped."""
        data = self.data
        size = f"{counted(data.n_rows, 'row')}, {counted(data.n_tasks, 'task')}, {data.problem}."
        column = self.layout.time
        time = [] if column is None else [f"Time: {column!r}, which orders the rows."]
        weights = []
        if data.weights is not None:
            span = f"{data.weights.min():g} to {data.weights.max():g}"
            weights = [f"Weights: the column {self.layout.weight!r}, from {span}."]
        return [
            size,
            self._tasks(),
            *self._targets(),
            *self._features(),
            *time,
            *weights,
            *self.notes,
        ]

    def _tasks(self) -> str:
        layout, names = self.layout, show(self.data.task_names)
        if self.data.task_codes is not None:
            sizes = np.bincount(self.data.task_codes)
            span = f"{sizes.min():,} to " if np.ptp(sizes) else ""
            each = f"{span}{counted(int(sizes.max()), 'row')} each"
            return f"Tasks: the column {layout.task!r} ({names}), with {each}."
        if layout.form == "wide":
            n_gaps = int(np.isnan(self.data.y).sum())
            return f"Tasks: one for each target, with {counted(n_gaps, 'label')} missing."
        return f"Tasks: each class of {layout.targets[0].name!r} ({names}) against the rest."

    def _targets(self) -> list[str]:
        if self.layout.form == "one-against-rest":
            return []
        if self.layout.problem == "multiclass":
            return [self._classes()]
        y = self.data.y.reshape(self.data.n_rows, -1)
        alike: dict[tuple[str, str] | None, list[int]] = {}
        for column, target in enumerate(self.layout.targets):
            alike.setdefault(target.spellings if target.labels else None, []).append(column)
        lines = []
        for spellings, columns in alike.items():
            names = show((self.layout.targets[each].name for each in columns), _MOST_NAMED)
            labels = y[:, columns]
            if spellings is None:
                detail = f"numbers from {np.nanmin(labels):g} to {np.nanmax(labels):g}"
            else:
                detail = (
                    f"the positive class is {spellings[1]!r} ({np.nanmean(labels):.1%} of labels), "
                    f"against {spellings[0]!r}"
                )
            lines.append(f"Target: {names}; {detail}.")
        return lines

    def _classes(self) -> str:
        labels, y = self.data.class_names, self.data.y
        shares = np.bincount(y[~np.isnan(y)].astype(np.intp), minlength=len(labels))
        shares = shares / shares.sum()
        names = show((each.name for each in self.layout.targets), _MOST_NAMED)
        return (
            f"Target: {names}; {len(labels):,} classes ({show(labels, _MOST_NAMED)}), with "
            f"{shares.min():.1%} to {shares.max():.1%} of labels each."
        )

    def _features(self) -> list[str]:
        inputs = self.data.inputs
        names = {
            role: [name for name, each in self.layout.features.items() if each == role]
            for role in ("number", "category", "text")
        }
        lines = []
        if n_columns := inputs.numbers.shape[1]:
            values = (
                inputs.numbers if isinstance(inputs.numbers, np.ndarray) else inputs.numbers.data
            )
            n_gaps = int(np.isnan(values).sum())
            gaps = f"; {counted(n_gaps, 'gap')} to fill" if n_gaps else ""
            listed = show(names["number"], _MOST_NAMED) or counted(n_columns, "feature")
            lines.append(f"Numbers, scaled: {listed}{gaps}.")
        for name, cells in zip(names["category"], inputs.categories, strict=True):
            lines.append(f"Categories, one-hot coded: {name!r} ({show(sorted(set(cells)))}).")
        if names["text"]:
            lines.append(f"Text, as words and word pairs: {show(names['text'], _MOST_NAMED)}.")
        return lines
