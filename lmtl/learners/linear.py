"""Scoring for models with one weight vector and one intercept a task."""

import numpy as np

from lmtl.arrays import FloatArray, IndexArray, Matrix

_BLOCK_ENTRIES = 2**15  # the gathered weights of one block stay in cache


def linear_scores(
    X: Matrix, tasks: IndexArray | None, coef: FloatArray, intercept: FloatArray
) -> FloatArray:
    """x·coef[t] + intercept[t] for each row's task t, or with no tasks, for every t.

    The code UNSEEN (−1) reads the last row, so append a shared model to score unseen tasks.
    """
    if tasks is None:
        scores: FloatArray = X @ coef.T
        scores += intercept
        return scores
    n_rows, n_features = X.shape
    if not isinstance(X, np.ndarray):
        rows = np.repeat(np.arange(n_rows), np.diff(X.indptr))
        return intercept[tasks] + np.bincount(rows, X.data * coef[tasks[rows], X.indices], n_rows)
    if n_rows == 1:
        return np.array([X[0] @ coef[tasks[0]] + intercept[tasks[0]]])
    scores = intercept[tasks]
    step = max(1, _BLOCK_ENTRIES // n_features)
    for start in range(0, n_rows, step):
        block = slice(start, start + step)
        scores[block] += np.einsum("ij,ij->i", X[block], coef.take(tasks[block], axis=0))
    return scores
