"""A model that knows its columns, with a file's or a frame's rows."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_consistent_length

from lmtl.arrays import FloatArray, as_array
from lmtl.data_loaders.estimators.base import MultitaskEstimator
from lmtl.data_loaders.estimators.conventions import input_errors
from lmtl.data_loaders.file_model import FileModel
from lmtl.data_loaders.file_model.examples import Examples
from lmtl.data_loaders.file_model.shift import report
from lmtl.data_loaders.user_files import FileLayout, FileRows, Source, read_rows
from lmtl.data_loaders.user_files.cells.table import CellTable
from lmtl.data_loaders.user_files.rows import read_labels
from lmtl.errors import InputError
from lmtl.experiments.explanation.file_columns import file_columns
from lmtl.experiments.explanation.subject import Cases, Subject, coded_tasks, sampled_rows


def file_subject(
    model: FileModel, data: Source, *, accept_shift: bool, **file_format: Any
) -> Subject:
    read = read_rows(data, model.layout, labelled=False, **file_format)
    notes: list[str] = []
    y = _labels(read.table, model.layout, notes)
    return _subject(model, read, y, notes, accept_shift)


def estimator_subject(
    estimator: MultitaskEstimator, X: Any, y: Any, *, accept_shift: bool
) -> Subject:
    model, reader = estimator.model_, estimator._reader_
    with input_errors():
        table = estimator._table(X)
        read = reader.further(table, model.layout, labelled=False)
        if y is not None:
            y = estimator._coded(as_array(y, "y"))
            check_consistent_length(table, y)
            y = y.reshape(len(y), len(model.layout.targets))
            y = y if read.tasks is None else y[:, 0]
    places = [place for place in range(table.shape[1]) if place != reader.task_place]
    return _subject(model, read, y, [], accept_shift, [f"x{place}" for place in places])


def _subject(
    model: FileModel,
    read: FileRows,
    y: FloatArray | None,
    notes: list[str],
    accept_shift: bool,
    matrix_names: Sequence[str] = (),
) -> Subject:
    """`y` is coded as the model's layout has it."""
    findings = model.profile.check(Examples.of(read, read.layout), model.preprocessor)
    if not accept_shift:
        source = Path(read.table.source).name
        report.refuse_broken_columns(findings, source, "explain on these rows all the same")
    notes += [*read.notes, *report.notes(findings, read.row_numbers)]
    layout, learner = model.layout, model.learner
    rows = sampled_rows(len(read.inputs), shared=read.tasks is None)
    inputs, y = read.inputs[rows], None if y is None else y[rows]
    if read.tasks is None:
        ids = np.array(learner.tasks_, object)
        columns = pd.Index(layout.task_names, dtype=object).get_indexer(ids)
        cases = Cases.of(len(rows), len(ids), None if y is None else y[:, columns])
    else:
        ids, cases = coded_tasks(learner, read.tasks[rows], y, notes)
    return Subject(
        learner,
        model.preprocessor.transform(inputs),
        *file_columns(model, inputs, read.table, rows, matrix_names),
        cases,
        ids,
        *_target(layout),
        are_rows_shared=read.tasks is None,
        n_rows=len(read.inputs),
        notes=notes,
    )


def _target(layout: FileLayout) -> tuple[str, tuple[str, ...]]:
    first = layout.targets[0]
    name = first.name if len(layout.targets) == 1 else "each target"
    if layout.form == "one-against-rest":
        return name, ("the rest", "each class against the rest")
    if first.positive is None:
        return name, first.labels
    is_alike = all(each.spellings == first.spellings for each in layout.targets)
    return name, first.spellings if is_alike else ("negative", "its positive class")


def _labels(table: CellTable, layout: FileLayout, notes: list[str]) -> FloatArray | None:
    present = {name: each for each in layout.targets if (name := table.look_up(each.name))}
    if not present:
        return None
    for name, target in present.items():
        table = table.with_codes(name, target.labels)
    try:
        return read_labels(table, layout, {})
    except InputError as error:
        notes.append(f"The labels were left aside: {error}.")
        return None
