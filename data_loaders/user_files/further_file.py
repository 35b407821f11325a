"""Reads a further file for a fitted model, with the columns and codes of its first one."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
from scipy import sparse

from lmtl.arrays import AnyArray, FloatArray
from lmtl.data_loaders.user_files.cells.category_cells import find_codes, is_case_sensitive
from lmtl.data_loaders.user_files.cells.date_cells import find_date_order, read_times
from lmtl.data_loaders.user_files.cells.spelling import as_names, fold, show
from lmtl.data_loaders.user_files.cells.table import CellTable
from lmtl.data_loaders.user_files.date_features import with_date_features, with_later_dates
from lmtl.data_loaders.user_files.file_tasks import with_file_tasks
from lmtl.data_loaders.user_files.flags import find_columns
from lmtl.data_loaders.user_files.formats.expected import Expected
from lmtl.data_loaders.user_files.formats.frames import is_frame
from lmtl.data_loaders.user_files.formats.opening import Source, open_table
from lmtl.data_loaders.user_files.inputs import RawInputs, learn_spellings, read_inputs
from lmtl.data_loaders.user_files.layout import DateOrder, DateStyle, FileLayout
from lmtl.data_loaders.user_files.roles import find_role, only_value
from lmtl.data_loaders.user_files.row_weights import weighted_rows
from lmtl.data_loaders.user_files.rows import labelled_rows, read_labels, read_tasks
from lmtl.data_loaders.user_files.series import as_forecasts, find_styles
from lmtl.data_loaders.user_files.targets import find_targets, with_new_classes
from lmtl.errors import InputError
from lmtl.parameters import check_parameters
from lmtl.task_data import TaskData


@dataclass(frozen=True)
class FileRows:
    #: For the model's fitted preprocessor.
    inputs: RawInputs
    #: None if the layout has no task column.
    tasks: AnyArray | None
    #: None unless labels were asked for.
    y: FloatArray | None
    #: None unless labels were asked for and the layout has a time column.
    time: AnyArray | None
    #: The layout with this file's new tasks at the end and, if labelled, its new categories and
    #: features. An updated model must be saved with it.
    layout: FileLayout
    #: Where each row is in the file.
    row_numbers: tuple[int, ...]
    #: What was skipped or assumed.
    notes: tuple[str, ...]
    #: The rows' cells, of columns that the layout lacks too.
    table: CellTable
    #: The SHA-256 of each file, by its name.
    sources: dict[str, str]
    #: None unless labels were asked for and the layout has a column of weights.
    weights: FloatArray | None = None
    #: The cells of the series in `keep`, which a table of forecasts no longer has.
    kept_series: dict[str, Sequence[str]] = field(default_factory=dict)


def read_rows(
    path: Source,
    layout: FileLayout,
    *,
    labelled: bool,
    targets: Sequence[str] = (),
    weight: str | None = None,
    decimal: Literal[".", ","] | None = None,
    date_order: DateOrder | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    header: bool | None = None,
    keep: Sequence[str] = (),
    is_test: bool = False,
) -> FileRows:
    """The file's rows in order: all of them, or if `labelled`, those that have a label.

    In the wide form, `targets` that the layout lacks become new tasks. `weight` names a
    column of weights in place of the layout's. The file must have the columns in `keep`. Rows
    that are for a test add nothing to what the layout uses.
    """
    check_parameters(read_rows, {"decimal": decimal, "date_order": date_order, "header": header})
    wanted = _wanted(layout, labelled)
    expected = Expected(
        [*wanted, *as_names(keep)],
        _known_values(layout),
        sheet,
        encoding,
        layout.header if header is None else header,
        _orders(layout),
    )
    table, sources = open_table(path, expected)
    marks = {style.decimal for style in layout.number_styles.values()} - {None}
    earlier = layout.decimal or (marks.pop() if len(marks) == 1 else None)
    table = replace(table, decimal=decimal, earlier_decimal=earlier).with_gaps(layout.missing)
    if table.unsaved:
        learned = [*as_names(targets), *as_names(layout.time), *layout.idle] if labelled else []
        table.check_saved(map(table.look_up, [*wanted, *learned]))
    if (table.matrix is None) != (layout.matrix_columns is None):
        kind = "named columns" if layout.matrix_columns is None else "an svmlight or MATLAB file"
        raise InputError(f"the model was fitted on {kind}, which {table.source} does not match")
    table.check_present(table.look_up(name) for name in wanted if name not in layout.optional)
    if layout.task and layout.task_from and not table.look_up(layout.task) and not is_frame(path):
        known = set(map(str, layout.task_names))
        table = with_file_tasks(table, layout.task, layout.task_from, known)
    table = _with_optional_columns(table, layout)
    asked = _asked_targets(table, layout, as_names(targets)) if labelled else []
    kept: dict[str, Sequence[str]] = {}
    if layout.lags:
        layout, asked = _with_new_series(table, layout, asked), []
        assert layout.lags
        column = layout.lags.time and table.find(layout.lags.time)
        order = date_order or (
            find_date_order(table, column, layout.date_order) if column else None
        )
        table, kept = as_forecasts(
            table, layout.lags, order, labelled=labelled, keep=as_names(keep)
        )
    n_known = len(layout.task_names)
    parsed: dict[str, FloatArray] = {}
    weights = None
    if labelled:
        layout = _with_weight(table, layout, weight)
        table = _with_class_codes(table, layout)
        layout = _with_new_targets(table, layout, asked)
        present = [name for each in layout.targets if (name := table.look_up(each.name))]
        table = labelled_rows(table, present or [table.find(layout.targets[0].name)])
        table, weights = weighted_rows(table, layout.weight)
        layout = _with_new_classes(table, layout)
        if absent := [each.name for each in layout.targets if not table.look_up(each.name)]:
            table.notes.append(f"Found no column for the targets {show(absent)}.")
        if not is_test:
            layout = with_later_dates(table, layout, date_order)
        layout = with_new_features(
            table, replace(layout, idle={}) if is_test else layout, date_order
        )
    table = with_date_features(table, layout, date_order)
    if labelled:
        layout = learn_spellings(table, layout, parsed)
    tasks, layout = read_tasks(table, layout, labelled=labelled)
    if labelled and (new := layout.task_names[n_known:]):
        table.notes.append(f"New tasks: {show(new)}.")
    inputs = read_inputs(table, layout, parsed)
    y = read_labels(table, layout, parsed) if labelled else None
    time = None
    if labelled and layout.time is not None:
        column = table.find(layout.time)
        order = date_order or find_date_order(table, column, layout.date_order)
        time = read_times(table, column, order)
        layout = replace(layout, date_order=layout.date_order or order)
    return FileRows(
        inputs,
        tasks,
        y,
        time,
        layout,
        tuple(table.row_numbers),
        tuple(table.notes),
        table,
        sources,
        weights,
        kept,
    )


def with_test_rows(data: TaskData, test: FileRows) -> TaskData:
    """The data, and after it the rows of another file, held out."""
    assert test.y is not None
    new = test.layout.task_names[data.n_tasks :]
    if new and data.tasks is None:
        raise InputError(f"{test.table.source} has classes that training lacks: {show(new)}")
    return replace(
        data,
        inputs=data.inputs.followed_by(test.inputs),
        y=np.concatenate([data.y, test.y]),
        tasks=_followed(data.tasks, test.tasks),
        task_names=test.layout.task_names,
        weights=_followed(data.weights, test.weights),
        class_names=data.class_names and test.layout.targets[0].labels,
        time=_followed(data.time, test.time),
        held_out=np.arange(data.n_rows + len(test.y)) >= data.n_rows,
        sources={**data.sources, **{f"{name} (test)": sha for name, sha in test.sources.items()}},
    )


def _followed(first: AnyArray | None, second: AnyArray | None) -> AnyArray | None:
    return None if first is None or second is None else np.concatenate([first, second])


def _wanted(layout: FileLayout, labelled: bool) -> list[str]:
    """The columns that the file itself should have."""
    names = [*as_names(layout.task), *layout.used_columns]
    if lags := layout.lags:
        own = [*as_names(lags.time), *lags.series]
        return [name for name in dict.fromkeys(names + own) if name in layout.columns]
    names += [each.name for each in layout.targets] if labelled else []
    return [name for name in names if not (layout.task_from and name == layout.task)]


def _orders(layout: FileLayout) -> list[list[str]]:
    """The columns of a file with no header: the first file's, with or without the labels."""
    labels = {each.name for each in layout.targets} if not layout.lags else set()
    unlabelled = [name for name in layout.columns if name not in labels]
    return [list(layout.columns), unlabelled] if layout.columns else []


