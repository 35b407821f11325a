"""Each threshold in the reference learners chooses a route, and never the answer."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from lmtl import make_learner

THRESHOLDS = [
    ("independent", "reference.own_weights._MANY_TASKS"),
    ("independent", "reference.task_paths._BATCH_WEIGHTS"),
    ("independent", "reduction._MOST_ROWS"),
    ("independent", "reduction._SMALL"),
    ("pooled", "reduction._MOST_ROWS"),
    ("pooled", "reduction._SMALL"),
    ("pooled", "reference.pooled._FEW_TASKS"),
    ("pooled", "reference.shared_rows._MOST_FACTORED"),
]


def inputs(problem):
    """Narrow and wide, dense and sparse, in both forms, with columns in very different units."""
    rng = np.random.default_rng(0)
    for n_features, density in [(6, 1), (40, 0.1), (300, 0.1)]:
        X = rng.normal(size=(90, n_features)) * (rng.random((90, n_features)) < density)
        X[:, 0] = rng.normal(size=90)
        Y = X[:, :1] + rng.normal(size=(90, 3)) + [0, 1, -1]
        Y = Y if problem == "regression" else Y > 0
        X[:, 0] = 2000 + 50 * X[:, 0]
        X, tasks = X if density == 1 else sparse.csr_array(X), np.arange(90) % 3
        yield X, Y, None
        yield X, Y[np.arange(90), tasks], tasks


@pytest.mark.parametrize("problem", ["classification", "regression"])
@pytest.mark.parametrize(("name", "threshold"), THRESHOLDS)
def test_both_sides_of_a_threshold_give_one_model(monkeypatch, name, threshold, problem):
    for X, y, tasks in inputs(problem):
        scores = []
        for value in (0, 10**9):
            monkeypatch.setattr(f"lmtl.learners.{threshold}", value)
            scores.append(make_learner(name).fit(X, y, tasks).decision_function(X))
        assert_allclose(*scores, atol=2e-3)


@pytest.mark.parametrize("name", ["independent", "pooled", "boosted", "boosted-alone", "lasso"])
def test_more_one_hot_columns_do_not_hide_a_number(name):
    rng = np.random.default_rng(0)
    number, tasks = rng.normal(size=1200), np.arange(1200) % 2
    y = number + 0.3 * rng.normal(size=1200)
    for width in (5, 41, 201):
        dense = np.column_stack(
            [5000 + 300 * number, np.eye(width)[rng.integers(width, size=1200)]]
        )
        for X in (dense, sparse.csr_array(dense)):
            model = make_learner(name).fit(X[:800], y[:800], tasks[:800])
            assert np.std(model.predict(X[800:], tasks[800:]) - y[800:]) < 0.38
