"""Storage, and columns that are all zero, choose a route in these families, never the answer."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from lmtl import make_learner
from lmtl.registry import LEARNERS

NAMES = [n for n, entry in LEARNERS.items() if entry.family in ("lifelong", "batch", "ep", "auto")]


@pytest.mark.parametrize("n_levels", [4, 70])
@pytest.mark.parametrize("name", NAMES)
def test_dense_sparse_and_padded_rows_give_one_model(name, n_levels):
    rng = np.random.default_rng(0)
    X = np.c_[rng.normal(50, 9, 240), np.eye(n_levels)[rng.integers(n_levels, size=240)]]
    y, tasks = rng.logistic((X[:, 0] - 50) / 3 + X[:, 1]) > 0, np.arange(240) % 4

    def probabilities(X):
        return make_learner(name).fit(X, y, tasks).predict_proba(X, tasks)

    expected = probabilities(X)
    assert_allclose(probabilities(sparse.csr_array(X)), expected, atol=1e-3)
    assert np.abs(probabilities(np.pad(X, ((0, 0), (0, 30)))) - expected).mean() < 0.02
