"""Reads the file that an experiment or a new model starts from, and works out its layout."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

from scipy import sparse

from lmtl.arrays import FloatArray
from lmtl.data_loaders.user_files.cells.category_cells import find_codes, is_case_sensitive
from lmtl.data_loaders.user_files.cells.date_cells import (
    find_date_order,
    holds_dates,
    read_times,
)
from lmtl.data_loaders.user_files.cells.number_cells import is_mostly_numbers
from lmtl.data_loaders.user_files.cells.spelling import as_name, as_names, show
from lmtl.data_loaders.user_files.cells.table import CellTable
from lmtl.data_loaders.user_files.date_features import find_date_style, with_date_features
from lmtl.data_loaders.user_files.file_tasks import find_file_tasks, with_file_tasks
from lmtl.data_loaders.user_files.flags import (
    ROLES,
    TASKS_TWICE,
    columns_with,
    flags_by_column,
    optional_columns,
)
from lmtl.data_loaders.user_files.formats.expected import Expected
from lmtl.data_loaders.user_files.formats.opening import Source, open_table
from lmtl.data_loaders.user_files.further_file import read_rows, with_test_rows
from lmtl.data_loaders.user_files.inputs import learn_spellings, read_inputs
from lmtl.data_loaders.user_files.layout import DateOrder, DateStyle, FileLayout, Role, Target
from lmtl.data_loaders.user_files.preprocessing import TablePreprocessor
from lmtl.data_loaders.user_files.roles import INDEX_NAME, find_role, only_value
from lmtl.data_loaders.user_files.row_weights import weighted_rows
from lmtl.data_loaders.user_files.rows import (
    labelled_rows,
    note_merged_cases,
    read_labels,
    read_tasks,
)
from lmtl.data_loaders.user_files.series import as_forecasts, find_lags, forecast_flags
from lmtl.data_loaders.user_files.spare import SpareColumns
from lmtl.data_loaders.user_files.splitting import (
    find_groups,
    marks_parts,
    names_subjects,
    read_groups,
    read_held_out,
)
from lmtl.data_loaders.user_files.targets import classes_as_tasks, find_targets, problem_of
from lmtl.data_loaders.user_files.user_data import UserData
from lmtl.errors import InputError
from lmtl.parameters import Count, ProblemChoice, check_parameters
from lmtl.task_data import TaskData


def read_task_data(
    path: Source,
    *,
    task: str | int | None = None,
    targets: Sequence[str] = (),
    text: Sequence[str] = (),
    drop: Sequence[str] = (),
    time: str | int | None = None,
    group: str | int | None = None,
    weight: str | int | None = None,
    split_column: str | int | None = None,
    test: Source | None = None,
    categorical: Sequence[str] = (),
    numeric: Sequence[str] = (),
    keep_case: Sequence[str] = (),
    missing: Sequence[str] = (),
    problem: ProblemChoice = "auto",
    positive: str | int | None = None,
    decimal: Literal[".", ","] | None = None,
    date_order: DateOrder | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    header: bool | None = None,
    trend: bool = False,
    lags: Count | None = None,
    horizon: Count | None = None,
) -> UserData:
    """Read a frame, or files: a path, a glob, a folder or a list. See docs/data-formats.md.

    Each keyword is the command-line flag of the same name, by which messages call it.
    """
    check_parameters(read_task_data, locals())
    if test is not None and split_column is not None:
        raise InputError("--test and --split-column each choose the test rows; give one")
    if trend and time is None:
        raise InputError("--trend makes a feature of the --time column, so name one")
    if horizon and not lags:
        raise InputError("--horizon needs --lags, the number of past values to forecast from")
    if lags and split_column is not None:
        raise InputError("with --lags, test rows would be among training's lags; use --test FILE")
    flags = {"--task": task, "--target": targets, "--text": text, "--drop": drop, "--time": time}
    flags |= {"--categorical": categorical, "--numeric": numeric, "--split-column": split_column}
    flags["--weight"] = weight
    named = {flag: as_names(names) for flag, names in flags.items()}
    wanted = [name for names in named.values() for name in names]
    formats: dict[str, Any] = {"sheet": sheet, "encoding": encoding}
    table, sources = open_table(
        path, Expected([*wanted, *as_names(group)], header=header, **formats)
    )
    table = replace(table, decimal=decimal).with_gaps(as_names(missing))
    own_columns = tuple(table.columns)
    given = flags_by_column(table, named)
    optional = optional_columns(table, given)
    task_from = None
    needs_tasks = "--task" not in given.values() and len(columns_with(given, "--target")) == 1
    if needs_tasks and (file_tasks := find_file_tasks(table)):
        given[file_tasks[0]], task_from = "--task", file_tasks[1]
        table = with_file_tasks(table, *file_tasks)
    table.check_saved(table.columns.keys() - columns_with(given, "--drop"))
    asked_order = date_order
    for name in columns_with(given, "--time"):
        date_order = date_order or find_date_order(table, name)
    series = None if lags is None else find_lags(table, given, lags, horizon or 1)
    if series:
        table, _ = as_forecasts(table, series, date_order, labelled=True)
        given = forecast_flags(given, series)
    columns = {flag: columns_with(given, flag) for flag in named}
    if group is not None:
        group = as_name(group)  # it may have another role too
        given.setdefault(table.find(group), "--group")
    cased = [*map(table.find, as_names(keep_case)), *table.binary]

    label = None if positive is None else str(positive)
    for name in columns["--target"]:
        table = table.with_codes(name, [*find_codes(table, name), *as_names(label)])
    weight = next(iter(columns["--weight"]), None)
    table, weights = weighted_rows(labelled_rows(table, columns["--target"]), weight)
    cased += [name for name in columns["--task"] if is_case_sensitive(table, name)]
    worded = (name for name in columns["--target"] if not is_mostly_numbers(table, name))
    cased += [name for name in worded if is_case_sensitive(table, name)]
    found = _targets(table, columns["--target"], bool(columns["--task"]), problem, label, cased)
    numbers: dict[str, FloatArray] = {}
    times = next((read_times(table, name, date_order) for name in columns["--time"]), None)
    features, dates = _features(table, given, numbers, asked_order)
    for name in columns["--time"]:
        if name in map(table.look_up, named["--drop"]) and not trend:
            continue  # it only orders the rows
        if holds_dates(table, name):
            dates[name] = find_date_style(table, name, date_order, has_trend=trend)
            optional += [] if trend or series else [name]
        elif trend:
            features[name] = "number"
    categories = [name for name, role in features.items() if role == "category"]
    cased += [name for name in categories if is_case_sensitive(table, name)]
    dated = {name: each for name, each in dates.items() if each.parts or name in columns["--time"]}
    dates = {name: style for name, style in dates.items() if style.parts}
    for name, style in dates.items():
        features |= style.features(name)
    if not features and table.matrix is None:
        raise InputError(" ".join([f"{table.source} has no column to learn from.", *table.notes]))
    used = {*features, *dates, *given}
    skipped = (name for name in table.columns if name not in used)
    idle = {name: word for name in skipped if (word := only_value(table, name)) is not None}
    for name in (*columns["--task"], *(each.name for each in found if each.labels), *categories):
        if name not in cased:
            note_merged_cases(table, name)
    if columns["--drop"]:
        table.notes.append(f"Dropped as asked: {show(columns['--drop'], 30)}.")
    layout = FileLayout(
        problem=problem_of(found, problem, is_one_task=len(found) == 1 and not columns["--task"]),
        task=next(iter(columns["--task"]), None),
        targets=found,
        task_names=(),
        features=features,
        dates=dates,
        matrix_columns=_matrix_columns(table),
        keep_case=tuple(cased),
        missing=as_names(missing),
        decimal=decimal,
        time=next(iter(columns["--time"]), None),
        date_order=date_order,
        idle=idle,
        weight=weight,
        columns=own_columns,
        header=header,
        optional=tuple(optional),
        task_from=task_from,
        lags=series,
    )
    table = with_date_features(table, layout)
    tasks, layout = read_tasks(table, learn_spellings(table, layout, numbers))
    data = TaskData(
        read_inputs(table, layout, numbers),
        read_labels(table, layout, numbers),
        tasks,
        problem=layout.problem,
        task_names=layout.task_names,
        weights=weights,
        class_names=() if found[0].positive else found[0].labels,
        preprocessor=TablePreprocessor(),
        time=times,
        horizon=horizon or 1,
        sources=sources,
    )
    tables = [table]
    if test is not None:
        formats |= {"decimal": decimal, "date_order": asked_order}
        rows = read_rows(test, layout, labelled=True, is_test=True, **formats)
        data = with_test_rows(data, rows)
        tables.append(rows.table)
        table.notes.extend(
            [f"Test rows: the {len(rows.table):,} of {rows.table.source}.", *rows.notes]
        )
    for name in columns["--split-column"]:
        data = replace(data, held_out=read_held_out(table, name))
    skipped_ids = _id_columns(table, given, [*layout.features, *dates])
    spare = SpareColumns.of(tables, skipped_ids, [*given, *as_names(drop)], group, dated)
    if group is None:
        groups, grouped_by = find_groups(tables, skipped_ids, data)
    else:
        groups, grouped_by = read_groups(tables, group), (table.find(group),)
    row_numbers = tuple(number for each in tables for number in each.row_numbers)
    has_files = any(each.files is not None for each in tables)
    files = tuple(file for each in tables for file in each.row_files) if has_files else None
    data = replace(data, groups=groups)
    return UserData(data, layout, row_numbers, tuple(table.notes), grouped_by, spare, files)


def _id_columns(table: CellTable, given: dict[str, str], features: list[str]) -> list[str]:
    """The columns that were skipped and may name subjects, and the ids that were dropped."""
    return [
        name
        for name in table.columns
        if name not in features and not INDEX_NAME.fullmatch(name) and not marks_parts(table, name)
        if name not in given or (given[name] == "--drop" and names_subjects(table, name))
    ]


def _targets(
    table: CellTable,
    names: list[str],
    has_task: bool,
    problem: ProblemChoice,
    positive: str | None,
    keep_case: list[str],
) -> tuple[Target, ...]:
    if has_task and len(names) > 1:
        raise InputError(TASKS_TWICE)
    if has_task or len(names) > 1:
        return find_targets(table, names, problem=problem, positive=positive, keep_case=keep_case)
    if positive is None and (target := classes_as_tasks(table, names[0], problem, keep_case)):
        return (target,)
    remedy = "name the column of task ids with --task, or give several --target columns"
    raise InputError(
        f"{table.source}: {names[0]!r} alone makes just one task; "
        f"{remedy if table.matrix is None else 'give each line its task as qid:N'} (if its values "
        "are three or more classes, --problem classification makes each a task)"
    )


def _features(
    table: CellTable, given: dict[str, str], numbers: dict[str, FloatArray], order: DateOrder | None
) -> tuple[dict[str, Role], dict[str, DateStyle]]:
    roles = {
        name: ROLES.get(given[name]) if name in given else find_role(table, name, numbers, order)
        for name in table.columns
    }
    return (
        {name: role for name, role in roles.items() if isinstance(role, str)},
        {name: style for name, style in roles.items() if isinstance(style, DateStyle)},
    )


def _matrix_columns(table: CellTable) -> tuple[int, int] | None:
    """Most svmlight files count their features from 1."""
    if table.matrix is None:
        return None
    width = table.matrix.shape[1]
    skips_zero = sparse.issparse(table.matrix) and table.matrix.indices.all()
    return int(skips_zero and width > 1), width
