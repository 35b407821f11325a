"""Each kind of data that one member alone would get wrong."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import ndtr, softmax
from sklearn.metrics import log_loss, mean_poisson_deviance, roc_auc_score

from lmtl.learners import Auto
from lmtl.learners.auto.columns import choose_encoders
from lmtl.learners.auto.table import Table


def rows(n_rows, n_columns, n_tasks):
    """Twice as many: the first half to learn from."""
    rng = np.random.default_rng(0)
    return rng, rng.normal(size=(2 * n_rows, n_columns)), np.arange(2 * n_rows) % n_tasks


def halves(X, y, tasks, **params):
    half = len(y) // 2
    model = Auto(**params).fit(X[:half], y[:half], tasks[:half])
    return model, (X[half:], tasks[half:]), slice(half, None)


def test_thresholds_and_their_interactions_go_to_trees():
    rng, X, tasks = rows(1600, 6, 8)
    truth = np.where((X[:, 0] > 0.5) ^ (X[:, 1] > -0.3) & (X[:, 2] > -1), 0.95, 0.05)
    y = rng.random(len(X)) < truth
    model, new, later = halves(X, y, tasks)
    assert model.member_weights_.get("process", 0) < 0.3
    assert log_loss(y[later], model.predict_proba(*new)) < 1.3 * log_loss(y[later], truth[later])


def test_base_rates_that_differ_much_are_learned_from_ten_rows_a_task():
    rng, X, tasks = rows(1000, 4, 100)
    levels = np.linspace(-6, 6, 121)
    y = rng.random(len(X)) < ndtr(1.5 * rng.normal(size=100)[tasks] + 0.5 * X[:, 0])
    # Bayes' rule, given the true slope and the true spread of the levels.
    chances = ndtr(levels + 0.5 * X[:, :1])
    evidence = np.log(np.where(y[:, None], chances, 1 - chances))[:1000].reshape(10, 100, -1)
    belief = softmax(evidence.sum(axis=0) - (levels / 1.5) ** 2 / 2, axis=1)
    model, new, later = halves(X, y, tasks)
    best = log_loss(y[later], np.sum(belief[tasks] * chances, axis=1)[later])
    assert log_loss(y[later], model.predict_proba(*new)) < 1.02 * best


@pytest.mark.parametrize("are_shared", [False, True])
@pytest.mark.parametrize("is_binary", [False, True])
def test_few_relevant_columns_among_many(are_shared, is_binary):
    rng, X, tasks = rows(300, 300 if are_shared else 100, 3)
    first = 0 if are_shared else 2 * tasks
    truth = X[np.arange(600), first] - X[np.arange(600), first + 1]
    y = truth + 0.2 * rng.normal(size=600)
    model, new, later = halves(X, y > 0 if is_binary else y, tasks)
    assert roc_auc_score(truth[later] > 0, model.decision_function(*new)) > 0.97


def test_words_count_beside_many_numbers():
    rng, noise, tasks = rows(800, 100, 4)
    y = rng.random(1600) < 0.5
    signs = np.where(y, 1, -1)[:, None]
    is_used = rng.random((1600, 3000)) < 0.01 + signs * np.repeat([0.0022, -0.0022], 1500)
    words = sparse.csr_array(is_used * rng.uniform(0.1, 0.3, is_used.shape))
    numbers = noise + 0.11 * signs

    def error(X):
        model, new, later = halves(X, y, tasks)
        return 1 - roc_auc_score(y[later], model.decision_function(*new))

    assert error(sparse.hstack([numbers, words], "csr")) < 0.85 * min(error(numbers), error(words))


def test_an_effect_of_each_day_of_the_year_is_found():
    rng, X, tasks = rows(1500, 4, 5)
    X[:, :2] = month_and_day = rng.integers(12, size=(3000, 2))
    truth = rng.normal(size=(12, 12))[*month_and_day.T] + X[:, 2]
    model, new, later = halves(X, truth + 0.5 * rng.normal(size=3000), tasks)
    assert np.mean((model.predict(*new) - truth[later]) ** 2) < 0.06  # without it, 1


def test_counts():
    rng, X, tasks = rows(600, 3, 20)
    truth = np.exp(X[:, 0] - 0.5 * X[:, 1] ** 2 + 0.5 * rng.normal(size=20)[tasks])
    y = rng.poisson(truth)
    model, new, later = halves(X, y, tasks, problem="count")
    best = mean_poisson_deviance(y[later], truth[later])
    assert mean_poisson_deviance(y[later], model.predict(*new)) < 1.15 * best
    assert (model.predict(30 * X, tasks) > 0).all()


def test_many_classes():
    rng, X, tasks = rows(600, 3, 10)
    truth = softmax(1.5 * X + rng.normal(size=(10, 3))[tasks], axis=1)
    y = np.array(["a", "b", "c"])[(rng.random((1200, 1)) > truth.cumsum(axis=1)).sum(axis=1)]
    model, new, later = halves(X, y, tasks)
    assert_allclose(model.predict_proba(*new).sum(axis=1), 1)
    assert log_loss(y[later], model.predict_proba(*new)) < 1.08 * log_loss(y[later], truth[later])


def test_the_unit_of_the_weights_does_not_matter():
    rng, X, tasks = rows(60, 2, 3)
    y, weights = X[:, 0] + rng.normal(size=120), rng.random(120)
    small, large = (Auto().fit(X, y, tasks, sample_weight=k * weights) for k in (1, 1024))
    assert_allclose(small.predict(X), large.predict(X), atol=0.02)


def test_intervals_cover_and_are_wider_for_an_unseen_task():
    rng, X, tasks = rows(1000, 3, 100)
    y = X[:, 0] + rng.normal(size=100)[tasks] + rng.standard_t(4, size=2000) / 2
    model, new, later = halves(X, y, tasks)
    low, high = model.predict_interval(*new).T
    assert np.mean((low <= y[later]) & (y[later] <= high)) == pytest.approx(0.9, abs=0.03)
    assert np.diff(model.predict_interval(new[0], "new")).mean() > 1.3 * np.mean(high - low)


@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_array])
def test_the_table_is_read_back_from_its_one_hot_columns(storage):
    rng = np.random.default_rng(0)
    colour, side, size = (rng.integers(n, size=200) for n in (5, 2, 3))
    rare_gap = (np.arange(200) == np.argmax(colour == 4))[:, None]
    one_hot = np.eye(5)[colour], np.eye(2)[side], np.eye(3)[size]
    X = storage(np.hstack([rng.normal(size=(200, 1)), rare_gap, *one_hot]))
    table = Table.find(X, choose_encoders(X, 1))
    assert (table.numbers.columns.tolist(), table.flags.tolist()) == ([0], [1, 8])
    assert_array_equal(table.codes(X), np.column_stack([colour, size]) + 1)
