"""A task in another unit, or a code for a missing label, harms no task."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from lmtl import make_learner
from lmtl.folds import Folds
from lmtl.learners.base import Learner
from lmtl.task_data import TaskData

NAMES = ["pooled", "independent", "lasso", "boosted", "boosted-alone"]
GRAMS = np.array([1, 1, 1000, 1])


def draw(seed, is_wide):
    """X, y, tasks, and each label's task."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(100 if is_wide else 400, 3))
    Y = 5 + X @ [[1], [-1], [0]] + 0.3 * rng.normal(size=(len(X), 4))
    if is_wide:
        return X, Y, None, np.tile(np.arange(4), (100, 1))
    return X, Y[:, 0], np.arange(400) % 4, np.arange(400) % 4


def errors(name, is_wide, units=(1, 1, 1, 1), code=None):
    """Each task's RMSE on new rows, in the common unit."""
    X, y, tasks, owners = draw(0, is_wide)
    y = y * np.take(units, owners)
    if code is not None:
        y.flat[[6, 50]] = code
    model = make_learner(name).fit(X, y, tasks)
    X, y, tasks, owners = draw(1, is_wide)
    squares = (model.predict(X, tasks) / np.take(units, owners) - y) ** 2
    return np.sqrt(np.bincount(owners.ravel(), squares.ravel()) / 100)


@pytest.mark.parametrize("is_wide", [False, True])
@pytest.mark.parametrize("name", NAMES)
def test_grams_among_kilograms_and_a_wild_label_cost_little(name, is_wide):
    clean = errors(name, is_wide)
    assert (errors(name, is_wide, GRAMS) < 1.15 * clean).all()
    assert (errors(name, is_wide, code=-9999) < 1.15 * clean).all()


@pytest.mark.parametrize("name", NAMES)
def test_a_rating_beside_a_price_is_predicted_better_than_by_its_mean(name):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 4))
    Y = rng.normal([3e5, 3] + X[:, :2] @ [[9e4, 0.2], [0, 0.6]], [2e4, 0.5])
    errors = make_learner(name).fit(X[:200], Y[:200]).predict(X[200:]) - Y[200:]
    assert (np.sqrt(np.mean(errors**2, axis=0)) < 0.9 * Y[200:].std(axis=0)).all()


def test_pooled_gives_each_tasks_weights_in_its_own_unit():
    X, y, tasks, _ = draw(0, False)
    model = make_learner("pooled").fit(X, y * GRAMS[tasks], tasks)
    assert_allclose(model.task_units_, GRAMS, rtol=0.15)
    assert_allclose(model.predict(X), X @ model.coef_.T + model.intercept_)
    assert_allclose(model.predict(X, "unseen"), 5 + X @ [1, -1, 0], atol=0.3)


@pytest.mark.parametrize("is_wide", [False, True])
@pytest.mark.parametrize("name", ["pooled", "independent"])
def test_tuning_scores_in_the_users_units(name, is_wide):
    X, y, tasks, owners = draw(0, is_wide)
    data = TaskData(X, y * GRAMS[owners], tasks, problem="regression")
    folds, learner = Folds(data, np.arange(len(X)) % 3), make_learner(name)
    assert_allclose(learner.cross_validate(folds), Learner.cross_validate(learner, folds), 1e-5)
