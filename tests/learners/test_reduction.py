import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from lmtl.learners.reduction import reduce_features


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(("n_features", "n_reduced"), [(6, 5), (40, 8)])
def test_expanded_weights_keep_scores_and_inner_products(layout, n_features, n_reduced):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(10, n_features))
    X[:, 2] = X[0] = 0
    X[1] = X[5]
    reduced, expand = reduce_features(layout(X))
    assert reduced.shape == (10, n_reduced)
    W = rng.normal(size=(3, n_reduced))
    assert_allclose(X @ expand(W).T, reduced @ W.T, atol=1e-10)
    assert_allclose(expand(W) @ expand(W).T, W @ W.T, atol=1e-10)


@pytest.mark.parametrize("value", [0, 1e-200])
def test_blank_features_leave_one_column(value):
    reduced, expand = reduce_features(np.full((2, 9), value, float))
    assert reduced.tolist() == [[0], [0]]
    assert expand(np.zeros((3, 1))).shape == (3, 9)
