"""Reads the file that an experiment or a new model starts from, and works out its layout."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

from scipy import sparse

from lmtl.arrays import FloatArray
from lmtl.data_loaders.user_files.cells.category_cells import find_codes, is_case_sensitive
from lmtl.data_loaders.user_files.cells.date_cells import find_date_order, read_times
from lmtl.data_loaders.user_files.cells.number_cells import is_mostly_numbers
from lmtl.data_loaders.user_files.cells.spelling import as_name, as_names, show
from lmtl.data_loaders.user_files.cells.table import CellTable
from lmtl.data_loaders.user_files.formats.matrix_files import LABEL, TASK
from lmtl.data_loaders.user_files.formats.opening import Source, open_table
from lmtl.data_loaders.user_files.further_file import read_rows, with_test_rows
from lmtl.data_loaders.user_files.inputs import learn_spellings, read_inputs
from lmtl.data_loaders.user_files.layout import DateOrder, FileLayout, Role, Target
from lmtl.data_loaders.user_files.preprocessing import TablePreprocessor
from lmtl.data_loaders.user_files.roles import INDEX_NAME, find_role, only_value
from lmtl.data_loaders.user_files.row_weights import weighted_rows
from lmtl.data_loaders.user_files.rows import (
    labelled_rows,
    note_merged_cases,
    read_labels,
    read_tasks,
)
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
from lmtl.parameters import ProblemChoice, check_parameters
from lmtl.task_data import TaskData

_ROLES: dict[str, Role] = {"--text": "text", "--categorical": "category", "--numeric": "number"}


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
) -> UserData:
    """Read a frame, a table, an svmlight file or MATLAB cell arrays. See docs/data-formats.md.

    Each keyword is the command-line flag of the same name, by which messages call it.
    """
    check_parameters(read_task_data, locals())
    if test is not None and split_column is not None:
        raise InputError("--test and --split-column each choose the test rows; give one")
    flags = {"--task": task, "--target": targets, "--text": text, "--drop": drop, "--time": time}
    flags |= {"--categorical": categorical, "--numeric": numeric, "--split-column": split_column}
    flags["--weight"] = weight
    named = {flag: as_names(names) for flag, names in flags.items()}
    wanted = [name for names in named.values() for name in names]
    table, sources = open_table(path, wanted, sheet, encoding)
    table = replace(table, decimal=decimal).with_gaps(as_names(missing))
    given = _flags_by_column(table, named) if table.matrix is None else _matrix_flags(table, named)
    columns = {flag: [name for name in given if given[name] == flag] for flag in named}
    if group is not None:
        group = as_name(group)  # it may have another role too
        given.setdefault(table.find(group), "--group")
    cased = [*map(table.find, as_names(keep_case)), *table.binary]
    table.check_saved(table.columns.keys() - columns["--drop"])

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
    features = _features(table, given, numbers)
    categories = [name for name, role in features.items() if role == "category"]
    cased += [name for name in categories if is_case_sensitive(table, name)]
    skipped = (name for name in table.columns if name not in features and name not in given)
    idle = {name: word for name in skipped if (word := only_value(table, name)) is not None}
    for name in columns["--time"]:
        date_order = date_order or find_date_order(table, name)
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
        matrix_columns=_matrix_columns(table),
        keep_case=tuple(cased),
        missing=as_names(missing),
        decimal=decimal,
        time=next(iter(columns["--time"]), None),
        date_order=date_order,
        idle=idle,
        weight=weight,
    )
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
        time=None if layout.time is None else read_times(table, layout.time, date_order),
        sources=sources,
    )
    tables = [table]
    if test is not None:
        formats: dict[str, Any] = {"decimal": decimal, "sheet": sheet, "encoding": encoding}
        rows = read_rows(test, replace(layout, idle={}), labelled=True, **formats)
        data = with_test_rows(data, rows)
        tables.append(rows.table)
        table.notes.extend(
            [f"Test rows: the {len(rows.table):,} of {rows.table.source}.", *rows.notes]
        )
    for name in columns["--split-column"]:
        data = replace(data, held_out=read_held_out(table, name))
    skipped_ids = _id_columns(table, given, features)
    spare = SpareColumns.of(tables, skipped_ids, [*given, *as_names(drop)], group)
    if group is None:
        groups, grouped_by = find_groups(tables, skipped_ids, data)
    else:
        groups, grouped_by = read_groups(tables, group), (table.find(group),)
    row_numbers = tuple(number for each in tables for number in each.row_numbers)
    return UserData(
        replace(data, groups=groups), layout, row_numbers, tuple(table.notes), grouped_by, spare
    )


def _id_columns(table: CellTable, given: dict[str, str], features: dict[str, Role]) -> list[str]:
    """The columns that were skipped and may name subjects, and the ids that were dropped."""
    return [
        name
        for name in table.columns
        if name not in features and not INDEX_NAME.fullmatch(name) and not marks_parts(table, name)
        if name not in given or (given[name] == "--drop" and names_subjects(table, name))
    ]


def _flags_by_column(table: CellTable, named: dict[str, tuple[str, ...]]) -> dict[str, str]:
    if not named["--target"]:
        found = show(table.columns, 12)
        raise InputError(f"name the column to predict with --target; {table.source} has {found}")
    given: dict[str, str] = {}
    for flag, names in named.items():
        for column in map(table.find, names):
            if given.setdefault(column, flag) != flag:
                raise InputError(f"the column {column!r} is both {given[column]} and {flag}")
    return given


def _matrix_flags(table: CellTable, named: dict[str, tuple[str, ...]]) -> dict[str, str]:
    for flag, names in named.items():
        # Naming the task and the label is needless here, but cannot mislead.
        if names and flag not in ("--task", "--target"):
            raise InputError(f"{table.source} has no named columns, so {flag} does not apply")
    if LABEL not in table.columns:
        raise InputError(f"{table.source} has no labels: it needs a cell array Y beside X")
    return {LABEL: "--target"} | ({TASK: "--task"} if TASK in table.columns else {})


def _targets(
    table: CellTable,
    names: list[str],
    has_task: bool,
    problem: ProblemChoice,
    positive: str | None,
    keep_case: list[str],
) -> tuple[Target, ...]:
    if has_task and len(names) > 1:
        raise InputError("several --target columns are each a task, so leave out --task")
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
    table: CellTable, given: dict[str, str], numbers: dict[str, FloatArray]
) -> dict[str, Role]:
    roles = {
        name: _ROLES.get(given[name]) if name in given else find_role(table, name, numbers)
        for name in table.columns
    }
    features = {name: role for name, role in roles.items() if role}
    if not features and table.matrix is None:
        raise InputError(" ".join([f"{table.source} has no column to learn from.", *table.notes]))
    return features


def _matrix_columns(table: CellTable) -> tuple[int, int] | None:
    """Most svmlight files count their features from 1."""
    if table.matrix is None:
        return None
    width = table.matrix.shape[1]
    skips_zero = sparse.issparse(table.matrix) and table.matrix.indices.all()
    return int(skips_zero and width > 1), width
