"""Scores come from the average of the weights over the stream."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from lmtl import make_learner
from tests.learners.kernel.streams import NAMES, PLAIN, related_stream, small, thin_rows


@pytest.mark.parametrize("name", NAMES)
def test_the_average_is_that_of_the_plain_models_snapshots(name):
    X, y, _, _ = related_stream(0, 130, n_features=4, n_tasks=1)
    X, tasks, params = X / 10, np.arange(130) % 2, PLAIN | {"normalize": True}
    latest, snapshots = small(name, **params), []
    for start in range(0, 130, 16):
        rows = slice(start, start + 16)
        latest.partial_fit(X[rows], y[rows], tasks[rows])
        snapshots.append(latest.decision_function(np.eye(4)))
    past, present = np.array(snapshots[:-1]), snapshots[-1]
    lengths = np.linalg.norm(past, axis=1, keepdims=True)
    expected = ((past / lengths).sum(axis=0) * lengths.mean(axis=0) + present) / len(snapshots)
    averaged = small(name, **params, average=True).fit(X, y, tasks)
    assert_allclose(averaged.decision_function(np.eye(4)), expected, atol=1e-12)


@pytest.mark.parametrize("name", NAMES)
def test_every_way_of_scoring_agrees_beside_words_that_are_not_averaged(name):
    X, y, tasks, _ = related_stream(0, 301, n_features=3, n_tasks=3)
    words = thin_rows(np.random.default_rng(0), 301, 2000, 5)
    X = sparse.hstack([words, sparse.csr_array(50 * X)], format="csr")
    model = make_learner(name).fit(X[:300], y[:300], tasks[:300])
    assert model.features_.averaged.tolist() == [2000, 2001, 2002]
    own = model.decision_function(X, tasks)
    places = [model.tasks_.index(task) for task in tasks]
    assert_allclose(model.decision_function(X)[np.arange(301), places], own, atol=1e-9)
    assert_allclose(model.partial_fit(X[300:], y[300:], tasks[300:]).round_scores_, own[300:])


@pytest.mark.parametrize("name", ["perceptron", "pa", "projectron"])
def test_the_average_soon_follows_a_task_that_turns_round(name):
    X, y, _, _ = related_stream(0, 21_500, n_features=4, n_tasks=1)
    y[20_000:] = 1 - y[20_000:]
    predicted = make_learner(name).fit(X, y).round_predictions_
    assert np.mean(predicted[-500:] == y[-500:]) > 0.9
