import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.linear_model import LogisticRegression, Ridge

from lmtl.learners import STL
from lmtl.learners.lifelong import summarising
from tests.reference.lifelong import Summary


def draw(n, d, classification, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(0.5, size=(n, d))
    y = rng.logistic(X @ rng.normal(size=d) / np.sqrt(d))
    return X, (y > 0).astype(float) if classification else y


@pytest.mark.parametrize("d", [3, 30])
@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("classification", [True, False])
def test_batches_give_the_reference_summary(d, intercept, classification):
    X, y = draw(900, d, classification)
    model = STL(alpha=0.7, fit_intercept=intercept, scale=False, buffer_size=0)
    expected = Summary(d, 0.7, intercept=intercept, classification=classification)
    for rows in (slice(200), slice(200, 201), slice(201, None)):
        found = model.partial_fit(X[rows], y[rows]).summaries_
        expected.add(X[rows], y[rows])
        # Newton's last Hessian is one tiny step short of the mode.
        close = {"rtol": 0, "atol": 2e-4 if classification else 1e-10}
        assert_allclose(found.quadratic[0], expected.D, **close)
        assert_allclose(found.linear[0], expected.e, **close)
        assert_allclose(found.constant[0], expected.c, **close)
        assert_allclose(model.coef_[0], expected.theta, **close)
        assert_allclose(model.intercept_[0], expected.intercept, **close)


def test_stl_is_ridge_and_logistic_regression():
    X, y = draw(200, 5, False)
    Y = np.column_stack([y, X[:, 0] - y])
    model, ridge = STL(alpha=3.0, scale=False).fit(X, Y), Ridge(alpha=3.0).fit(X, Y)
    assert_allclose(model.coef_, ridge.coef_)
    assert_allclose(model.intercept_, ridge.intercept_)
    model = STL(alpha=3.0, scale=False, fit_intercept=False).fit(X, y > 0)
    peer = LogisticRegression(C=1 / 6, fit_intercept=False, tol=1e-10).fit(X, y > 0)
    assert_allclose(model.predict_proba(X), peer.predict_proba(X), atol=1e-6)


@pytest.mark.parametrize("intercept", [True, False])
def test_chunked_regression_equals_one_shot(intercept):
    X, y = draw(100, 8, False)
    whole = STL(fit_intercept=intercept, scale=False).fit(X, y)
    chunked = STL(fit_intercept=intercept, scale=False, problem="regression")
    for rows in np.split(np.argsort(y), [1, 2, 30]):
        chunked.partial_fit(X[rows], y[rows])
    for name in ("quadratic", "linear", "constant", "slopes", "centre", "offset"):
        pair = (getattr(model.summaries_, name) for model in (chunked, whole))
        assert_allclose(*pair, rtol=0, atol=1e-10)


def test_unscaled_offsets_and_huge_collinear_columns_are_survived():
    X, y = draw(100, 3, False)
    expected = STL(scale=False).fit(X, y)
    assert_allclose(STL(scale=False).fit(X + 1e8, y).coef_, expected.coef_, atol=1e-6)
    twice = np.hstack([X, X]) * 1e10
    assert_allclose(STL(scale=False).fit(twice, y).predict(twice), expected.predict(X), atol=0.05)


@pytest.mark.parametrize("classification", [True, False])
def test_a_large_sparse_task_is_made_dense_in_parts_only_where_that_is_exact(
    monkeypatch, classification
):
    X, y = draw(3000, 4, classification)
    expected = STL().fit(X, y).coef_
    monkeypatch.setattr(summarising, "_MOST_ENTRIES", 4000)
    sizes, transposed = [], summarising.transposed
    monkeypatch.setattr(summarising, "transposed", lambda X: sizes.append(X.size) or transposed(X))
    found = STL().fit(sparse.csr_array(X), y).coef_
    assert sizes == ([12_000] if classification else [4000] * 3)
    assert_allclose(found, expected, atol=1e-12)
