import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lmtl.learners.lifelong._lasso import Lasso


def test_orthogonal_features_are_soft_thresholded():
    G, h = np.diag([1.0, 2.0, 4.0, 0.0]), np.array([3.0, -3.0, 0.5, 0.0])
    assert Lasso(4)(G, h, 2.0).tolist() == [2, -1, 0, 0]
    assert not Lasso(4)(G, h, np.inf).any()


@given(
    seed=st.integers(0, 1000),
    d=st.sampled_from([1, 5, 16, 40]),
    n=st.sampled_from([3, 100]),
    drift=st.sampled_from([0, 30]),
    share=st.sampled_from([1e-4, 0.01, 0.5]),
)
def test_optimality_conditions_hold_even_on_collinear_or_too_few_rows(seed, d, n, drift, share):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, d)).cumsum(axis=1) + drift * rng.normal(size=(n, 1))
    G, h = X.T @ X, X.T @ (X[:, -1] + rng.normal(size=n))
    half, solver = share * np.abs(h).max(), Lasso(d)
    w = solver(G, h, 2 * half)
    residual = h - G @ w
    violation = np.where(w == 0, np.abs(residual) - half, np.abs(residual - np.sign(w) * half))
    assert solver.converged
    assert violation.max() <= 2e-8 * np.abs(h).max()


def test_an_unbounded_problem_is_reported():
    solver = Lasso(2)
    solver(np.ones((2, 2)), np.array([1.0, -1.0]), 0.1)
    assert not solver.converged


def test_wrong_shapes_are_refused():
    with pytest.raises(ValueError, match="3 coordinates"):
        Lasso(3)(np.eye(2), np.ones(2), 1.0)
