import tracemalloc
from unittest.mock import Mock

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import expit
from sklearn.linear_model import LogisticRegression, Ridge

from lmtl import InputError, make_learner
from lmtl.learners.reference.pooled import OFFSET_PENALTY


def draw(n_rows, n_features, regression):
    rng = np.random.default_rng(0)
    X = rng.normal(0.5, size=(n_rows, n_features)) * (rng.random((n_rows, n_features)) < 0.5)
    Y = X[:, :3] + X[:, 3:4] + rng.normal(size=(n_rows, 3)) + [-1, 0, 0.5]
    Y = Y if regression else (Y > 0.5).astype(float)
    Y[rng.random(Y.shape) < 0.2] = np.nan
    return X, Y


def long_form(X, Y):
    rows, tasks = np.nonzero(~np.isnan(Y))
    return X[rows], Y[rows, tasks], tasks


def scikit_learn(X, y, regression, fit_intercept):
    if regression:
        model = Ridge(3.0, fit_intercept=fit_intercept).fit(X, y)
    else:
        model = LogisticRegression(C=1 / 3, fit_intercept=fit_intercept, tol=1e-12, max_iter=9999)
        model.fit(X, y)
    return model.coef_.ravel(), np.ravel(model.intercept_)[0]


@pytest.mark.parametrize("name", ["independent", "pooled"])
@pytest.mark.parametrize("shape", [(60, 5), (30, 200), (120, 110)])
@pytest.mark.parametrize("regression", [False, True])
@pytest.mark.parametrize("fit_intercept", [False, True])
def test_equals_scikit_learn_in_every_form(name, shape, regression, fit_intercept):
    X, Y = draw(*shape, regression)
    stacked, y, tasks = long_form(X, Y)
    if name == "independent":
        fits = [
            scikit_learn(stacked[tasks == t], y[tasks == t], regression, fit_intercept)
            for t in range(3)
        ]
        coef, intercept = map(np.array, zip(*fits, strict=True))
    else:
        size = np.sqrt(3 / OFFSET_PENALTY) * fit_intercept
        design = np.hstack([stacked, size * np.eye(3)[tasks]])
        weights, common = scikit_learn(design, y, regression, fit_intercept)
        coef, intercept = np.tile(weights[:-3], (3, 1)), size * weights[-3:] + common
    learner = make_learner(name, alpha=3.0, fit_intercept=fit_intercept, scale=False)
    for layout in (np.asarray, sparse.csr_array):
        for arguments in [(layout(X), Y), (layout(stacked), y, tasks)]:
            model = learner.fit(*arguments)
            assert model.converged_
            assert_allclose(model.coef_, coef, atol=1e-3)
            assert_allclose(model.intercept_, intercept, atol=2e-3)


@pytest.mark.parametrize("regression", [False, True])
def test_shared_rows_in_batches_of_whole_partly_labelled_and_empty_tasks(regression, monkeypatch):
    monkeypatch.setattr("lmtl.learners.reference.task_paths._BATCH_WEIGHTS", 3 * 200)
    X, partly = draw(30, 200, regression)
    Y = np.column_stack([np.nan_to_num(partly), partly, np.full(30, np.nan)])[:, [0, 3, 1, 6, 2]]
    model = make_learner("independent", alpha=3.0, scale=False).fit(X, Y)
    assert not model.coef_[3].any()
    for task in (0, 1, 2, 4):
        rows = ~np.isnan(Y[:, task])
        coef, intercept = scikit_learn(X[rows], Y[rows, task], regression, fit_intercept=True)
        assert_allclose(model.coef_[task], coef, atol=1e-4)
        assert_allclose(model.intercept_[task], intercept, atol=1e-3)


def test_pooled_forms_agree_with_too_many_features_to_factor():
    rng = np.random.default_rng(0)
    X = sparse.random_array((1000, 1800), density=0.005, format="csr", rng=rng)
    Y = (rng.random((1000, 3)) < [0.2, 0.5, 0.6]).astype(float)
    wide = make_learner("pooled", scale=False).fit(X, Y)
    long = make_learner("pooled", scale=False).fit(*long_form(X, Y))
    assert_allclose(wide.decision_function(X), long.decision_function(X), atol=5e-3)


