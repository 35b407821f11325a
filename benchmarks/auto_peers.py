"""The scikit-learn designs that a user might pick by hand instead of `auto`."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from lmtl.arrays import FloatArray, IndexArray, Matrix
from lmtl.task_data import TaskData

LINEAR_C = (0.01, 0.1, 1, 10, 100)

#: Rows, labels and task codes, one entry an example.
Long = tuple[Matrix, FloatArray, IndexArray]


def long_form(data: TaskData) -> Long:
    if data.task_codes is not None:
        return data.X, data.y, data.task_codes
    rows, tasks = np.nonzero(~np.isnan(data.y))
    is_dense = (data.X != 0).sum() >= 0.1 * np.prod(data.X.shape)
    X = data.X if is_dense else sparse.csr_array(data.X)
    return X[rows], data.y[rows, tasks], tasks


def pooled(X: Matrix, tasks: IndexArray, n_tasks: int) -> Matrix:
    """The features, and an intercept for each task."""
    members = sparse.eye_array(n_tasks, format="csr")[tasks]
    if sparse.issparse(X):
        return _stack([X, members])
    return np.hstack([X, members.toarray()])


def shared_plus_own(X: Matrix, tasks: IndexArray, n_tasks: int, own_scale: float) -> Matrix:
    """As `pooled`, and a second copy of the features in the task's own columns."""
    entries = sparse.coo_array(X)
    columns = entries.col + X.shape[1] * tasks[entries.row]
    shape = X.shape[0], X.shape[1] * n_tasks
    own = sparse.csr_array((own_scale * entries.data, (entries.row, columns)), shape)
    return _stack([sparse.csr_array(pooled(X, tasks, n_tasks)), own])


def used_columns(train: Matrix) -> IndexArray:
    """Leaving out the empty columns makes a sparse design far quicker to fit."""
    return np.unique(train.indices) if sparse.issparse(train) else np.arange(train.shape[1])


def rows_by_task(tasks: IndexArray, n_tasks: int) -> Iterator[IndexArray]:
    return (np.flatnonzero(tasks == task) for task in range(n_tasks))


def _stack(blocks: list[Matrix]) -> Matrix:
    stacked = sparse.hstack(blocks, format="csr")
    # liblinear takes 32-bit indices only.
    stacked.indices, stacked.indptr = sparse.safely_cast_index_arrays(stacked)
    return stacked
