from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from lmtl import InputError, make_learner
from lmtl.data_loaders import load
from tests.reference import batch as reference

N_TASKS = 4
#: Rows, features and density that reach each design, preconditioner and reduction.
LAYOUTS = {
    "narrow": (80, 3, 1),
    "many features": (600, 135, 1),
    "row space": (40, 120, 1),
    "sparse": (800, 400, 0.01),
}


def draw(layout, shared, regression):
    """The arguments of `fit`, and each task's own X and y."""
    n_rows, n_features, density = LAYOUTS[layout]
    rng = np.random.default_rng(0)
    X = rng.normal(0.3, size=(n_rows, n_features)) * (rng.random((n_rows, n_features)) < density)
    X[:, 1] = 0
    Y = X @ rng.normal(size=(n_features, N_TASKS)) / np.sqrt(n_features * density)
    Y += rng.normal(0.2, 0.5, Y.shape)
    Y = Y if regression else np.sign(Y)
    codes = rng.permutation(n_rows) % N_TASKS
    has_label = rng.random(Y.shape) < 0.8 if shared else codes[:, None] == np.arange(N_TASKS)
    tasks = [(X[has_label[:, t]], Y[has_label[:, t], t]) for t in range(N_TASKS)]
    X = X if density == 1 else sparse.csr_array(X)
    return (X, np.where(has_label, Y, np.nan)) if shared else (X, Y[has_label], codes), tasks


@pytest.mark.parametrize("name", ["kang", "ccmtl"])
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("shared", [True, False])
@pytest.mark.parametrize(("regression", "fit_intercept"), [(0, True), (0, False), (1, True)])
def test_fit_reaches_the_reference_optimum(name, layout, shared, regression, fit_intercept):
    arguments, tasks = draw(layout, shared, regression)
    common = {"n_groups": 2, "penalty": 0.01, "scale": False, "fit_intercept": fit_intercept}
    if name == "kang":
        model = make_learner(name, **common).fit(*arguments)
        penalty = partial(reference.kang_penalty, groups=model.task_groups_, gamma=0.01)
    else:
        model = make_learner(name, sharing=5, **common).fit(*arguments)
        penalty = partial(reference.ccmtl_penalty, k=2, rho1=0.05, rho2=0.01)
    W, b, least = reference.solve(tasks, penalty, regression, fit_intercept)
    reached = reference.objective(model.coef_.T, model.intercept_, tasks, penalty, regression)[0]
    assert model.converged_
    assert reached == pytest.approx(least, abs=1e-6)
    assert_allclose(model.coef_, W.T, atol=3e-3)
    assert_allclose(model.intercept_, b, atol=1e-2)


def test_caso_fits_the_model_of_ccmtl():
    arguments, _ = draw("narrow", shared=True, regression=False)
    caso, ccmtl = (make_learner(name, sharing=5).fit(*arguments) for name in ("caso", "ccmtl"))
    assert_allclose(caso.coef_, ccmtl.coef_)


def test_kang_finds_planted_groups():
    rng = np.random.default_rng(0)
    groups = np.arange(12) % 3
    W = rng.normal(size=(3, 15))[groups] * rng.choice([-1, 1], (12, 1))
    tasks = np.arange(360) % 12
    X = rng.normal(size=(360, 15))
    model = make_learner("kang", penalty=1e-3).fit(X, np.vecdot(X, W[tasks]), tasks)
    assert model.task_groups_.tolist() == groups.tolist()


@pytest.mark.parametrize("name", ["kang", "ccmtl"])
@pytest.mark.parametrize("shared", [True, False])
def test_one_class_and_empty_tasks_get_constants_and_leave_the_rest_alone(name, shared):
    (X, Y), _ = draw("narrow", shared=True, regression=False)
    padded = np.column_stack([np.ones(len(X)), Y, np.full(len(X), np.nan)])
    arguments = (X, padded) if shared else (X.repeat(6, 0), padded.ravel(), np.arange(480) % 6)
    model = make_learner(name, scale=False).fit(*arguments)
    assert_allclose(model.coef_[1:-1], make_learner(name, scale=False).fit(X, Y).coef_, atol=3e-3)
    assert not model.coef_[[0, -1]].any()
    assert model.intercept_[0] == pytest.approx(np.log(80.5 / 0.5))
    if name == "kang":
        assert model.task_groups_[[0, 1, -1]].tolist() == [-1, 0, -1]


