"""Fewer features with the same optimum.

A weight outside the span of the rows changes no score. So under a penalty that sees only inner
products of weights, they can be sought in an orthonormal basis of any space that holds the rows.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.linalg import solve_triangular
from scipy.linalg.lapack import dpstrf

from lmtl.arrays import FloatArray, Matrix, as_dense

#: Turns weights for the reduced features into weights for the original ones.
type Expand = Callable[[FloatArray], FloatArray]

_MOST_ROWS = 2000  # beyond this, factoring the Gram matrix costs more than it saves
_SMALL = 2**18  # entries; a matrix this small is quicker dense, however sparse it is


def reduce_features(X: Matrix, n_tasks: int = 1, *, mix: bool = True) -> tuple[Matrix, Expand]:
    """X without its all-zero columns and, if much wider than tall, `mix`ed into its row space."""
    n_rows, n_features = X.shape
    is_sparse = sparse.issparse(X)
    is_used = np.bincount(X.indices, minlength=n_features) > 0 if is_sparse else X.any(axis=0)
    is_used[0] |= not is_used.any()
    used = np.flatnonzero(is_used)
    if len(used) < n_features:
        X = X[:, used]
    from_row_space = None
    # Roughly, an iteration's cost as it is, in products with one dense entry.
    cost = 4 * X.nnz + 20 * n_tasks * len(used) if is_sparse else X.size
    if mix and 2 * n_rows < len(used) and n_rows <= _MOST_ROWS and n_rows**2 < cost:
        X, from_row_space = _row_space(X)
    elif is_sparse and _is_quicker_dense(X):
        X = X.toarray()

    def expand(W: FloatArray) -> FloatArray:
        full = np.zeros((len(W), n_features))
        full[:, used] = W if from_row_space is None else from_row_space(W)
        return full

    return X if sparse.issparse(X) else np.ascontiguousarray(X), expand


def _is_quicker_dense(X: Matrix) -> bool:
    return bool(X.shape[0] * X.shape[1] <= max(_SMALL, 3 * X.nnz))


def _row_space(X: Matrix) -> tuple[FloatArray, Expand]:
    """A pivoted Cholesky factor of X Xᵀ holds the rows' coordinates in a basis of their span."""
    factor, pivots, rank, _ = dpstrf(as_dense(X @ X.T), lower=True)
    if rank == 0:  # the entries are so small that their squares underflow
        return np.zeros((X.shape[0], 1)), lambda W: np.zeros((len(W), X.shape[1]))
    factor, order = np.tril(factor[:, :rank]), pivots - 1

    def expand(W: FloatArray) -> FloatArray:
        mixture = np.zeros((len(W), X.shape[0]))
        mixture[:, order[:rank]] = solve_triangular(factor[:rank], W.T, lower=True, trans="T").T
        return np.asarray(mixture @ X)

    return factor[np.argsort(order)], expand
