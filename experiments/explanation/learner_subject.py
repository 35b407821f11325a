"""A learner that was fitted in Python, with arrays like those of its fit, or a table of numbers."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from lmtl.arrays import AnyArray, FloatArray, as_array
from lmtl.data_loaders.user_files.cells.number_cells import read_numbers
from lmtl.data_loaders.user_files.cells.spelling import as_cell, as_names, fold, show
from lmtl.data_loaders.user_files.cells.table import CellTable
from lmtl.data_loaders.user_files.formats.expected import Expected
from lmtl.data_loaders.user_files.formats.opening import Source, open_table
from lmtl.errors import InputError
from lmtl.experiments.explanation.columns import number_column
from lmtl.experiments.explanation.subject import Cases, Subject, coded_tasks, sampled_rows
from lmtl.labels import encode_labels, is_labelled
from lmtl.learners.base import Learner
from lmtl.task_ids import as_task_ids


def learner_subject(
    learner: Learner, X: Any, y: Any, tasks: Any, names: Sequence[str] = ()
) -> Subject:
    """Without `tasks`, every row is for all of them, and `y` has a column for each."""
    learner._check_fitted()
    matrix, notes = learner._same_features(X), list[str]()
    n_rows, n_features = matrix.shape
    given = [*names] or [*getattr(learner, "feature_names_in_", getattr(X, "columns", ()))]
    names = [str(name) for name in given] or [f"x{place}" for place in range(n_features)]
    rows, labels = sampled_rows(n_rows, shared=tasks is None), None
    if y is not None:
        labels = _coded(learner, as_array(y, "y"))
        width = len(learner.tasks_) if tasks is None else 1
        if len(labels) != n_rows or labels.size != n_rows * width:
            raise InputError(
                f"X has {n_rows} rows, but y has shape {labels.shape}; give each row's task and "
                "label, or with no tasks, a column of y for each of the model's"
            )
        labels = labels.reshape(n_rows, width)[rows]
    if tasks is None:
        ids, cases = (
            np.array(learner.tasks_, object),
            Cases.of(len(rows), len(learner.tasks_), labels),
        )
    else:
        long = None if labels is None else labels[:, 0]
        ids, cases = coded_tasks(learner, as_task_ids(tasks, n_rows)[rows], long, notes)
    matrix = matrix[rows]
    return Subject(
        learner,
        matrix,
        [number_column(name, [place], matrix, place) for place, name in enumerate(names)],
        pd.DataFrame({"column": names, "term": "", "shift": 0.0, "divisor": 1.0}),
        cases,
        ids,
        str(getattr(y, "name", None) or "the target"),
        () if learner.classes_ is None else tuple(map(str, learner.classes_.tolist())),
        are_rows_shared=tasks is None,
        n_rows=n_rows,
        notes=notes,
    )


def table_subject(
    learner: Learner,
    data: Source,
    task: str | None,
    targets: Sequence[str],
    *,
    decimal: str | None = None,
    date_order: str | None = None,
    **file_format: Any,
) -> Subject:
    """The features are the columns of the learner's names, or else all the others, in order."""
    names = [str(name) for name in getattr(learner, "feature_names_in_", ())]
    wanted = [*as_names(task), *targets]
    table, _ = open_table(data, Expected([*wanted, *names], **file_format))
    table, others = replace(table, decimal=decimal), [*map(table.find, wanted)]
    if table.matrix is not None:
        raise InputError(f"{table.source} has no named columns; load it in Python, and pass X")
    names = names or [name for name in table.columns if name not in others]
    if len(names) != learner.n_features_in_:
        raise InputError(
            f"the model was saved from Python with {learner.n_features_in_} unnamed features, but "
            f"{table.source} has {len(names)} ({show(names)}); name the columns that are no "
            "features with --task and --target"
        )
    X = np.column_stack([read_numbers(table, table.find(name)) for name in names])
    labels = [_read_labels(learner, table, table.find(name)) for name in targets]
    y = np.column_stack(labels) if labels else None
    tasks = None if task is None else list(table.columns[table.find(task)])
    subject = learner_subject(learner, X, y, tasks, names)
    return replace(subject, target=targets[0]) if len(targets) == 1 else subject


def _read_labels(learner: Learner, table: CellTable, name: str) -> AnyArray:
    if learner.classes_ is None:
        return read_numbers(table, name)
    known = {fold(as_cell(label)): label for label in learner.classes_.tolist()}
    meanings = {cell: known.get(fold(cell), cell) for cell in table.values(name)}
    return table.mapped(name, meanings, None, object)


def _coded(learner: Learner, y: AnyArray) -> FloatArray:
    coded, present = np.full(y.shape, np.nan), is_labelled(y)
    coded[present] = encode_labels(y[present], learner.problem_, learner.classes_)
    return (coded + 1) / 2 if learner.problem_ == "classification" else coded
