"""A TaskData that a user made in Python, checked as a loader's or a file's has been."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from lmtl.arrays import FloatArray, as_array, as_matrix
from lmtl.errors import InputError, unknown_name
from lmtl.task_data import TaskData
from lmtl.task_ids import as_task_ids
from lmtl.weights import as_weights

_TARGETS = {
    "classification": '0 and 1, or with problem="regression", any numbers',
    "multiclass": "0, 1, 2, ..., one for each class",
    "regression": "finite numbers",
    "count": "finite numbers, none negative",
}


def checked(data: TaskData) -> TaskData:
    """With arrays in place of lists and pandas objects."""
    inputs = as_matrix(data.inputs) if data.preprocessor is None else data.inputs
    n_rows = inputs.shape[0] if sparse.issparse(inputs) else len(inputs)
    if data.problem not in _TARGETS:
        raise unknown_name("problem", data.problem, _TARGETS)
    try:
        y = np.asarray(data.y, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"y must hold {_TARGETS[data.problem]}: {error}") from None
    if y.ndim != (2 if data.tasks is None else 1) or len(y) != n_rows:
        raise InputError(f"X has {n_rows} rows, but y has shape {y.shape}")
    _check_targets(data, y[~np.isnan(y)])
    tasks = None if data.tasks is None else as_task_ids(data.tasks, n_rows)
    marks = {name: getattr(data, name) for name in ("held_out", "groups", "time")}
    marks = {name: as_array(values, name) for name, values in marks.items() if values is not None}
    for name, values in marks.items():
        if values.shape != (n_rows,):
            raise InputError(f"X has {n_rows} rows, but {name} has shape {values.shape}")
    if "held_out" in marks and marks["held_out"].dtype != bool:
        raise InputError("held_out must be True for each test row, and False for the others")
    if "held_out" in marks and len(set(marks["held_out"])) < 2:
        raise InputError("held_out must mark some rows, and not all")
    if data.weights is not None:
        marks["weights"] = np.array(as_weights(data.weights, (n_rows,)))
    return replace(data, inputs=inputs, y=y, tasks=tasks, **marks)


def _check_targets(data: TaskData, labels: FloatArray) -> None:
    if data.classes is not None:
        is_odd = ~np.isin(labels, data.classes)
    else:
        is_odd = np.isinf(labels) | (labels < 0) & (data.problem == "count")
    if is_odd.any():
        raise InputError(
            f"y must hold {_TARGETS[data.problem]}, but it holds {labels[is_odd][0]:g}"
        )
