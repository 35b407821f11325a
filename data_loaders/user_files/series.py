"""A table of time series as a table of forecasts: one row for each series and starting time."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from lmtl.arrays import AnyArray, FloatArray, IndexArray
from lmtl.data_loaders.lag_windows import lag_windows
from lmtl.data_loaders.user_files.cells.date_cells import is_mostly_dates, read_times
from lmtl.data_loaders.user_files.cells.number_cells import read_numbers
from lmtl.data_loaders.user_files.cells.number_column import NumberColumn
from lmtl.data_loaders.user_files.cells.number_style import NumberStyle, find_style, read_in_style
from lmtl.data_loaders.user_files.cells.spelling import counted, fold, show
from lmtl.data_loaders.user_files.cells.table import CellTable
from lmtl.data_loaders.user_files.flags import TASKS_TWICE, columns_with, find_columns
from lmtl.data_loaders.user_files.layout import DateOrder, Lags
from lmtl.errors import InputError

#: The task and the target, where each series had a column of its own.
SERIES, VALUE = "series", "value"
#: The time, where the rows' order is all that tells it.
STEP = "step"


def find_lags(table: CellTable, given: dict[str, str], n_lags: int, horizon: int) -> Lags:
    task, time = (next(iter(columns_with(given, flag)), None) for flag in ("--task", "--time"))
    names = columns_with(given, "--target")
    if table.matrix is not None:
        raise InputError(f"{table.source} has no named columns, so --lags does not apply")
    if task is not None and len(names) > 1:
        raise InputError(TASKS_TWICE)
    for name in table.columns if time is None else ():
        if given.get(name) != "--drop" and is_mostly_dates(table.sample(name)):
            raise InputError(f"--lags needs the rows' order: pass --time {name}, or --drop it")
    return Lags(n_lags, horizon, find_styles(table, names), task, time)


def forecast_flags(given: dict[str, str], lags: Lags) -> dict[str, str]:
    """The same for the table of forecasts."""
    given = given | dict.fromkeys(lags.features, "--numeric") | {lags.time or STEP: "--time"}
    if lags.task is not None:
        return given
    others = {name: flag for name, flag in given.items() if flag != "--target"}
    return others | {SERIES: "--task", VALUE: "--target"}


def find_styles(table: CellTable, names: Sequence[str]) -> dict[str, NumberStyle]:
    remedy = ". --lags forecasts numbers only, so code a series of words as numbers, or --drop it"
    return {name: find_style(table, name, read_numbers(table, name, remedy)) for name in names}


def as_forecasts(
    table: CellTable,
    lags: Lags,
    order: DateOrder | None,
    *,
    labelled: bool,
    keep: Sequence[str] = (),
) -> tuple[CellTable, dict[str, Sequence[str]]]:
    """A row keeps the cells of the row that its forecast starts from, so none is from later.

    Also gives those rows' cells of the series in `keep`, which lags and labels have replaced.
    """
    columns = {name: column for name in lags.series if (column := table.look_up(name))}
    if absent := [name for name in lags.series if name not in columns]:
        if not columns:
            table.find(absent[0])
        table.notes.append(f"Found no column for the series {show(absent)}.")
    time, target = lags.time or STEP, VALUE if lags.task is None else next(iter(columns))
    added = [*lags.features, *[SERIES, VALUE] * (lags.task is None), *[STEP] * (lags.time is None)]
    others = {name: cells for name, cells in table.columns.items() if name not in columns.values()}
    if taken := [name for name in added if name in others]:
        raise InputError(f"{table.source}: --lags makes a column {taken[0]!r}; rename the file's")
    times = read_times(table, table.find(time), order) if lags.time else None
    in_order = list(_rows_in_order(table, lags.task, time, times))
    found, short = [], []
    for name, column in columns.items():
        numbers = read_in_style(table, column, lags.series[name])
        for rows in in_order:
            label = name if lags.task is None else table.columns[table.find(lags.task)][rows[0]]
            steps, windows, later = _windows(numbers[rows], lags, labelled)
            found.append((rows[steps], steps, np.full(len(steps), label, object), windows, later))
            short += [] if len(steps) else [label]
    n_needed = counted(lags.n_lags + labelled * lags.horizon, "row")
    if len(short) == len(found):
        raise InputError(f"{table.source}: no series has the {n_needed} that its lags need")
    if short:
        table.notes.append(f"Skipped the series {show(short)}, with fewer than {n_needed}.")
    rows, steps, names, windows, later = map(np.concatenate, zip(*found, strict=True))
    by_time = np.argsort(steps if times is None else times[rows], kind="stable")
    stored = dict(zip(lags.features, windows.T[::-1], strict=True)) | {target: later}
    stored |= {} if lags.time else {STEP: steps + 1}
    asked = {each for name in keep for each in find_columns(table, name, table.derived)}
    kept = {name: table.columns[name] for name in columns.values() if name in asked}
    forecasts = (
        replace(table, columns=others)
        .take(rows[by_time])
        .with_derived(
            ({SERIES: names[by_time].tolist()} if lags.task is None else {})
            | {name: NumberColumn(values[by_time]) for name, values in stored.items()}
        )
    )
    return forecasts, dict(replace(table, columns=kept).take(rows[by_time]).columns)


def _windows(
    values: FloatArray, lags: Lags, labelled: bool
) -> tuple[IndexArray, FloatArray, FloatArray]:
    """The steps that a forecast starts from, its lags, and what came of it.

    A gap among the lags takes the value before it, which was known at the time.
    """
    if len(values) < lags.n_lags:
        return np.empty(0, np.intp), np.empty((0, lags.n_lags)), np.empty(0)
    seen, later = lag_windows(values, lags.n_lags, lags.horizon)
    windows, _ = lag_windows(pd.Series(values).ffill().to_numpy(), lags.n_lags)
    is_used = ~np.isnan(windows[:, 0]) & ~np.isnan(seen).all(axis=1)
    is_used &= ~np.isnan(later) | (not labelled)
    return np.flatnonzero(is_used) + lags.n_lags - 1, windows[is_used], later[is_used]


def _rows_in_order(
    table: CellTable, task: str | None, time: str, times: AnyArray | None
) -> Iterator[IndexArray]:
    """The rows of each task, or else all the rows, earliest first."""
    tasks = np.zeros(len(table), np.intp)
    if task is not None:
        cells = dict.fromkeys(table.columns[table.find(task)])
        folded = table.mapped(table.find(task), {cell: fold(cell) for cell in cells}, "", object)
        tasks = pd.factorize(folded)[0]
    moments = np.arange(len(table)) if times is None else times
    rows = np.lexsort((moments, tasks))
    starts_task = np.diff(tasks[rows]) > 0
    for row in rows[1:][~starts_task & (moments[rows][1:] == moments[rows][:-1])][:1].tolist():
        remedy = "name the series with --task" if task is None else "each needs one row a time"
        cell = show([table.columns[table.find(time)][row]])
        raise InputError(f"{table.place(row)}: a series has the time {cell} twice; {remedy}")
    yield from np.split(rows, np.flatnonzero(starts_task) + 1)
