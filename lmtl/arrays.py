"""Array types, and the one check that feature matrices pass."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lmtl.errors import InputError

FloatArray: TypeAlias = NDArray[np.float64]
IndexArray: TypeAlias = NDArray[np.intp]
BoolArray: TypeAlias = NDArray[np.bool_]
AnyArray: TypeAlias = NDArray[Any]
#: A C-contiguous float64 array, or a float64 CSR array with sorted, unrepeated indices of
#: 32 or 64 bits. It may be read-only or the caller's own: never write to it.
Matrix: TypeAlias = Any

#: Squares of larger values overflow when summed.
LARGEST_VALUE = 1e150


def as_matrix(X: Any) -> Matrix:
    """Check that X is a table of finite numbers, and copy it only if its layout needs that."""
    if sparse.issparse(X):
        matrix = _as_csr(X)
        values = matrix.data
    else:
        matrix = _as_dense(X)
        values = matrix.reshape(-1)
    if matrix.ndim != 2 or 0 in matrix.shape:
        raise InputError(f"X must be rows by features, neither empty, not shape {matrix.shape}")
    # One BLAS pass, which allocates nothing, clears all ordinary input.
    if not np.vdot(values, values) < LARGEST_VALUE**2:
        check_values(matrix)
    return matrix


def check_values(matrix: Matrix) -> None:
    """Name the first entry that is not finite or is too large to learn from."""
    values = matrix.data if sparse.issparse(matrix) else matrix.reshape(-1)
    bad = np.flatnonzero(~(np.abs(values) <= LARGEST_VALUE))
    if not bad.size:
        return
    first = int(bad[0])
    if sparse.issparse(matrix):
        row, column = np.searchsorted(matrix.indptr, first, "right") - 1, matrix.indices[first]
    else:
        row, column = divmod(first, matrix.shape[1])
    raise InputError(
        f"X holds {values[first]} at row {row}, column {column} (counted from 0); features must "
        f"be finite and at most {LARGEST_VALUE:g} in size, so impute or drop such values"
    )


def _as_dense(X: Any) -> Matrix:
    try:
        return np.asarray(X).astype(np.float64, order="C", casting=_casting(X), copy=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"X must hold real numbers only: {error}") from None


def _casting(X: Any) -> Any:
    return "safe" if np.iscomplexobj(X) else "unsafe"


def _as_csr(X: Any) -> Matrix:
    if np.iscomplexobj(X):
        raise InputError("X must hold real numbers only, not complex ones")
    is_ready = X.format == "csr" and X.dtype == np.float64 and X.has_canonical_format
    if is_ready:
        return X if isinstance(X, sparse.csr_array) else sparse.csr_array(X)
    matrix = sparse.csr_array(X, dtype=np.float64, copy=True)
    matrix.sum_duplicates()
    return matrix
