"""Each task's own solution for each alpha, found on as few features as give the same optimum."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from lmtl.arrays import BoolArray, FloatArray, IndexArray, Matrix
from lmtl.learners.reduction import reduce_features
from lmtl.learners.reference.solvers import Solver, Weights
from lmtl.samples import Samples

_BATCH_WEIGHTS = 2**21
_ALL = slice(None)


class TaskPath(NamedTuple):
    task: int
    #: The columns that `weights` covers. The task's other weights are zero.
    columns: IndexArray | slice
    #: Alphas by columns.
    weights: FloatArray
    intercepts: FloatArray


def own_rows_paths(
    solver: Solver, samples: Samples, is_wanted: BoolArray, alphas: Sequence[float]
) -> Iterator[TaskPath]:
    for (task, rows, y), weights in zip(samples.by_task(), samples.weights_by_task(), strict=False):
        if is_wanted[task]:
            X, columns = _own_columns(rows)
            path = _reduced_path(solver, X, y, alphas, weights)
            yield TaskPath(task, columns, path[:, :-1], path[:, -1])


def shared_rows_paths(
    solver: Solver, samples: Samples, is_wanted: BoolArray, alphas: Sequence[float]
) -> Iterator[TaskPath]:
    """X is reduced once, and read once for each batch of tasks to undo that."""
    X, expand = reduce_features(samples.X)
    labels, tasks = samples.label_matrix(np.nan), np.flatnonzero(is_wanted)
    counts = None if samples.weights is None else replace(samples, y=samples.weights).label_matrix()
    size = max(1, _BATCH_WEIGHTS // (len(alphas) * samples.X.shape[1]))
    for start in range(0, len(tasks), size):
        batch = tasks[start : start + size]
        Y = labels[:, batch]
        is_known = ~np.isnan(Y)
        is_whole = is_known.all(axis=0) & (counts is None)
        paths = np.empty((len(batch), len(alphas), X.shape[1] + 1))
        if is_whole.any():
            paths[is_whole] = solver.paths(X, Y[:, is_whole], alphas)
        for place in np.flatnonzero(~is_whole):
            rows = np.flatnonzero(is_known[:, place])
            own = None if counts is None else counts[rows, batch[place]]
            paths[place] = _reduced_path(solver, X[rows], Y[rows, place], alphas, own)
        weights = np.split(expand(paths[..., :-1].reshape(-1, X.shape[1])), len(batch))
        for task, each, path in zip(batch.tolist(), weights, paths, strict=True):
            yield TaskPath(task, _ALL, each, path[:, -1])


def _own_columns(X: Matrix) -> tuple[Matrix, IndexArray | slice]:
    """A small task's sparse rows on the columns that they use, at no cost for the others."""
    if not sparse.issparse(X) or not 0 < X.nnz < X.shape[1]:
        return X, _ALL
    columns, indices = np.unique(X.indices, return_inverse=True)
    shape = X.shape[0], len(columns)
    return sparse.csr_array((X.data, indices, X.indptr), shape), columns.astype(np.intp)


def _reduced_path(
    solver: Solver, X: Matrix, y: FloatArray, alphas: Sequence[float], weights: Weights
) -> FloatArray:
    reduced, expand = reduce_features(X)
    path = solver.path(reduced, y, alphas, weights)
    return np.column_stack([expand(path[:, :-1]), path[:, -1]])
