"""A table's rows as inputs, tasks and labels, under a layout."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import filterfalse

import numpy as np

from lmtl.arrays import AnyArray, FloatArray
from lmtl.data_loaders.user_files.cells.known_values import KnownValues
from lmtl.data_loaders.user_files.cells.spelling import (
    as_task_id,
    counted,
    fold,
    show,
    usual_spellings,
)
from lmtl.data_loaders.user_files.cells.table import CellTable
from lmtl.data_loaders.user_files.inputs import read_number_column
from lmtl.data_loaders.user_files.layout import FileLayout
from lmtl.data_loaders.user_files.targets import against_the_rest, check_counts, code_classes
from lmtl.errors import InputError
from lmtl.task_ids import TaskId, sort_key


def labelled_rows(table: CellTable, targets: Sequence[str]) -> CellTable:
    has_label = np.zeros(len(table), bool)
    for name in targets:
        has_label |= table.is_filled(name)
    if has_label.all():
        return table
    if not has_label.any():
        raise InputError(f"{table.source}: no row has a label in {show(targets)}")
    skipped = np.array(table.places)[~has_label].tolist()
    table.notes.append(f"Skipped {counted(len(skipped), 'row')} with no label: {show(skipped)}.")
    return table.keep_rows(has_label)


def read_tasks(
    table: CellTable, layout: FileLayout, *, labelled: bool = True
) -> tuple[AnyArray | None, FileLayout]:
    """Each row's task, spelled as the layout has it, and the layout with any new tasks."""
    if layout.task is None:
        is_wide = layout.form == "wide"
        names = [each.name for each in layout.targets] if is_wide else layout.targets[0].labels
        return None, replace(layout, task_names=tuple(names))
    name, keep_case = table.find(layout.task), layout.task in layout.keep_case
    cells = table.columns[name]
    if "" in cells:
        raise table.error_at(name, "", "names no task, but every row needs one")
    known = {str(task): task for task in layout.task_names}
    values, distinct = KnownValues(known, keep_case=keep_case), list(dict.fromkeys(cells))
    # Only rows to learn from may tell 7 from 007 by having both.
    unknown = set(values.unknown(distinct) if labelled else filterfalse(values.fits, distinct))
    found = usual_spellings(filter(unknown.__contains__, cells), keep_case=keep_case)
    new = {key: as_task_id(spelling) for key, spelling in found.items()}
    matched = values.match(table, name, filterfalse(unknown.__contains__, distinct))
    ids: dict[str, TaskId] = {cell: new[fold(cell, keep_case=keep_case)] for cell in unknown}
    ids |= {cell: known[value] for cell, value in matched.items()}
    are_integers = all(isinstance(task, int) for task in ids.values())
    task_names = (*layout.task_names, *sorted(new.values(), key=sort_key))
    tasks = table.mapped(name, ids, None, np.int64 if are_integers else object)
    return tasks, replace(layout, task_names=task_names)


def read_labels(
    table: CellTable, layout: FileLayout, parsed: Mapping[str, FloatArray]
) -> FloatArray:
    """`y`. A target that the table lacks has no labels."""
    columns = []
    for target in layout.targets:
        if (name := table.look_up(target.name)) is None:
            columns.append(np.full((len(table), 1), np.nan))
        elif target.labels:
            codes = code_classes(table, name, target, target.name in layout.keep_case)
            is_many = layout.problem == "multiclass"
            columns.append(codes[:, None] if is_many else against_the_rest(codes, target))
        else:
            columns.append(read_number_column(table, layout, target.name, parsed)[:, None])
            if layout.problem == "count":
                check_counts(table, name, columns[-1])
    return columns[0].ravel() if layout.form == "long" else np.hstack(columns)


def note_merged_cases(table: CellTable, name: str) -> None:
    """Say so if spellings that differ in letter case are read as one."""
    first: dict[str, str] = {}
    for value in table.values(name):
        other = first.setdefault(fold(value), value)
        if fold(other, keep_case=True) != fold(value, keep_case=True):
            table.notes.append(
                f"In the column {name!r}, letter case is ignored, so {show([other])} and "
                f"{show([value])} are one; to keep them apart, pass --keep-case."
            )
            return
