import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse

from lmtl.arrays import as_dense
from lmtl.scaling import Columns, Scaling

SIGNS = np.tile([-1.0, 1.0], 10)
RARE = np.eye(20)[0]
STEPS = np.arange(1.0, 21)
#: A column, and its shift and divisor.
COLUMNS = {
    "rare flag": (RARE, 0, 1),
    "even flag": ((SIGNS + 1) / 2, 0, 1),
    "common flag": (1 - RARE, 0.95 * 0.9, 1),
    "rare count": (400 * RARE, 0, 400),
    "zero": (0 * SIGNS, 0, 1),
    "steps": (STEPS, 10.5, 0.01 * 19 + 0.99 * STEPS.std()),
    "constant": (0 * SIGNS + 7.3, 7.3, 7.3),
    "constant but for rounding": (np.where(SIGNS > 0, 0.3, 0.1 + 0.2), 0.3, 0.3),
    "too small to invert": (5e-324 * RARE, 0, 1),
}
X, SHIFTS, DIVISORS = (np.array(each).T for each in zip(*COLUMNS.values(), strict=True))
X = np.ascontiguousarray(X)


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
def test_worked_columns(layout):
    scaling = Scaling.learn(layout(X), "auto", centre=True)
    assert_allclose(scaling.shift, SHIFTS, atol=1e-12)
    assert_allclose(scaling.divisor, DIVISORS)
    scaled = scaling.apply(layout(X))
    assert type(scaled) is type(layout(X))
    assert_allclose(as_dense(scaled), (X - SHIFTS) / DIVISORS, atol=1e-9)


def test_with_no_intercept_nothing_is_shifted_and_a_far_column_is_near_one():
    scaled = Scaling.learn(STEPS[:, None] + 2000, "auto", centre=False).apply(STEPS[:, None] + 2000)
    assert_allclose(scaled[:, 0], (STEPS + 2000) / 2001, rtol=1e-4)


@given(st.integers(0, 99), st.integers(2, 60), st.floats(-9, 9), st.booleans())
def test_the_unit_that_a_column_came_in_leaves_no_trace(seed, n_rows, power, centre):
    rng = np.random.default_rng(seed)
    X = rng.standard_t(1, (n_rows, 4)) * (rng.random((n_rows, 4)) < [1, 0.7, 0.4, 0.1])
    plain, rescaled = (
        Scaling.learn(each, "auto", centre=centre).apply(each)
        for each in (X, sparse.csr_array(X * 10**power))
    )
    assert_allclose(as_dense(rescaled), plain, atol=1e-9)


def test_gaps_are_passed_over():
    gappy = np.vstack([np.full((15, X.shape[1]), np.nan), X, np.full((15, X.shape[1]), np.nan)])
    for rows in (gappy, gappy[10:-10], sparse.csr_array(gappy)):
        assert_allclose(Columns.of(rows), Columns.of(X))


def test_weights_in_user_units_score_the_same():
    scaling = Scaling.learn(X, "auto", centre=True)
    coef, intercept = np.random.default_rng(0).normal(size=(2, X.shape[1])), np.array([1.0, 2.0])
    user_coef, user_intercept = scaling.in_user_units(coef, intercept)
    assert_allclose(X @ user_coef.T + user_intercept, scaling.apply(X) @ coef.T + intercept)


def test_nothing_is_copied_when_scaling_is_off():
    assert Scaling.learn(X, False, centre=True).apply(X) is X


def test_further_columns_are_left_as_they_are():
    scaling, more = Scaling.learn(X, "auto", centre=True), np.full((len(X), 2), 1e9)
    assert_allclose(scaling.widened(2).apply(np.c_[X, more]), np.c_[scaling.apply(X), more])
