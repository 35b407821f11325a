import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from lmtl.arrays import LARGEST_VALUE
from lmtl.learners.reference._logistic import Logistic

# Up to 100 features the Hessian is factored, and beyond that it is only multiplied.
shapes = pytest.mark.parametrize("shape", [(50, 5), (30, 80), (300, 130), (60, 110)], ids=str)
intercepts = pytest.mark.parametrize("has_intercept", [False, True])


def draw(shape, noise=1):
    rng = np.random.default_rng(0)
    X = rng.normal(0.5, size=shape) * (rng.random(shape) < 0.6)
    return X, np.where(X[:, 0] + noise * rng.normal(size=len(X)) > 0.4, 1.0, -1.0)


def solve(X, y, alpha, has_intercept, start=0.0):
    solution = np.append(np.full(X.shape[1], start), 0)
    assert Logistic(X, y, has_intercept).solve(alpha, solution)
    return solution[:-1], solution[-1]


@shapes
@intercepts
@pytest.mark.parametrize("alpha", [0.01, 1, 1000])
def test_equals_scikit_learn_solved_exactly(shape, has_intercept, alpha):
    X, y = draw(shape)
    exact = LogisticRegression(
        C=1 / alpha, fit_intercept=has_intercept, solver="newton-cholesky", tol=1e-12
    ).fit(X, y)
    for layout, start in [(np.asarray, 0.0), (sparse.csr_array, 0.0), (np.asarray, -30.0)]:
        w, b = solve(layout(X), y, alpha, has_intercept, start)
        assert_allclose(X @ w + b, exact.decision_function(X), atol=1e-3)


@shapes
@intercepts
@pytest.mark.parametrize("alpha", [1e-8, 1e8])
@pytest.mark.parametrize("unit", [1e-8, 1, 1e8])
@pytest.mark.parametrize("noise", [0, 1])
def test_the_gradient_vanishes_on_awkward_columns(shape, has_intercept, alpha, unit, noise):
    X, y = draw(shape, noise)
    X[:, 1] = X[:, 0]
    X[:, 2] += 1000
    X[:, 3] /= 1000
    X *= unit
    w, b = solve(X, y, alpha, has_intercept)
    slopes = -y * expit(-y * (X @ w + b)) / len(y)
    assert_allclose((slopes @ X + alpha * w / len(y)) / max(unit, 1), 0, atol=2e-6)
    assert (slopes.sum() if has_intercept else b) == pytest.approx(0, abs=2e-6)


@shapes
def test_the_largest_values_that_input_may_hold(shape):
    X, y = draw((3 * shape[1] + 200, shape[1]))
    unit = LARGEST_VALUE / np.abs(X).max()
    w, b = solve(unit * X, y, 1, has_intercept=True)
    assert_allclose(np.append(unit * w, b), np.append(*solve(X, y, 1e-20, True)), atol=1e-3)