def _with_optional_columns(table: CellTable, layout: FileLayout) -> CellTable:
    absent = [n for n in layout.used_columns if n in layout.optional and not table.look_up(n)]
    if not absent:
        return table
    table.notes.append(f"Found no column {show(absent)}, so took it as blank.")
    return replace(table, columns={**table.columns, **{name: [""] * len(table) for name in absent}})


def _asked_targets(table: CellTable, layout: FileLayout, names: Sequence[str]) -> list[str]:
    """A pattern leaves out the columns that the first file had for another purpose."""
    if table.matrix is not None:
        return []
    targets = layout.lags.series if layout.lags else [each.name for each in layout.targets]
    others = [*as_names(layout.task), *as_names(layout.time), *layout.features, *layout.columns]
    taken = {table.look_up(name) for name in others if name not in targets}
    return list({each: None for name in names for each in find_columns(table, name, taken)})


def _with_new_series(table: CellTable, layout: FileLayout, names: list[str]) -> FileLayout:
    lags = layout.lags
    assert lags
    known = set(map(table.look_up, lags.series))
    new = [name for name in names if name not in known]
    if new and lags.task is not None:
        raise InputError(f"the model's target is {show(lags.series)}, not {show(new)}")
    return replace(layout, lags=replace(lags, series=lags.series | find_styles(table, new)))


