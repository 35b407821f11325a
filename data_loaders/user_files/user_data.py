"""A user's file as task data, and the account of how it was read."""

from dataclasses import dataclass

import numpy as np

from lmtl.data_loaders.user_files.cells.spelling import counted, show
from lmtl.data_loaders.user_files.layout import FileLayout
from lmtl.data_loaders.user_files.roles import merge_skips
from lmtl.data_loaders.user_files.spare import SpareColumns
from lmtl.task_data import TaskData

_MOST_NAMED = 30
_TREND = "; --trend makes its trend a feature too"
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
    #: Each row's file, if there were several.
    row_files: tuple[str, ...] | None = None

    def describe(self) -> list[str]:
        """Lines of plain text, in which the file's own words are quoted and escaped."""
        data = self.data
        size = f"{counted(data.n_rows, 'row')}, {counted(data.n_tasks, 'task')}, {data.problem}."
        weights = []
        if data.weights is not None:
            span = f"{data.weights.min():g} to {data.weights.max():g}"
            weights = [f"Weights: the column {self.layout.weight!r}, from {span}."]
        return [
            size,
            self._tasks(),
            *self._targets(),
            *self._features(),
            *self._time(),
            *weights,
            *merge_skips(self.notes),
        ]

    def _tasks(self) -> str:
        layout, names = self.layout, show(self.data.task_names)
        if self.data.task_codes is not None:
            sizes = np.bincount(self.data.task_codes)
            span = f"{sizes.min():,} to " if np.ptp(sizes) else ""
            each = f"{span}{counted(int(sizes.max()), 'row')} each"
            source = f"the column {layout.task!r}"
            if layout.task_from:
                source = f"each {layout.task_from}'s name"
            elif layout.lags and layout.lags.task is None:
                source = "one for each series"
            return f"Tasks: {source} ({names}), with {each}."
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
        counts = np.bincount(y[~np.isnan(y)].astype(np.intp), minlength=len(labels))
        shares = counts / counts.sum()
        names = show((each.name for each in self.layout.targets), _MOST_NAMED)
        return (
            f"Target: {names}; {len(labels):,} classes ({show(labels, _MOST_NAMED)}), with "
            f"{shares.min():.1%} to {shares.max():.1%} of labels each."
        )

    def _time(self) -> list[str]:
        layout, lines = self.layout, []
        if column := layout.lags.time if layout.lags else layout.time:
            trend = (
                ""
                if column not in layout.dates or "trend" in layout.dates[column].parts
                else _TREND
            )
            lines.append(f"Time: {column!r}, which orders the rows{trend}.")
        if lags := layout.lags:
            lines.append(
                f"Forecasts: each series {counted(lags.horizon, 'row')} ahead, from its last "
                f"{counted(lags.n_lags, 'value')}{'' if lags.time else ' in row order'}."
            )
        return lines

    def _features(self) -> list[str]:
        inputs, layout = self.data.inputs, self.layout
        names = {
            role: [name for name, each in self.layout.features.items() if each == role]
            for role in ("number", "category", "text")
        }
        lines = []
        numbers = [name for name in names["number"] if layout.column_of(name) == name]
        if numbers or layout.matrix_columns:
            values = (
                inputs.numbers if isinstance(inputs.numbers, np.ndarray) else inputs.numbers.data
            )
            n_gaps = int(np.isnan(values).sum())
            gaps = f"; {counted(n_gaps, 'gap')} to fill" if n_gaps else ""
            listed = show(numbers, _MOST_NAMED) or counted(inputs.numbers.shape[1], "feature")
            lines.append(f"Numbers, scaled: {listed}{gaps}.")
        for name, cells in zip(names["category"], inputs.categories, strict=True):
            if layout.column_of(name) == name:
                lines.append(f"Categories, one-hot coded: {name!r} ({show(sorted(set(cells)))}).")
        for name, style in layout.dates.items():
            parts = ", ".join(part for part in style.parts if part != "half-day")
            lines.append(f"Dates: {name!r}, as {parts}.")
        if names["text"]:
            lines.append(f"Text, as words and word pairs: {show(names['text'], _MOST_NAMED)}.")
        return lines
