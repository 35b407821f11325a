"""No task's unit, and no wild label, harms another task, in any learner of regression."""

import numpy as np
import pytest

from lmtl import make_learner
from lmtl.registry import LEARNERS

NAMES = [
    name
    for name, entry in LEARNERS.items()
    if "regression" in entry.problems and entry.family in ("lifelong", "batch", "auto")
]
ONLINE = [name for name in NAMES if hasattr(make_learner(name), "partial_fit")]


def draw(seed, n=25):
    weights = np.random.default_rng(0).normal([2, -1, 1, 0], 0.3, (8, 4))
    rng, tasks = np.random.default_rng(seed), np.repeat(np.arange(8), n)
    X = rng.normal(size=(len(tasks), 4))
    return X, 70 + (X * weights[tasks]).sum(axis=1) + rng.normal(size=len(tasks)), tasks


def errors(model, unit=1.0):
    """The RMSE of task 0, in its unit, and of the others."""
    X, y, tasks = draw(9, n=200)
    squares = (model.predict(X, tasks) / np.where(tasks, 1, unit) - y) ** 2
    return np.sqrt([squares[tasks == 0].mean(), squares[tasks > 0].mean()])


def spoiled(unit):
    X, y, tasks = draw(1)
    y[tasks == 0] *= unit
    y[20] = -9999 if unit == 1 else y[20]
    return X, y, tasks


@pytest.mark.parametrize("unit", [1, 1000, 0.001])
@pytest.mark.parametrize("name", NAMES)
def test_in_one_fit(name, unit):
    clean, model = make_learner(name).fit(*draw(1)), make_learner(name).fit(*spoiled(unit))
    assert (errors(model, unit) < errors(clean) * [1.15, 1.05]).all()
    if model.scores_unseen_tasks:
        X, y, _ = draw(9)
        assert np.sqrt(np.mean((model.predict(X, "new") - y) ** 2)) < 0.6 * y.std()


@pytest.mark.parametrize("order", ["odd task first", "odd task last", "row by row"])
@pytest.mark.parametrize("unit", [1, 1000, 0.001])
@pytest.mark.parametrize("name", ONLINE)
def test_in_a_stream(name, unit, order):
    calls = {
        "odd task first": np.arange(200).reshape(8, 25),
        "odd task last": np.arange(200).reshape(8, 25)[::-1],
        "row by row": np.arange(200).reshape(8, 25).T.reshape(200, 1),
    }[order]
    if name == "auto" and order == "row by row":  # each call solves for all rows again
        calls = np.split(calls.ravel(), [1, 2, 3, *range(8, 200, 16)])

    def streamed(X, y, tasks):
        model = make_learner(name, problem="regression")
        for rows in calls:
            model.partial_fit(X[rows], y[rows], tasks[rows])
        return model

    found, clean = errors(streamed(*spoiled(unit)), unit), errors(streamed(*draw(1)))
    assert (found < clean * [1.15, 1.05]).all()


@pytest.mark.parametrize("name", NAMES)
def test_a_price_and_a_rating_of_the_same_rows(name):
    rng = np.random.default_rng(0)
    X, noise = rng.normal(size=(400, 4)), np.array([2e4, 0.5])
    truth = np.column_stack([3e5 + 9e4 * X[:, 0], 3 + 0.6 * X[:, 1] + 0.2 * X[:, 0]])
    Y = rng.normal(truth, noise)
    predicted = make_learner(name).fit(X[:200], Y[:200]).predict(X[200:])
    assert (np.sqrt(np.mean((predicted - truth[200:]) ** 2, axis=0)) < 0.4 * noise).all()
