import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from lmtl import InputError
from lmtl.arrays import as_array, as_dense, as_matrix

X = np.array([[1.0, 0.0, 2.0], [0.0, 3.0, 0.0]])


@pytest.mark.parametrize(
    "given",
    [
        X.tolist(),
        X.astype(np.uint8),
        X.astype(">f8"),
        np.asfortranarray(X),
        np.ma.masked_invalid(X),
        pd.DataFrame(X).convert_dtypes(),
        sparse.csr_matrix(X).todense(),
    ],
)
def test_dense_layouts_become_one(given):
    matrix = as_matrix(given)
    assert (type(matrix), matrix.dtype, matrix.flags.c_contiguous) == (np.ndarray, float, True)
    assert (matrix == X).all()


@pytest.mark.parametrize(
    "given",
    [
        sparse.csr_matrix(X),
        sparse.csc_array(X.astype(int)),
        sparse.lil_array(X),
        sparse.csr_array(([2.0, 0.5, 0.5, 3.0], [2, 0, 0, 1], [0, 3, 4])),
        sparse.csr_array((np.array([1.0, 9, 2, 9, 3])[::2], [0, 2, 1], [0, 2, 3])),
    ],
)
def test_sparse_layouts_become_one_and_are_left_as_they_were(given):
    n_stored = given.nnz
    matrix = as_matrix(given)
    assert type(matrix) is sparse.csr_array
    assert matrix.indices.tolist() == [0, 2, 1]
    assert matrix.data.flags.c_contiguous
    assert (as_dense(matrix) == X).all()
    assert given.nnz == n_stored


def test_a_ready_matrix_is_not_copied():
    for matrix in (X, sparse.csr_array(X)):
        assert as_matrix(matrix) is matrix


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("value", [np.nan, -np.inf, 1e200])
def test_a_bad_value_is_located(layout, value):
    with pytest.raises(InputError, match="at row 1, column 1"):
        as_matrix(layout(np.where(X == 3, value, X)))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ([1, 2], r"write one row as \[row\]"),
        (np.empty((0, 3)), "neither empty"),
        ([[1, 2], [3]], "table of real numbers"),
        ([["one"]], "'one'"),
        ([[1j]], "real numbers"),
        ([[10**400]], "real numbers"),
        (sparse.csr_array([[1j]]), "real numbers"),
        (np.ma.masked_equal(X, 2), "nan at row 0, column 2"),
    ],
)
def test_other_input_is_refused(given, message):
    with pytest.raises(InputError, match=message):
        as_matrix(given)


def test_labels_and_ids_keep_their_values():
    assert as_array([7, "7"], "y").tolist() == [7, "7"]
    assert as_array(np.ma.masked_equal([1, -99], -99), "y").tolist() == [1, None]
    assert as_array(np.arange(2, dtype=">i4"), "y").dtype.isnative
    with pytest.raises(InputError, match="rows of y differ"):
        as_array([[1, 2], [1]], "y")
    with pytest.raises(InputError, match="y must not be sparse"):
        as_array(sparse.csr_array(X), "y")
