"""Scoring for models with one weight vector and one intercept a task."""

from collections.abc import Iterator

import numpy as np

from lmtl.arrays import FloatArray, IndexArray, Matrix

_BLOCK_ENTRIES = 2**15  # the gathered weights of one block stay in cache
_FEWEST_PRODUCT_ROWS = 64


def linear_scores(
    X: Matrix, tasks: IndexArray | None, coef: FloatArray, intercept: FloatArray
) -> FloatArray:
    """x·coef[t] + intercept[t] for each row's task t, or with no tasks, for every t.

    The code UNSEEN (−1) reads the last row, so append a shared model to score unseen tasks.
    """
    if tasks is None:
        scores = _products(X, coef.T)
        scores += intercept
        return scores
    n_rows = X.shape[0]
    if not isinstance(X, np.ndarray):
        rows = np.repeat(np.arange(n_rows), np.diff(X.indptr))
        return intercept[tasks] + np.bincount(rows, X.data * coef[tasks[rows], X.indices], n_rows)
    scores = intercept[tasks]
    for block in _blocks(X, 1):
        scores[block] += np.einsum("ij,ij->i", X[block], coef.take(tasks[block], axis=0))
    return scores


def _products(X: Matrix, weights: FloatArray) -> FloatArray:
    """X @ weights. With few tasks, BLAS is twice as fast on blocks that it need not repack."""
    if not isinstance(X, np.ndarray) or len(X) <= _FEWEST_PRODUCT_ROWS:
        return np.asarray(X @ weights)
    weights = np.ascontiguousarray(weights)
    products = np.empty((len(X), weights.shape[1]))
    for block in _blocks(X, _FEWEST_PRODUCT_ROWS):
        np.matmul(X[block], weights, out=products[block])
    return products


def _blocks(X: FloatArray, fewest_rows: int) -> Iterator[slice]:
    step = max(fewest_rows, _BLOCK_ENTRIES // X.shape[1])
    return (slice(start, start + step) for start in range(0, len(X), step))