def test_pooled_keeps_one_copy_of_shared_rows():
    rng = np.random.default_rng(0)
    X, Y = rng.normal(size=(500, 300)), rng.integers(2, size=(500, 40))
    learner = make_learner("pooled")
    tracemalloc.start()
    learner.fit(X, Y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 * X.nbytes


def test_pooled_keeps_base_rates_under_a_heavy_penalty_and_scores_unseen_tasks():
    X, Y = draw(300, 5, regression=False)
    model = make_learner("pooled", alpha=1e8).fit(*long_form(X, Y))
    assert_allclose(model.predict_proba(X).mean(axis=0), np.nanmean(Y, axis=0), atol=1e-3)
    assert_allclose(model.decision_function(X, "new"), model.intercept_.mean(), atol=1e-3)


@pytest.mark.parametrize("name", ["independent", "pooled"])
def test_one_class_without_an_intercept_has_an_optimum(name):
    X, _ = draw(20, 5, regression=False)
    model = make_learner(name, alpha=2, fit_intercept=False, scale=False)
    w = model.fit(X, np.ones(20), classes=[0, 1]).coef_[0]
    assert_allclose(expit(-X @ w) @ X, 2 * w, atol=1e-4)


@pytest.mark.parametrize("name", ["trivial", "independent", "pooled"])
def test_one_class_alone_is_predicted(name):
    X, _ = draw(20, 5, regression=False)
    model = make_learner(name).fit(X, ["no"] * 20, classes=["no", "yes"])
    assert_allclose(model.predict_proba(X)[:, 1], 0.5 / 21)


@pytest.mark.parametrize("name", ["independent", "pooled"])
def test_weights_are_in_the_units_given(name):
    X, Y = draw(60, 5, regression=False)
    small = make_learner(name).fit(X * 1e-6 + 1, Y)
    large = make_learner(name).fit(X * 1e6 - 1e9, Y)
    assert_allclose(small.coef_ * 1e-6, large.coef_ * 1e6, atol=1e-4)
    assert_allclose(
        small.decision_function(X * 1e-6 + 1), large.decision_function(X * 1e6 - 1e9), atol=1e-4
    )


@pytest.mark.parametrize("name", ["independent", "pooled"])
def test_a_solve_that_stops_short_is_reported(name, monkeypatch):
    logistic = Mock(**{"return_value.solve.side_effect": [False, True, True]})
    monkeypatch.setattr("lmtl.learners.reference.solvers.Logistic", logistic)
    assert not make_learner(name).fit(*long_form(*draw(60, 5, regression=False))).converged_


def test_trivial_gives_each_majority_and_the_overall_one_to_other_tasks():
    y, tasks = ["x", "x", "y", "y", "y", "y", None], list("aaabbbc")
    model = make_learner("trivial").fit(np.zeros((7, 1)), y, tasks)
    assert model.predict(np.ones((4, 1)), list("abcd")).tolist() == list("xyyy")
    assert_allclose(model.predict_proba([[0]]), [[1.5 / 4, 3.5 / 4, 4.5 / 7]])


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
def test_last_value_repeats_its_feature(layout):
    X, Y = draw(12, 5, regression=True)
    assert_allclose(make_learner("last-value").fit(X, Y).predict(layout(X), 1), X[:, -1])
    assert_allclose(
        make_learner("last-value", feature=2).fit(X, Y).predict(layout(X)), X[:, [2] * 3]
    )
    with pytest.raises(InputError, match="feature is 5, but X has only 5"):
        make_learner("last-value", feature=5).fit(X, Y)


def many_tasks(is_sparse):
    """205 tasks, which is enough for sparse weights. The first has one class."""
    rng = np.random.default_rng(0)
    tasks = np.append(np.arange(205).repeat(12), np.ones(3000, int))
    X = rng.normal(size=(len(tasks), 8)) * (rng.random((len(tasks), 8)) < 0.3)
    y = (X[:, 0] + rng.normal(size=len(X)) > 0) | (tasks == 0)
    return sparse.csr_array(X) if is_sparse else X, y, tasks


@pytest.mark.parametrize(("is_sparse", "fit_intercept"), [(False, False), (True, True)])
def test_many_small_tasks_get_scikit_learns_models(is_sparse, fit_intercept):
    X, y, tasks = many_tasks(is_sparse)
    model = make_learner("independent", alpha=0.1, scale=False, fit_intercept=fit_intercept)
    assert model.fit(X, y, tasks).converged_
    for task in (1, 2, 100, 201, 204):
        expected = LogisticRegression(C=10, fit_intercept=fit_intercept, tol=1e-10)
        expected.fit(X[tasks == task], y[tasks == task])
        assert_allclose(model.coef_[task], expected.coef_[0], atol=1e-4)
        assert_allclose(model.intercept_[task], expected.intercept_, atol=1e-4)
    scores = X @ model.coef_.T + model.intercept_
    for new in (sparse.csr_array(X), sparse.csr_array(X).toarray()):
        assert_allclose(model.decision_function(new), scores, atol=1e-12)
        paired = model.decision_function(new, tasks)
        assert_allclose(paired, scores[np.arange(len(y)), tasks], atol=1e-12)


def test_many_text_tasks_need_no_table_of_tasks_by_words():
    X = sparse.eye_array(600, 100_000, format="csr")
    tracemalloc.start()
    make_learner("independent").fit(X, np.arange(600) % 2, np.arange(600) // 2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 300 * 100_000 / 10
