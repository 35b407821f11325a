"""Each column's effect: the mean prediction if every row had one value there."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.inspection import partial_dependence

from lmtl.arrays import AnyArray, FloatArray, IndexArray
from lmtl.experiments.explanation.columns import Column, natural_order
from lmtl.experiments.explanation.subject import Cases, Subject
from lmtl.experiments.explanation.swapping import Swapping

MOST_CURVES = 40
_MOST_POINTS = 20
_FEWEST_CASES, _MOST_CASES, _PREDICTIONS = 100, 400, 60_000
#: With more tasks than this, the sample is too thin for a curve each.
_MOST_TASK_CURVES = 12


@dataclass(frozen=True)
class Curve:
    column: Column
    #: Numbers and dates in order, with a gap last; or the commonest categories.
    values: AnyArray
    #: Values by outputs.
    mean: FloatArray
    #: The 10th and 90th percentiles of the rows' own curves, each moved to the mean's level.
    band: FloatArray
    #: By task code, in the common unit.
    by_task: dict[int, FloatArray]


def curves(subject: Subject, columns: list[Column]) -> list[Curve]:
    """Text has none: its words have effects instead."""
    drawn = [part for each in columns for part in each.parts or [each] if part.values]
    n_cases = _PREDICTIONS // (_MOST_POINTS * max(len(drawn), 1))
    cases = subject.cases[: np.clip(n_cases, _FEWEST_CASES, _MOST_CASES)]
    return [curve(subject, column, cases) for column in drawn]


def curve(subject: Subject, column: Column, cases: Cases) -> Curve:
    assert column.values is not None
    values = column.values()
    donors = _donors(values, is_ordered=column.kind != "category")
    model = Swapping(subject, cases, [column])
    each = partial_dependence(
        model, model.own_rows, [0], custom_values={0: 1.0 * donors}, kind="individual"
    ).individual.transpose(1, 2, 0)
    mean = each.mean(axis=0)
    band = np.quantile(each - each.mean(axis=1, keepdims=True), [0.1, 0.9], axis=0) + mean.mean(
        axis=0
    )
    tasks = sorted(
        set(cases.tasks.tolist()), key=lambda task: natural_order(subject.task_ids[task])
    )
    by_task = {
        task: each[cases.tasks == task].mean(axis=0)
        for task in tasks
        if 1 < len(tasks) <= _MOST_TASK_CURVES
    }
    return Curve(column, values[donors], mean, band, by_task)


def effects_table(subject: Subject, found: list[Curve]) -> pd.DataFrame:
    tables = [
        subject.by_output(_points(each), prediction=each.mean, low=each.band[0], high=each.band[1])
        for each in found
    ]
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()


def task_effects_table(subject: Subject, found: list[Curve]) -> pd.DataFrame:
    tables = [
        subject.by_output(
            _points(each).assign(task=subject.task_ids[task]),
            prediction=subject.in_own_unit(mean, task),
        )
        for each in found
        for task, mean in each.by_task.items()
    ]
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()


def _points(each: Curve) -> pd.DataFrame:
    return pd.DataFrame(
        {"column": each.column.name, "value": pd.Series(each.values).astype(object)}
    )


def _donors(values: AnyArray, *, is_ordered: bool) -> IndexArray:
    """A row that has each value to be shown."""
    cells = pd.Series(values)
    if not is_ordered:
        rows = {value: row for row, value in cells.drop_duplicates().items()}
        commonest = cells.value_counts().index[:_MOST_POINTS]
        return np.array([rows[value] for value in sorted(commonest, key=natural_order)])
    ordered = cells.dropna().sort_values()
    if ordered.nunique() > _MOST_POINTS:
        if ordered.value_counts().iloc[0] > len(ordered) / 2:  # it would take most of the points
            ordered = ordered.drop_duplicates()
        ordered = ordered.iloc[(np.linspace(0.01, 0.99, _MOST_POINTS) * len(ordered)).astype(int)]
    return np.append(ordered.drop_duplicates().index, np.flatnonzero(cells.isna())[:1])