@pytest.mark.parametrize("name", ["kang", "ccmtl"])
def test_awkward_units_of_features_and_target_do_not_matter(name):
    (X, y, tasks), _ = draw("narrow", shared=False, regression=True)
    predictions = []
    for unit, offset in [(1e-6, 1e-4), (1e6, -1e9)]:
        model = make_learner(name).fit(X * unit + offset, y * unit + offset, tasks)
        predictions.append((model.predict(X * unit + offset, tasks) - offset) / unit)
    assert_allclose(*predictions, atol=1e-6)
    assert np.mean((predictions[0] - y) ** 2) < 0.3


def test_a_tiny_unscaled_target_is_still_fitted():
    (X, Y), _ = draw("narrow", shared=True, regression=True)
    fits = [make_learner("ccmtl", scale=False).fit(X, Y * k).coef_ / k for k in (1, 1e-8)]
    assert_allclose(*fits, atol=1e-4)


@pytest.mark.parametrize(("unit", "offset"), [(1e4, 0), (1e8, 0), (1e100, 0), (1, 1e6)])
def test_huge_unscaled_features_are_still_fitted(unit, offset):
    (X, y, tasks), _ = draw("row space", shared=False, regression=True)
    X = np.vstack([X, np.roll(X, 1, axis=1)]) * unit + offset
    y, tasks = np.tile(y, 2), np.tile(tasks, 2)
    assert_allclose(
        make_learner("ccmtl", scale=False).fit(X, y, tasks).predict(X, tasks), y, atol=1e-2
    )


def test_collinear_lags_converge():
    prices = 100 + np.random.default_rng(0).normal(size=(5, 117)).cumsum(axis=1)
    lags = np.lib.stride_tricks.sliding_window_view(prices, 17, axis=1).reshape(-1, 17)
    model = make_learner("ccmtl", scale=False).fit(lags[:, :-1], lags[:, -1], np.arange(505) // 101)
    assert model.n_iter_ < 20
    assert (model.coef_.argmax(axis=1) == 15).all()


@pytest.mark.parametrize("name", ["kang", "ccmtl"])
def test_the_iteration_cap_is_reported(name):
    arguments, _ = draw("narrow", shared=True, regression=False)
    assert not make_learner(name, max_iter=2).fit(*arguments).converged_


def test_number_of_groups():
    (X, Y), _ = draw("narrow", shared=True, regression=False)
    assert make_learner("caso").fit(X, Y).n_groups_ == 3
    assert make_learner("caso").fit(X, Y[:, :2]).n_groups_ == 2
    with pytest.raises(InputError, match="n_groups is 5, but there are 4 tasks"):
        make_learner("caso", n_groups=5).fit(X, Y)


@pytest.mark.parametrize(
    ("name", "n_tasks", "n_features", "message"),
    [("ccmtl", 2000, 50_000, "22.4 GB.*pooled"), ("kang", 4000, 4000, "operations.*ccmtl")],
)
def test_oversized_problems_are_refused(name, n_tasks, n_features, message, leave_memory):
    leave_memory(16e9)
    X, y = sparse.eye_array(n_features), np.arange(n_features) / n_features
    with pytest.raises(InputError, match=message):
        make_learner(name, scale=False).fit(X, y, np.arange(n_features) % n_tasks)


@pytest.mark.real_data
@pytest.mark.parametrize("name", ["kang", "ccmtl"])
def test_error_on_usps(name):
    data = load("usps")
    train, test = data.split(*np.split(np.random.default_rng(0).permutation(2000), [1400]))
    model = make_learner(name).fit(train.X, train.y)
    assert np.mean(model.predict(test.X) != test.y) < 0.03
