"""Fewer features with the same optimum.

The penalties see only inner products of weights, and a weight outside the span of the rows changes
no score. So the weights can be sought in an orthonormal basis of any space that holds the rows.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from scipy import sparse
from scipy.linalg import solve_triangular
from scipy.linalg.lapack import dpstrf

from lmtl.arrays import FloatArray, Matrix

#: Turns weights for the reduced features into weights for the original ones.
Expand: TypeAlias = Callable[[FloatArray], FloatArray]

_MOST_ROWS = 2000  # beyond this, factoring the Gram matrix costs more than it saves
_SMALL = 2**18  # entries; a matrix this small is quicker dense, however sparse it is


def reduce_features(X: Matrix) -> tuple[Matrix, Expand]:
    """X without its all-zero columns and, if it is much wider than tall, in its row space."""
    n_rows, n_features = X.shape
    is_used = np.ravel((X != 0).sum(axis=0)) > 0
    is_used[0] |= not is_used.any()
    used = np.flatnonzero(is_used)
    if len(used) < n_features:
        X = X[:, used]
    from_row_space = None
    if 2 * n_rows < len(used) and n_rows <= _MOST_ROWS:
        X, from_row_space = _row_space(X)
    if sparse.issparse(X) and n_rows * len(used) <= max(_SMALL, 3 * X.nnz):
        X = X.toarray()

    def expand(W: FloatArray) -> FloatArray:
        full = np.zeros((len(W), n_features))
        full[:, used] = W if from_row_space is None else from_row_space(W)
        return full

    return X if sparse.issparse(X) else np.ascontiguousarray(X), expand


def _row_space(X: Matrix) -> tuple[FloatArray, Expand]:
    """A pivoted Cholesky factor of X Xᵀ holds the rows' coordinates in a basis of their span."""
    gram = X @ X.T
    factor, pivots, rank, _ = dpstrf(gram.toarray() if sparse.issparse(X) else gram, lower=True)
    factor, order = np.tril(factor[:, :rank]), pivots - 1

    def expand(W: FloatArray) -> FloatArray:
        mixture = np.zeros((len(W), X.shape[0]))
        mixture[:, order[:rank]] = solve_triangular(factor[:rank], W.T, lower=True, trans="T").T
        return np.asarray(mixture @ X)

    return factor[np.argsort(order)], expand
