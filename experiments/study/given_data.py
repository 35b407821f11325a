"""A TaskData that a user made in Python, checked as a loader's or a file's has been."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from lmtl.arrays import as_array, as_matrix
from lmtl.errors import InputError
from lmtl.task_data import TaskData
from lmtl.task_ids import as_task_ids


def checked(data: TaskData) -> TaskData:
    """With arrays in place of lists and pandas objects."""
    inputs = as_matrix(data.inputs) if data.preprocessor is None else data.inputs
    n_rows = inputs.shape[0] if sparse.issparse(inputs) else len(inputs)
    needed = 'y must hold 0 and 1, or with problem="regression", any numbers'
    try:
        y = np.asarray(data.y, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{needed}: {error}") from None
    if y.ndim != (2 if data.tasks is None else 1) or len(y) != n_rows:
        raise InputError(f"X has {n_rows} rows, but y has shape {y.shape}")
    if data.problem == "classification" and (odd := y[(y != 0) & (y != 1) & ~np.isnan(y)]).size:
        raise InputError(f"{needed}, but it holds {odd[0]:g}")
    tasks = None if data.tasks is None else as_task_ids(data.tasks, n_rows)
    marks = {name: getattr(data, name) for name in ("held_out", "groups", "time")}
    marks = {name: as_array(values, name) for name, values in marks.items() if values is not None}
    for name, values in marks.items():
        if values.shape != (n_rows,):
            raise InputError(f"X has {n_rows} rows, but {name} has shape {values.shape}")
    if "held_out" in marks and marks["held_out"].dtype != bool:
        raise InputError("held_out must be True for each test row, and False for the others")
    return replace(data, inputs=inputs, y=y, tasks=tasks, **marks)
