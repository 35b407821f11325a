"""What may be done to a table without costing any learner, at its defaults, over 0.02 AUC."""

from functools import cache

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from lmtl import make_learner
from lmtl.registry import LEARNERS

N_TRAIN, N_TEST = 800, 1500
SEEDS = (0, 1)


def with_cell(X, rng, rows):
    X = X.copy()
    X[rng.choice(rows), 0] = rng.choice([-1, 1]) * 10 ** rng.uniform(1.5, 12)
    return X


CHANGES = {
    "rescaled": lambda X, rng: X * 10 ** rng.uniform(-6, 6, X.shape[1]),
    "constant": lambda X, rng: np.c_[X, np.full(len(X), 2020.0)],
    "irrelevant": lambda X, rng: np.c_[X, rng.normal(5e4, 1e3, len(X))],
    "wild in training": lambda X, rng: with_cell(X, rng, np.arange(N_TRAIN)),
}


@cache
def table(seed):
    rng = np.random.default_rng(seed)
    X, tasks = rng.normal(size=(N_TRAIN + N_TEST, 4)), rng.integers(4, size=N_TRAIN + N_TEST)
    weights = np.array([2.5, 1, 0.5, 0]) + rng.normal(size=(4, 4)) / 2
    return X, rng.normal((X * weights[tasks]).sum(axis=1), 0.7) > 0, tasks


def auc(name, X, seed):
    _, y, tasks = table(seed)
    model = make_learner(name).fit(X[:N_TRAIN], y[:N_TRAIN], tasks[:N_TRAIN])
    return roc_auc_score(y[N_TRAIN:], model.decision_function(X[N_TRAIN:], tasks[N_TRAIN:]))


def learners(problem):
    able = (name for name, entry in LEARNERS.items() if problem in entry.problems)
    return [name for name in able if make_learner(name).learns_from_features]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", learners("classification"))
def test_a_harmless_change_costs_little(name, seed):
    X, rng = table(seed)[0], np.random.default_rng([seed, 1])
    plain = auc(name, X, seed)
    assert plain > 0.9
    costs = {what: plain - auc(name, change(X, rng), seed) for what, change in CHANGES.items()}
    assert {what: cost for what, cost in costs.items() if cost > 0.02} == {}


@pytest.mark.parametrize("name", learners("regression"))
def test_a_code_for_missing_gets_an_ordinary_price_and_noise_is_no_signal(name):
    rng = np.random.default_rng(0)
    X = np.c_[rng.integers(1, 6, 300), rng.uniform(30, 300, 300), rng.choice([0.3, 0.1 + 0.2], 300)]
    y = rng.normal(50 + 8 * X[:, 0] + X[:, 1], 3)
    model = make_learner(name).fit(X, y, np.arange(300) % 3)
    later = [[-999, 150, 0.3], [3, -999, 0.3], [3, 1e9, 0.3], [3, 150, 0.31]]
    assert all(y.min() < price < y.max() for price in model.predict(later, 0))
