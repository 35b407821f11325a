import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from lmtl.arrays import as_dense
from lmtl.scaling import Scaling

SIGNS = np.tile([-1.0, 1.0], 10)
RARE = np.eye(20)[0]
#: A column, and its shift and divisor.
COLUMNS = {
    "rare flag": (RARE, 0, 1),
    "common flag": (1 - RARE, 0, 1),
    "zero": (0 * SIGNS, 0, 1),
    "unit": (SIGNS, 0, 1),
    "widest kept": (3 * SIGNS, 0, 1),
    "too wide": (3.1 * SIGNS, 0, 1.55),
    "narrowest kept": (0.495 * SIGNS, 0, 1),
    "too narrow": (0.49 * SIGNS, 0, 0.245),
    "furthest kept": (3 + SIGNS, 0, 1),
    "too far": (-3.5 + SIGNS, -3.5, 0.5),
    "rare count": (400 * RARE, 0, 100),
    "common count": (400 * (1 - RARE), 380, 100),
    "constant": (0 * SIGNS + 7.3, 7.3, 1),
    "constant but for rounding": (1e6 + 1e-9 * SIGNS, 1e6, 1),
    "too small to invert": (5e-324 * RARE, 0, 1),
}
X, SHIFTS, DIVISORS = (np.array(each).T for each in zip(*COLUMNS.values(), strict=True))
X = np.ascontiguousarray(X)


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("centre", [True, False])
def test_only_awkward_columns_change(layout, centre):
    scaling = Scaling.learn(layout(X), "auto", centre=centre)
    assert_allclose(scaling.shift, SHIFTS * centre, atol=1e-12)
    assert_allclose(scaling.divisor, DIVISORS)
    scaled = scaling.apply(layout(X))
    assert type(scaled) is type(layout(X))
    assert_allclose(as_dense(scaled), (X - SHIFTS * centre) / DIVISORS, atol=1e-9)


def test_weights_in_user_units_score_the_same():
    scaling = Scaling.learn(X, "auto", centre=True)
    coef, intercept = np.random.default_rng(0).normal(size=(2, X.shape[1])), np.array([1.0, 2.0])
    user_coef, user_intercept = scaling.in_user_units(coef, intercept)
    assert_allclose(X @ user_coef.T + user_intercept, scaling.apply(X) @ coef.T + intercept)


def test_nothing_is_copied_when_nothing_changes():
    assert Scaling.learn(X, False, centre=True).apply(X) is X
    assert Scaling.learn(X[:, :5], "auto", centre=True).is_identity


def test_under_ten_rows_scale_nothing_and_warn():
    assert not Scaling.learn(X[:10], "auto", centre=True).is_identity
    with pytest.warns(UserWarning, match="under 10 rows"):
        assert Scaling.learn(X[:9], "auto", centre=True).is_identity
