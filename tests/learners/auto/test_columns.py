"""How the columns are written down, and what else is in the table, hardly matters."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import roc_auc_score

from lmtl.learners.auto.auto import Auto
from lmtl.learners.auto.columns import choose_encoders

N_TRAIN, N_ROWS = 400, 2400
TASKS = np.arange(N_ROWS) % 4


def auc(X, y):
    model = Auto().fit(X[:N_TRAIN], y[:N_TRAIN], TASKS[:N_TRAIN])
    return roc_auc_score(y[N_TRAIN:], model.decision_function(X[N_TRAIN:], TASKS[N_TRAIN:]))


def test_harmless_changes_leave_a_curved_boundary():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(N_ROWS, 2))
    y, wild = rng.logistic(4 * np.sin(3 * X[:, 0] + X[:, 1])) > 0, X.copy()
    wild[[5, -1], 0] = -999
    tables = [
        X * [1e3, 1],
        np.c_[X, rng.choice([0.3, 0.1 + 0.2], N_ROWS), np.zeros((N_ROWS, 50))],
        np.c_[X, rng.normal(5e4, 1e3, N_ROWS)],
        wild,
    ]
    plain = auc(X, y)
    assert plain > 0.9
    assert min(auc(table, y) for table in tables) > plain - 0.02


@pytest.mark.parametrize("n_levels", [8, 12, 24])
def test_a_slope_may_depend_on_a_category_of_any_size(n_levels):
    rng = np.random.default_rng(0)
    x, level = rng.normal(size=N_ROWS), rng.integers(n_levels, size=N_ROWS)
    y = rng.logistic(4 * x * np.where(level % 2, 1, -1)) > 0
    assert auc(np.c_[x, np.eye(n_levels)[level]], y) > 0.88


def test_rounding_noise_does_not_split_a_rank():
    rng = np.random.default_rng(0)
    X = rng.integers(-2, 3, (200, 2)) / 10
    noisy = X + rng.choice([0, 0.1 + 0.2 - 0.3], X.shape)
    clean, found = (choose_encoders(each + 0, 1)["normal scores"] for each in (X, noisy))
    assert_allclose(found.encode(noisy), clean.encode(X), atol=1e-9)


def test_graded_spreads_are_kept_and_a_lone_unit_is_not():
    X = np.random.default_rng(0).normal(size=(5000, 4)) * [1, 1.5, 2, 1e4]
    spreads = choose_encoders(X, 1)["raw"].encode(X).std(axis=0)
    assert_allclose(spreads / spreads[0], [1, 1.5, 2, 2], rtol=0.05)