def _known_values(layout: FileLayout) -> dict[str, Sequence[object]]:
    tasks = dict.fromkeys(as_names(layout.task), layout.task_names)
    return {**layout.categories, **{each.name: each.labels for each in layout.targets}, **tasks}


def _with_class_codes(table: CellTable, layout: FileLayout) -> CellTable:
    """NA is a class where it was one before, or where it may be a new one."""
    for target in layout.targets:
        if name := table.look_up(target.name):
            may_grow = bool(target.labels) and target.positive is None
            new = find_codes(table, name, target.labels) if may_grow else ()
            table = table.with_codes(name, [*target.labels, *new])
    return table


def _with_weight(table: CellTable, layout: FileLayout, name: str | None) -> FileLayout:
    if name is None:
        return layout
    column = table.find(name)
    used = [*as_names(layout.task), *layout.used_columns, *(each.name for each in layout.targets)]
    if column in map(table.look_up, used):
        raise InputError(f"{column!r} cannot hold the weights, as the model has another use for it")
    idle = {other: word for other, word in layout.idle.items() if table.look_up(other) != column}
    return replace(layout, weight=column, idle=idle)


def _with_new_classes(table: CellTable, layout: FileLayout) -> FileLayout:
    """Many classes, which all targets share, with those that this table adds at the end."""
    grown = layout.targets[0]
    if not grown.labels or grown.positive is not None:
        return layout
    for target in layout.targets:
        if (name := table.look_up(target.name)) and table.filled(name):
            grown = with_new_classes(table, name, grown, target.name in layout.keep_case)
    if layout.problem == "multiclass" and (new := grown.labels[len(layout.targets[0].labels) :]):
        table.notes.append(f"New classes: {show(new)}.")
    return replace(layout, targets=tuple(replace(grown, name=t.name) for t in layout.targets))


def with_new_features(
    table: CellTable, layout: FileLayout, order: DateOrder | None = None
) -> FileLayout:
    """Idle columns that now say something, and svmlight features beyond the last one."""
    if layout.matrix_columns is not None:
        start, stop = layout.matrix_columns
        if table.matrix is not None and sparse.issparse(table.matrix):
            stop = max(stop, table.matrix.shape[1])
        return replace(layout, matrix_columns=(start, stop))
    targets = {table.look_up(each.name) for each in layout.targets}
    features, idle, cased = dict(layout.features), dict(layout.idle), list(layout.keep_case)
    dates = dict(layout.dates)
    for name, word in layout.idle.items():
        if (column := table.look_up(name)) is None:
            continue
        if column in targets:
            del idle[name]
            continue
        if (now := only_value(table, column)) is not None and fold(now) in ("", fold(word)):
            continue
        if role := find_role(table, column, {}, order, has_changed=True):
            if isinstance(role, DateStyle):
                dates[name] = role
            features |= role.features(name) if isinstance(role, DateStyle) else {name: role}
            del idle[name]
            cased += [name] if role == "category" and is_case_sensitive(table, column) else []
    return replace(layout, features=features, dates=dates, idle=idle, keep_case=tuple(cased))


def _with_new_targets(table: CellTable, layout: FileLayout, names: Sequence[str]) -> FileLayout:
    known = {table.look_up(each.name) for each in layout.targets}
    new = [name for name in names if name not in known]
    first = layout.targets[0]
    if new and layout.form != "wide":
        raise InputError(f"the model's target is {first.name!r}, not {show(new)}")
    if not new:
        return layout
    if clash := set(new).intersection(map(table.look_up, layout.used_columns)):
        raise InputError(f"{show(sorted(clash))} cannot be a target, as the model learns from it")
    if layout.problem == "multiclass":
        return replace(layout, targets=(*layout.targets, *(replace(first, name=n) for n in new)))
    added = find_targets(
        table, new, problem=layout.problem, positive=None, keep_case=(), known=layout.targets
    )
    return replace(layout, targets=(*layout.targets, *added))
