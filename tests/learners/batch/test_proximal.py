"""l21, trace-norm, mean-regularised and dirty, against a conic solver and their own promises."""

from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.linear_model import Lasso, MultiTaskLasso

from lmtl import make_learner
from lmtl.folds import Folds
from lmtl.learners import reduction
from lmtl.learners.base import Learner
from lmtl.learners.batch.proximal import working_sets
from lmtl.task_data import TaskData
from tests.reference import conic

PARAMS = {
    "l21": {"penalty": 0.15},
    "trace-norm": {"penalty": 0.2},
    "mean-regularised": {"penalty": 0.2, "shared_penalty": 0.05},
    "dirty": {"penalty": 0.25, "independence": 0.6},
}
PLAIN = {"relative": False, "scale": False}
each_learner = pytest.mark.parametrize("name", PARAMS)
each_problem = pytest.mark.parametrize("problem", ["regression", "classification"])


def draw(problem, n_rows=24, n_features=6, n_tasks=3, gaps=0.0, seed=0):
    """Wide data whose features are correlated, off centre and partly zero."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, n_features)) + rng.normal(0.3, 0.7, size=(n_rows, 1))
    X *= rng.uniform(0.5, 2, n_features) * (rng.random(X.shape) < 0.7)
    Y = X[:, :3] @ rng.normal([[1], [-1], [0]], 0.5, (3, n_tasks))
    Y += rng.normal(0.3, 1, Y.shape)
    Y = Y if problem == "regression" else np.sign(Y)
    return X, np.where(rng.random(Y.shape) < gaps, np.nan, Y)


def in_long_form(X, Y):
    rows, tasks = np.nonzero(~np.isnan(Y))
    return X[rows], Y[rows, tasks], tasks


def by_task(X, Y):
    return [(X[~np.isnan(y)], y[~np.isnan(y)]) for y in Y.T]


@cache
def optimum(name, problem, fit_intercept, shape):
    tasks = by_task(*draw(problem, *shape))
    return conic.solve(name, tasks, problem == "regression", fit_intercept, **PARAMS[name])


@each_learner
@each_problem
@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("shape", [(24, 6, 3, 0), (24, 6, 3, 0.3), (8, 18, 2, 0), (14, 3, 7, 0.1)])
def test_every_route_finds_a_conic_solvers_optimum(
    name, problem, fit_intercept, shape, monkeypatch
):
    # So that data this small takes the sparse routes, and working sets.
    monkeypatch.setattr(reduction, "_is_quicker_dense", lambda X: False)
    monkeypatch.setattr(working_sets, "_FEWEST_ADDED", 1)
    _, W, b = optimum(name, problem, fit_intercept, shape)
    X, Y = draw(problem, *shape)
    model = make_learner(name, **PARAMS[name], **PLAIN, fit_intercept=fit_intercept, tol=1e-10)
    for each in (X, sparse.csr_array(X)):
        for arguments in ((each, Y), in_long_form(each, Y)):
            model.fit(*arguments)
            assert model.converged_
            assert_allclose(model.coef_, W, atol=1e-3)
            assert_allclose(model.intercept_, b, atol=1e-3)


@each_learner
@each_problem
@pytest.mark.parametrize("tol", [0.3, 1e-2, 1e-4])
def test_tol_bounds_the_distance_from_the_least_objective(name, problem, tol):
    shape = 24, 6, 3, 0.3
    X, Y = draw(problem, *shape)
    model = make_learner(name, **PARAMS[name], **PLAIN, tol=tol).fit(X, Y)
    at = model.coef_, model.intercept_
    reached = conic.solve(name, by_task(X, Y), problem == "regression", True, at, **PARAMS[name])[0]
    assert -1e-6 < reached - optimum(name, problem, True, shape)[0] <= tol * reached


def test_l21_is_scikit_learns_multitask_lasso_among_many_features():
    X, Y = draw("regression", 60, 500, 4)
    model = make_learner("l21", penalty=0.3, **PLAIN, tol=1e-10).fit(X, Y)
    peer = MultiTaskLasso(0.15, tol=1e-12, max_iter=100_000).fit(X, Y)
    assert_allclose(model.coef_, peer.coef_, atol=1e-6)
    assert_array_equal(model.coef_ == 0, peer.coef_ == 0)


@pytest.mark.parametrize("shape", [(80, 30, 4), (80, 70, 3), (20, 120, 5)])
@pytest.mark.parametrize("tol", [1e-2, 1e-6])
def test_l21_sweeps_shared_rows_to_within_tol_among_nearly_equal_features(shape, tol):
    X, Y = draw("regression", *shape)
    X[:, 1::2] = X[:, ::2] + 0.05 * X[:, 1::2]
    X[:, 5], X[:, 7] = 3.3, X[:, 0]

    def objective(*arguments, tol):
        model = make_learner("l21", penalty=0.1, **PLAIN, tol=tol).fit(*arguments)
        assert model.converged_
        loss = np.mean((model.predict(X) - Y) ** 2, axis=0).sum()
        return loss + 0.1 * np.linalg.norm(model.coef_, axis=0).sum()

    reached, least = objective(X, Y, tol=tol), objective(*in_long_form(X, Y), tol=1e-8)
    assert -1e-8 <= 1 - least / reached <= tol


def test_dirty_at_full_independence_is_a_lasso_for_each_task():
    X, Y = draw("regression", 60, 200, 4)
    model = make_learner("dirty", penalty=1.2, independence=1, **PLAIN, tol=1e-10).fit(X, Y)
    assert_allclose(model.coef_, Lasso(0.15, tol=1e-12).fit(X, Y).coef_, atol=1e-6)


def test_mean_regularised_takes_one_step_where_tasks_share_rows():
    model = make_learner("mean-regularised", penalty=1e4, tol=1e-10).fit(*draw("regression"))
    assert (model.n_iter_, model.converged_) == (1, True)


@each_learner
@each_problem
def test_strength_is_the_papers_lambda(name, problem):
    X, Y = draw(problem)
    model = make_learner(name, scale=False, tol=1e-10).fit(X, Y)
    params = {"penalty": model.strength_}
    if name == "mean-regularised":
        params["shared_penalty"] = model.strength_ * model.shared_penalty / model.penalty
    absolute = make_learner(name, **PLAIN, **params, tol=1e-10).fit(X, Y)
    assert_allclose(absolute.coef_, model.coef_, atol=1e-4)


@each_learner
def test_a_relative_penalty_ignores_the_units_even_without_scaling(name):
    X, Y = draw("regression")
    model = make_learner(name, scale=False, tol=1e-10)
    expected = model.fit(X, Y).predict(X)
    assert_allclose(
        model.fit(X * 1e5 + 1e9, Y * 1e-6).predict(X * 1e5 + 1e9) * 1e6, expected, atol=1e-4
    )


@pytest.mark.parametrize("name", ["l21", "trace-norm", "dirty"])
@each_problem
@pytest.mark.parametrize("shape", [(40, 30, 20), (2000, 10, 5)])
def test_the_grid_spans_the_edge_of_pure_noise(name, problem, shape):
    rng = np.random.default_rng(0)
    X, Y = rng.normal(size=shape[:2]), rng.normal(size=shape[::2])
    Y = Y if problem == "regression" else Y > 0
    assert (make_learner(name, penalty=2).fit(X, Y).coef_ != 0).mean() < 0.01
    assert make_learner(name, penalty=0.5).fit(X, Y).coef_.any()


@pytest.mark.parametrize("name", ["l21", "trace-norm", "dirty"])
@pytest.mark.parametrize("noise", [1, 0.01])
def test_the_default_follows_the_noise(name, noise):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 20))
    truth = X[:, :2] @ rng.normal(size=(2, 6))
    predicted = make_learner(name).fit(X, rng.normal(truth, noise)).predict(X)
    assert np.sqrt(np.mean((predicted - truth) ** 2)) < 0.35 * noise


@each_learner
@each_problem
def test_a_weight_counts_as_repeated_rows(name, problem):
    X, Y = draw(problem)
    counts = np.arange(len(X)) % 3 + 1
    model = make_learner(name, scale=False, tol=1e-10)
    expected = model.fit(X.repeat(counts, 0), Y.repeat(counts, 0)).coef_
    assert_allclose(model.fit(X, Y, sample_weight=counts).coef_, expected, atol=1e-4)
    model.fit(*in_long_form(X, Y), sample_weight=counts.repeat(Y.shape[1]))
    assert_allclose(model.coef_, expected, atol=1e-4)


@each_learner
@each_problem
@pytest.mark.parametrize("is_wide", [True, False])
def test_tuning_gives_the_scores_of_separate_fits_in_any_order(name, problem, is_wide):
    X, Y = draw(problem, 30, gaps=0.1)
    Y = Y if problem == "regression" else (Y + 1) / 2
    data = TaskData(*((X, Y, None) if is_wide else in_long_form(X, Y)), problem=problem)
    folds = Folds(data, np.arange(data.n_rows) // 4 % 3)
    other = {"dirty": {"independence": 0.75}, "mean-regularised": {"shared_penalty": 0.1}}.get(
        name, {}
    )
    for params in ({"penalty": 0.1}, {"penalty": 0.7}, other, {"fit_intercept": False}):
        learner, probabilities = make_learner(name, **params), problem != "regression"
        assert_allclose(
            learner.cross_validate(folds, probabilities=probabilities),
            Learner.cross_validate(learner, folds, probabilities=probabilities),
            atol=1e-12,
        )


def test_mean_regularised_gives_the_shared_weights_to_tasks_that_it_could_not_fit():
    X, Y = draw("classification", 60, n_tasks=5)
    Y[:, 3], Y[:, 4] = 1, np.nan
    model = make_learner("mean-regularised", shared_penalty=1e-9).fit(X, Y)
    assert_allclose(model.shared_coef_, model.coef_[:3].mean(axis=0))
    assert_allclose(model.coef_[3:], [model.shared_coef_] * 2)
    assert_allclose(model.decision_function(X, "unseen"), model.decision_function(X, 4))
    assert model.intercept_[3] > model.intercept_[4]


@each_learner
def test_nothing_to_learn_gives_constants(name):
    X, Y = draw("regression")
    model = make_learner(name, problem="regression")
    assert_allclose(model.fit(np.full_like(X, 0.1), Y).predict(X), np.tile(Y.mean(0), (len(X), 1)))
    assert_allclose(model.fit(X, np.full_like(Y, 0.1)).predict(X), 0.1)
    assert model.converged_
    one_class_each = make_learner(name).fit(X, np.tile([0, 1], (len(X), 1)))
    assert_array_equal(one_class_each.predict(X[:1]), [[0, 1]])


@pytest.mark.parametrize("name", ["l21", "dirty"])
def test_a_feature_that_is_constant_within_a_task_gets_no_weight_there(name):
    X, Y = draw("regression", 40, gaps=0.5)
    X[~np.isnan(Y[:, 0]), 0] = 3.3
    model = make_learner(name, penalty=0.05, tol=1e-10).fit(X, Y)
    assert abs(model.coef_[0, 0]) < 1e-7 < abs(model.coef_[1, 0])


@each_learner
@each_problem
def test_the_iteration_cap_is_reported(name, problem):
    X, Y = draw(problem, 40, 200, gaps=0.1 * (name == "mean-regularised"))
    assert not make_learner(name, max_iter=2).fit(X, Y).converged_
