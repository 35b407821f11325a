import pickle

import numpy as np
import pytest
from scipy.special import expit

from lmtl.data_loaders import load


def true_scores(data):
    return (data.X * data.truth["coef"][data.task_codes]).sum(axis=1)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("synthetic-groups", {"n_samples": 7, "n_features": 11}),
        ("planted-groups", {}),
        ("grouped-stream", {"problem": "classification", "n_tasks": 5, "n_samples": 3}),
    ],
)
def test_redraw_pickles_and_equals_loading_with_that_seed(name, options):
    first = load(name, **options)
    redrawn = pickle.loads(pickle.dumps(first.redraw))(3).redraw(5)
    loaded = load(name, seed=5, **options)
    assert np.array_equal(redrawn.X, loaded.X)
    assert np.array_equal(redrawn.y, loaded.y)
    assert not np.array_equal(first.X, loaded.X)


def test_synthetic_groups_follows_the_thesis():
    data = load("synthetic-groups")
    assert data.X.shape == (16 * 30, 8)
    assert data.X.var() == pytest.approx(0.1, rel=0.1)
    assert np.array_equal(data.y, true_scores(data) > 0)
    assert data.truth["groups"].tolist() == [0] * 4 + [1] * 4 + [2] * 4 + [3] * 4
    means = data.truth["coef"].round()
    assert means[::4].tolist() == [
        [-1, 1, -1, 1, 0, 0, 0, 0],
        [0, 0, 0, 0, 1, 1, 1, 1],
        [1, 1, 1, 1, 0, 0, 0, 0],
        [0, 0, 0, 0, -1, 1, -1, 1],
    ]
    assert (data.truth["coef"] - means).var() == pytest.approx(0.01, rel=0.3)


def test_extra_features_are_irrelevant():
    data = load("synthetic-groups", n_samples=5, n_features=20)
    assert data.X.shape == (80, 20)
    assert not data.truth["coef"][:, 8:].any()


def test_each_planted_group_uses_its_own_five_features():
    data = load("planted-groups")
    for coef, group in zip(data.truth["coef"], data.truth["groups"], strict=True):
        assert np.flatnonzero(coef).tolist() == list(range(5 * group, 5 * group + 5))
    assert set(data.truth["coef"].ravel()) == {-1, 0, 1}
    assert np.array_equal(data.y, true_scores(data) > 0)
    assert np.bincount(data.tasks[~data.held_out]).tolist() == [30] * 40
    assert np.bincount(data.tasks[data.held_out]).tolist() == [500] * 40


def test_grouped_stream_has_tight_groups_and_unit_noise():
    data = load("grouped-stream")
    assert data.problem == "regression"
    assert np.bincount(data.tasks[~data.held_out]).tolist() == [12] * 120
    assert (data.y - true_scores(data)).std() == pytest.approx(1, abs=0.03)
    for group in range(3):
        coef = data.truth["coef"][data.truth["groups"] == group]
        assert coef.std(axis=0).mean() == pytest.approx(0.05, rel=0.2)


def test_grouped_stream_draws_classes_from_the_logistic_model():
    data = load("grouped-stream", problem="classification")
    chance = expit(true_scores(data))
    assert data.problem == "classification"
    for low in (0, 0.25, 0.5, 0.75):
        rows = (chance >= low) & (chance < low + 0.25)
        assert data.y[rows].mean() == pytest.approx(chance[rows].mean(), abs=0.03)
