"""Which tasks differ from the typical one, and in what.

Every task predicts for the same rows, and the typical task is their median. A difference is
reported if the model makes it, it is not slight, and the task's own rows bear it out.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from lmtl.arrays import FloatArray, IndexArray
from lmtl.data_loaders.user_files.cells.spelling import counted
from lmtl.experiments.explanation import evidence, likeness
from lmtl.experiments.explanation.columns import Column
from lmtl.experiments.explanation.effects import Curve, curve
from lmtl.experiments.explanation.subject import Cases, Subject

_MOST_TASKS, _MOST_COLUMNS, _MOST_FOLLOWED_UP, _MOST_DRAWN = 5000, 20, 1000, 6
_FEWEST_ROWS, _MOST_ROWS, _PREDICTIONS = 16, 200, 60_000
_ROWS_A_COLUMN, _PANEL = 60, 21
#: Fewer rows may be bunched or scattered by chance.
_ROWS_FOR_A_UNIT = 8
_FALSE_ALARMS = 0.01
#: As a share of the spread of the typical task's predictions.
_SLIGHT = 0.1
#: A task this many times further out than most takes no part in what is usual.
_UNUSUAL = 2.5
_DIFFERENCE = ["task", "aspect", "column", "class", "size", "own", "typical", "p_value"]


@dataclass(frozen=True)
class Comparison:
    tasks: pd.DataFrame
    differences: pd.DataFrame
    #: On a map, for the lines of `tasks`; and the typical task's spread on the same scale.
    positions: FloatArray
    spread: float
    #: For the largest differences: the task, its curve and the usual tasks'.
    contrasts: list[tuple[int, Curve, Curve]]


def compare_tasks(subject: Subject, columns: list[Column], words: IndexArray) -> Comparison:
    """`columns` and `words` come with the most important first."""
    n_tasks, columns = len(subject.learner.tasks_), columns[:_MOST_COLUMNS]
    n_rows = np.bincount(subject.cases.tasks, minlength=n_tasks)[:n_tasks]
    codes = np.sort(np.argsort(-n_rows, kind="stable")[:_MOST_TASKS])
    if len(codes) < n_tasks:
        subject.notes.append(f"Of {n_tasks:,} tasks, the {len(codes):,} largest were compared.")
    if n_absent := int(np.count_nonzero(n_rows == 0)):
        subject.notes.append(
            f"With no rows here, {counted(n_absent, 'task')} cannot be shown to differ."
        )
    n_common = np.clip(_PREDICTIONS // len(codes), _FEWEST_ROWS, _MOST_ROWS)
    shown = _for_each_task(subject, codes, n_common)
    even = _even(subject, shown)
    typical = np.median(even, axis=0)
    distances, spread = _size(even - typical), float(_size(typical - typical.mean(axis=0)))
    is_usual = np.zeros(n_tasks, bool)
    is_usual[codes] = distances <= _UNUSUAL * np.median(distances)
    p_values = evidence.p_values(subject, columns, words, is_usual)[codes]

    rng, means = np.random.default_rng(0), shown.mean(axis=1)
    levels = even.mean(axis=1) - np.median(even.mean(axis=1), axis=0)
    at = np.flatnonzero(p_values[:, 0] < _FALSE_ALARMS)
    found = [
        _lines(
            subject,
            codes[at],
            "level",
            "",
            levels[at, None],
            means[at],
            np.median(means, axis=0),
            p_values[at, 0],
        )
    ]
    panel = rng.permutation(np.flatnonzero(is_usual))[:_PANEL]
    strongest = np.sort(p_values[:, 1:], axis=None)[:_MOST_FOLLOWED_UP].max(initial=0)
    for column, p in zip(columns, p_values.T[1:], strict=True):
        if (at := np.flatnonzero((p < _FALSE_ALARMS) & (p <= strongest))).size:
            found.append(_in_column(subject, column, codes[at], panel, p[at]))
    differences = pd.concat(found, ignore_index=True)
    least = _SLIGHT * spread + 1e-9 * np.abs(even).max()
    differences = differences[differences["size"] > least].sort_values("size", ascending=False)
    differences = pd.concat([*_own_units(subject, n_rows), differences], ignore_index=True)

    by_shape = bool((differences.aspect == "effect").any())
    profiles = (even - by_shape * even.mean(axis=1, keepdims=True)).reshape(len(codes), -1)
    groups = likeness.groups(profiles, by_shape=by_shape) if len(differences) else None
    names = differences.column.where(differences.aspect == "effect", "(" + differences.aspect + ")")
    differs_in = names.groupby(differences.task).agg("; ".join).reindex(codes)
    table = pd.DataFrame(
        {
            "task": subject.task_ids[codes],
            "rows": n_rows[codes],
            "distance": _size(shown - np.median(shown, axis=0)),
            "differs": differs_in.notna().array,
            "differs_in": differs_in.fillna("").array,
            "most_like": subject.task_ids[codes[likeness.nearest(profiles)]],
            "group": 1 if groups is None else groups,
        }
    ).sort_values(["differs", "distance"], ascending=False)
    return Comparison(
        table.reset_index(drop=True),
        differences.assign(task=subject.task_ids[differences.task.to_numpy(np.intp)])[
            [name for name in _DIFFERENCE if name != "class" or subject.has_many_classes]
        ],
        likeness.positions(profiles)[table.index],
        spread,
        _contrasts(subject, columns, differences, panel),
    )


def _for_each_task(
    subject: Subject, tasks: IndexArray, n_rows: int, column: Column | None = None
) -> FloatArray:
    """Tasks by the first rows by outputs. With a `column`, each row has the next row's value."""
    n_rows = min(n_rows, subject.X.shape[0])
    rows = np.tile(np.arange(n_rows), len(tasks))
    cases = Cases(rows, np.repeat(tasks, n_rows), np.full(len(rows), np.nan))
    outputs = subject.predict_cases(cases, column, (rows + 1) % n_rows)
    return subject.as_labels(outputs).reshape(len(tasks), n_rows, -1)


