"""Products that work alike on dense and sparse matrices, and blocks that bound their memory."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from lmtl.arrays import FloatArray, IndexArray, Matrix, as_dense

_BLOCK_ENTRIES = 2**19
_FEWEST_BLOCK_ROWS = 16
#: BLAS beats a sparse product on a column that has more than this share of entries.
_BLAS_SHARE = 0.04
_JITTER = 1e-11


def row_blocks(n_rows: int, width: int) -> Iterator[slice]:
    """Runs of rows that stay in the processor's cache at this many values a row."""
    step = max(_BLOCK_ENTRIES // max(width, 1), _FEWEST_BLOCK_ROWS)
    return (slice(start, start + step) for start in range(0, n_rows, step))


def entry_rows(X: Matrix) -> IndexArray:
    """The row of each stored entry of a CSR array."""
    return np.repeat(np.arange(X.shape[0]), np.diff(X.indptr))


def row_squares(X: Matrix) -> FloatArray:
    """Each row's squared norm."""
    if sparse.issparse(X):
        return np.asarray(np.bincount(entry_rows(X), X.data**2, X.shape[0]), np.float64)
    return np.asarray(np.einsum("ij,ij->i", X, X))


def gram(X: Matrix) -> FloatArray:
    """XXᵀ."""
    if not sparse.issparse(X):
        return np.asarray(X @ X.T)
    counts = np.bincount(X.indices, minlength=X.shape[1])
    is_common = counts > max(_BLAS_SHARE * X.shape[0], 1)
    return gram(as_dense(X[:, is_common])) + as_dense((rare := X[:, ~is_common]) @ rare.T)


def add_noise(covariance: FloatArray, noise: FloatArray | float) -> None:
    """Add to the diagonal, with enough more that rounding cannot make a factorisation fail."""
    diagonal = covariance.ravel()[:: len(covariance) + 1]
    diagonal += noise + _JITTER * diagonal


def squared_distances(left: FloatArray, right: FloatArray) -> FloatArray:
    """Between each row of `left` and each row of `right`."""
    distances = left @ right.T
    distances *= -2
    distances += row_squares(left)[:, None]
    distances += row_squares(right)
    return np.asarray(np.maximum(distances, 0, out=distances))
