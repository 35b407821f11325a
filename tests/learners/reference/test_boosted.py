import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

from lmtl import InputError, make_learner
from lmtl.learners import Boosted, BoostedAlone


def rmse(model, X, y, tasks):
    return np.sqrt(np.mean((model.predict(X, tasks) - y) ** 2))


def test_trees_learn_an_interaction_that_each_task_reverses():
    rng = np.random.default_rng(0)
    X, tasks = rng.normal(size=(3000, 3)), np.arange(3000) % 2
    y = ((X[:, 0] > 0.5) & (X[:, 1] > -1)) != tasks.astype(bool)
    for learner in (Boosted(), BoostedAlone()):
        model = learner.fit(X[:2000], y[:2000], tasks[:2000])
        assert np.mean(model.predict(X[2000:], tasks[2000:]) == y[2000:]) > 0.98


@pytest.mark.parametrize(("slope", "most"), [(2, 0.75), (0, 1.12)])
def test_tasks_of_15_rows_gain_on_their_means_or_lose_little(slope, most):
    rng = np.random.default_rng(0)
    X, tasks = rng.normal(size=(2000, 3)), np.arange(2000) % 20
    y = slope * X[:, 0] + rng.normal(size=2000)
    train, test = (X[:300], y[:300], tasks[:300]), (X[300:], y[300:], tasks[300:])
    trees, means = (make_learner(name).fit(*train) for name in ("boosted-alone", "trivial"))
    assert rmse(trees, *test) < most * rmse(means, *test)


def test_many_small_tasks_get_their_levels_and_an_unseen_one_the_usual_level():
    rng = np.random.default_rng(0)
    X, tasks, levels = rng.normal(size=(6000, 2)), np.arange(6000) % 500, rng.normal(size=500)
    y = X[:, 0] + levels[tasks] + 0.3 * rng.normal(size=6000)
    model = Boosted().fit(X[:4000], y[:4000], tasks[:4000])
    assert rmse(model, X[4000:], y[4000:], tasks[4000:]) < 0.55  # 1.04 without the tasks
    assert rmse(model, X, X[:, 0] + levels.mean(), "unseen") < 0.2


def test_a_tasks_level_does_not_give_its_labels_away():
    rng = np.random.default_rng(0)
    X, y, tasks = rng.normal(size=(1000, 2)), rng.random(1000) < 0.5, np.arange(1000) // 2
    assert_allclose(Boosted().fit(X, y, tasks).predict_proba(X, tasks), 0.5, atol=0.15)


@pytest.mark.parametrize("name", ["boosted-alone", "auto-alone", "lasso"])
def test_a_task_alone_owes_nothing_to_the_others_and_an_unseen_one_is_refused(name):
    rng = np.random.default_rng(0)
    X, tasks = rng.normal(size=(80, 3)), np.arange(80) % 2
    y = X[:, 0] + 0.3 * rng.normal(size=80)
    both = make_learner(name).fit(X, y, tasks)
    assert_allclose(both.predict(X, 0), make_learner(name).fit(X[::2], y[::2]).predict(X), 0, 1e-5)
    with pytest.raises(InputError, match="unknown task"):
        both.predict(X, "unseen")


@pytest.mark.parametrize("unit", [1e-40, 1e40])
def test_a_columns_unit_does_not_matter(unit):
    X = np.random.default_rng(0).normal(size=(200, 2))
    expected = Boosted().fit(X, X[:, 0]).predict(X)
    assert_allclose(Boosted().fit(X * unit, X[:, 0]).predict(X * unit), expected, atol=0.01)


def test_a_copy_of_shared_rows_that_would_not_fit_is_refused(leave_memory):
    leave_memory(100_000)
    with pytest.raises(InputError, match="for each of 5,000 labels"):
        Boosted().fit(np.eye(50), np.eye(50, 100))


def test_lightgbm_is_imported_only_to_fit_or_predict():
    code = "import lmtl, sys; lmtl.make_learner('boosted'); print('lightgbm' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