def _even(subject: Subject, outputs: FloatArray) -> FloatArray:
    """Probabilities as log-odds, in which a task's level does not change a column's effect."""
    if subject.scale != "probability":
        return outputs
    logs = np.log(outputs + 1e-3)
    if subject.has_many_classes:
        return np.asarray(logs - logs.mean(axis=-1, keepdims=True))
    return np.asarray(logs - np.log(1 - outputs + 1e-3))


def _size(values: FloatArray) -> FloatArray:
    """The root mean square over rows and outputs."""
    return np.asarray(np.sqrt(np.mean(values**2, axis=(-2, -1))))


def _in_column(
    subject: Subject, column: Column, tasks: IndexArray, panel: IndexArray, p_values: FloatArray
) -> pd.DataFrame:
    """How the column moves these tasks' predictions: by a number's slope, or an effect's size."""
    both = np.append(tasks, panel)
    before, after = (_for_each_task(subject, both, _ROWS_A_COLUMN, each) for each in (None, column))
    moves, effects = _even(subject, after) - _even(subject, before), after - before
    deviations = (moves[: len(tasks)] - np.median(moves[len(tasks) :], axis=0)) / np.sqrt(2)
    if column.kind == "number" and column.values:
        values = column.values()[: effects.shape[1]]
        steps = np.nan_to_num(np.roll(values, -1) - values)
        summaries = steps @ effects / (steps @ steps or 1)
    else:  # negative if it runs against the typical task's
        usual = np.median(effects[len(tasks) :], axis=0)
        signs = np.where(np.sum(effects * usual, axis=1) < 0, -1, 1)
        summaries = signs * np.sqrt(np.mean(effects**2, axis=1) / 2)
    own, typical = summaries[: len(tasks)], np.median(summaries[len(tasks) :], axis=0)
    return _lines(subject, tasks, "effect", column.name, deviations, own, typical, p_values)


def _lines(
    subject: Subject,
    tasks: IndexArray,
    aspect: str,
    column: str,
    deviations: FloatArray,
    own: FloatArray,
    typical: FloatArray,
    p_values: FloatArray,
) -> pd.DataFrame:
    """Of many classes, each line names the one that differs most."""
    output = np.argmax(np.abs(own - typical), axis=1)
    label: Any = np.take(subject.classes, output) if subject.has_many_classes else ""
    pair = np.array([own[np.arange(len(tasks)), output], typical[output]])
    if subject.units.own:  # each line is in its task's unit
        origin = subject.in_own_unit(np.zeros(len(tasks)), tasks) if aspect == "effect" else 0
        pair = subject.in_own_unit(pair, tasks) - origin
    values = [_size(deviations), *pair, p_values]
    return pd.DataFrame(
        dict(zip(_DIFFERENCE, [tasks, aspect, column, label, *values], strict=True))
    )


def _own_units(subject: Subject, n_rows: IndexArray) -> list[pd.DataFrame]:
    units = subject.units
    lines = [
        (task, "unit", "", "", np.nan, divisor, units.unit, np.nan)
        for task, (_, divisor) in units.own.items()
        if n_rows[task] >= _ROWS_FOR_A_UNIT
    ]
    return [pd.DataFrame(lines, columns=_DIFFERENCE)] if lines else []


def _contrasts(
    subject: Subject, columns: list[Column], differences: pd.DataFrame, panel: IndexArray
) -> list[tuple[int, Curve, Curve]]:
    by_name = {column.name: column for column in columns if column.values}
    n_rows = min(2 * _ROWS_A_COLUMN, subject.X.shape[0])
    drawn = differences[(differences.aspect == "effect") & differences.column.isin(by_name)]
    contrasts = []
    for task, name in drawn[["task", "column"]].head(_MOST_DRAWN).itertuples(index=False):
        own, usual = (
            curve(subject, by_name[name], Cases.of(n_rows, np.resize(tasks, n_rows)))
            for tasks in ([task], panel[panel != task] if len(panel) > 1 else panel)
        )
        contrasts.append((task, own, usual))
    return contrasts
