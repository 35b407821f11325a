"""Array types, and the one check that feature matrices pass."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from lmtl.errors import InputError

type FloatArray = NDArray[np.float64]
type IndexArray = NDArray[np.intp]
type BoolArray = NDArray[np.bool_]
type AnyArray = NDArray[Any]
#: A C-contiguous float64 array, or a float64 CSR array with sorted, unrepeated indices of
#: 32 or 64 bits. It may be read-only or the caller's own: never write to it.
type Matrix = Any

#: Squares of larger values overflow when summed.
LARGEST_VALUE = 1e150
_LARGEST_SQUARE = LARGEST_VALUE**2


def as_matrix(X: Any) -> Matrix:
    """Check that X is a table of finite numbers, and copy it only if its layout needs that."""
    if isinstance(X, np.ndarray) or not sparse.issparse(X):
        matrix = values = _as_floats(X)
    else:
        matrix = _as_csr(X)
        values = matrix.data
    if matrix.ndim != 2 or 0 in matrix.shape:
        hint = "; write one row as [row]" if matrix.ndim == 1 else ""
        raise InputError(
            f"X must be rows by features, neither empty, not shape {matrix.shape}{hint}"
        )
    # One BLAS pass, which allocates nothing, clears all ordinary input.
    if not np.vdot(values, values) < _LARGEST_SQUARE:
        check_values(matrix)
    return matrix


def as_dense(matrix: Matrix) -> FloatArray:
    """A product or other result that may have come out sparse, as an array."""
    return np.asarray(matrix.toarray() if sparse.issparse(matrix) else matrix)


def as_array(values: Any, name: str) -> AnyArray:
    """Labels or task ids as an array of the values that were given. A masked entry is None."""
    if type(values) is np.ndarray:
        array = values
    elif isinstance(values, np.ma.MaskedArray) and values.mask.any():
        array = values.data.astype(object)
        array[values.mask] = None
    elif sparse.issparse(values):
        raise InputError(f"{name} must not be sparse; pass {name}.toarray()")
    else:
        try:
            array = np.asarray(values)
        except ValueError:
            raise InputError(f"the rows of {name} differ in length") from None
        if array.dtype.kind in "US":
            # NumPy would make one task of 7 and "7", and the word "nan" of a gap among text.
            array = np.asarray(values, dtype=object)
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))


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


def _as_floats(X: Any) -> Matrix:
    try:
        array = X if type(X) is np.ndarray else _unmasked(X)
        casting: Any = "safe" if array.dtype.kind == "c" else "unsafe"
        return array.astype(np.float64, "C", casting, copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"X must be a table of real numbers: {error}") from None


def _unmasked(X: Any) -> AnyArray:
    if isinstance(X, np.ma.MaskedArray):
        return np.where(X.mask, np.nan, X.data)
    return np.asarray(X)


def _as_csr(X: Any) -> Matrix:
    if X.dtype.kind == "c":
        raise InputError("X must hold real numbers only, not complex ones")
    if _is_ready(X):
        return X if isinstance(X, sparse.csr_array) else sparse.csr_array(X)
    matrix = sparse.csr_array(X, dtype=np.float64, copy=True)
    matrix.sum_duplicates()
    return matrix


def _is_ready(X: Any) -> bool:
    return bool(
        X.format == "csr"
        and X.dtype == np.float64
        and X.indices.dtype == X.indptr.dtype
        and all(part.flags.c_contiguous for part in (X.data, X.indices, X.indptr))
        and X.has_canonical_format
    )
