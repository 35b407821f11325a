import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.stats import zscore

from lmtl import make_learner


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_an_intercept_with_the_slab_s_variance_is_a_bias_column_beside_z_scores(form):
    rng = np.random.default_rng(0)
    X = rng.exponential([1, 50, 0.1], (80, 3)) * (rng.random((80, 3)) < 0.6)
    Y = X[:, :2] > [1, 20]
    prior = {"slab_variance": 0.05, "tol": 1e-8}
    model = make_learner("ep-stl", scale="standard", intercept_prior_variance=0.05, **prior)
    Z = np.column_stack([zscore(X), np.ones(80)])
    by_hand = make_learner("ep-stl", scale=False, fit_intercept=False, **prior).fit(Z, Y)
    assert_allclose(model.fit(form(X), Y).predict_proba(X), by_hand.predict_proba(Z), atol=1e-6)
