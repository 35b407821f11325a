"""Most words of a text collection occur in one row, and one column can stand for all of a row's."""

import numpy as np
from scipy import sparse

from lmtl.arrays import Matrix
from lmtl.learners.reduction import Expand, reduce_features


def reduce_with_lone_columns(X: Matrix) -> tuple[Matrix, Expand]:
    """`reduce_features`, after merging the sparse columns that only the same one row uses.

    The new columns are an orthonormal basis that holds the rows, so the optimum is the same.
    """
    if not sparse.issparse(X):
        return reduce_features(X)
    n_rows, n_features = X.shape
    is_lone = np.bincount(X.indices, minlength=n_features) == 1
    lone, common = np.flatnonzero(is_lone), np.flatnonzero(~is_lone)
    if len(lone) <= n_rows:
        return reduce_features(X)
    entries = X[:, lone].tocoo()
    norms = np.sqrt(np.bincount(entries.row, entries.data**2, n_rows))
    values = np.append(entries.data / np.where(norms, norms, 1)[entries.row], np.ones(len(common)))
    old = np.append(lone[entries.col], common)
    new = np.append(entries.row, n_rows + np.arange(len(common)))
    basis = sparse.csr_array((values, (old, new)), (n_features, n_rows + len(common)))
    reduced, expand = reduce_features((X @ basis).sorted_indices())
    return reduced, lambda W: np.asarray(expand(W) @ basis.T)
