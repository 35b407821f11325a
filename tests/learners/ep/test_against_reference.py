"""The compiled learners against plain NumPy, sweep for sweep, in each layout of the lanes."""

from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import ndtr

from lmtl import make_learner
from tests.reference import ep

LEARNERS = {
    "ep-stl": ("ep-stl", {}, None),
    "ep-stlf": ("ep-stlf", {}, ep.own_switches),
    "mtlf": ("mtlf", {}, ep.shared_switches),
    "mtlc": ("mtlc", {}, ep.clustered_rates),
    "soft": ("mtlc0", {}, ep.soft_groups),
    "hard": ("mtlc0", {"assignment": "hard"}, ep.hard_groups),
}
LAYOUTS = ["task lanes", "feature lanes", "one lane"]


@cache
def problem(layout, n_tasks=9):
    """Nine tasks fill more than one vector of either precision. The last has no label."""
    rng = np.random.default_rng(0)
    n_rows, n_features, density = {
        "task lanes": (20, 11, 0.6),
        "feature lanes": (108, 11, 0.8),
        "one lane": (108, 41, 0.1),
    }[layout]
    X = rng.normal(size=(n_rows, n_features)) * (rng.random((n_rows, n_features)) < density)
    X[3] = X[:, 2] = X[:, 7] = 0
    weights = rng.normal(size=(n_features, n_tasks)) * (rng.random((n_features, n_tasks)) < 0.3)
    Y = np.sign(3 * X @ weights + rng.normal(size=(n_rows, n_tasks)))
    if layout == "task lanes":
        Y[:, 1:] *= rng.random((n_rows, n_tasks - 1)) < 0.8
    else:
        Y *= rng.integers(n_tasks - 1, size=(n_rows, 1)) == np.arange(n_tasks)
    Y[:, -1] = 0
    return X, Y


def fit(learner, X, Y, **params):
    name, fixed, _ = LEARNERS[learner]
    return make_learner(name, scale=False, **fixed, **params).fit(X, np.where(Y, Y, np.nan))


def assert_same(model, expected, atol=1e-8):
    d = model.n_features_in_
    assert model.n_sweeps_ == expected.n_sweeps
    assert_allclose(model.coef_, expected.means[:, :d], atol=atol)
    assert_allclose(model.intercept_, expected.means[:, d:].sum(axis=1), atol=atol)
    assert_allclose(model.scaled_coef_variance_, expected.variances[:, :d], atol=atol)
    assert_allclose(model.inclusion_probabilities_, expected.inclusion, atol=atol)
    if hasattr(expected, "memberships"):
        assert_allclose(model.group_memberships_, expected.memberships, atol=atol)
        assert_allclose(model.group_inclusion_probabilities_, expected.group_inclusion, atol=atol)


def read_only(X):
    X = X.copy()
    for array in [X.data, X.indices, X.indptr] if sparse.issparse(X) else [X]:
        array.flags.writeable = False
    return X


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("learner", LEARNERS)
def test_dense_sparse_and_read_only_input(learner, layout):
    X, Y = problem(layout)
    expected = ep.fit(X, Y, LEARNERS[learner][2])
    with_stored_zeros = sparse.csr_array(np.ones_like(X))
    with_stored_zeros.data[:] = X.ravel()
    for given in (X, read_only(X), read_only(sparse.csr_array(X)), with_stored_zeros):
        assert_same(fit(learner, given, Y), expected)
    assert_same(fit(learner, X, Y, dtype="float32"), expected, atol=2e-4)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("learner", ["mtlf", "mtlc", "soft", "hard"])
def test_other_parameters(learner, layout):
    X, Y = problem(layout)
    params = {
        "slab_variance": 3.0,
        "inclusion_prior": 0.2,
        "noise_variance": 0.3,
        "fit_intercept": False,
        "likelihood_step": 0.7,
        "prior_step": 0.8,
        "random_state": 5,
    } | ({} if learner == "mtlf" else {"n_groups": 2})
    assert_same(fit(learner, X, Y, **params), ep.fit(X, Y, LEARNERS[learner][2], **params))


def test_steps_shorten_after_sweep_fifty():
    X, Y = problem("task lanes", 3)
    params = {"tol": 0.0, "max_sweeps": 55, "likelihood_step": 0.05}
    model = fit("mtlf", X, Y, **params)
    assert_same(model, ep.fit(X, Y, ep.shared_switches, **params))
    assert not model.converged_


def test_long_form_with_a_matrix_for_each_task():
    X, Y = problem("feature lanes")
    Y = Y[:, :-1]
    model = make_learner("mtlc0", scale=False).fit(X, Y.sum(axis=1), np.abs(Y).argmax(axis=1))
    assert_same(model, ep.fit(X, Y, ep.soft_groups))


def test_wide_labels_with_many_gaps_give_the_long_forms_model():
    rng = np.random.default_rng(0)
    X, Y = rng.normal(size=(40, 6)), rng.choice([0, 1, np.nan], (40, 30), p=[0.06, 0.06, 0.88])
    Y[0] = 1
    rows, tasks = np.nonzero(Y == Y)
    long = make_learner("mtlf", scale=False).fit(X[rows], Y[rows, tasks], tasks)
    assert_array_equal(make_learner("mtlf", scale=False).fit(X, Y).coef_, long.coef_)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_sweep_in_pieces_is_the_same_sweep(layout, monkeypatch):
    whole = fit("mtlf", *problem(layout))
    monkeypatch.setattr("lmtl.learners.ep.layout._UPDATES_AT_ONCE", 200)
    assert_array_equal(fit("mtlf", *problem(layout)).coef_, whole.coef_)


@pytest.mark.parametrize("as_given", [np.asarray, sparse.csr_array])
def test_probabilities(as_given, monkeypatch):
    monkeypatch.setattr("lmtl.learners.ep.base._BLOCK_ENTRIES", 40)
    X, Y = problem("task lanes")
    posterior = ep.fit(X, Y, ep.shared_switches, noise_variance=0.5)
    rows = np.column_stack([X, np.ones(len(X))])
    expected = ndtr(rows @ posterior.means.T / np.sqrt(0.5 + rows**2 @ posterior.variances.T))
    model, tasks = fit("mtlf", X, Y, noise_variance=0.5), np.arange(len(X)) % 9
    assert_allclose(model.predict_proba(as_given(X)), expected)
    assert_allclose(model.predict_proba(as_given(X), tasks)[:, 1], expected[range(len(X)), tasks])
