"""An updated model must be about as good as one fit on all rows."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from lmtl.learners import Auto
from lmtl.learners.auto.blend import Blend


def draw(n_rows, seed):
    rng = np.random.default_rng(seed)
    X, tasks = rng.normal(size=(n_rows, 4)), rng.integers(20, size=n_rows)
    truth = X[:, 0] * (1 + np.sin(tasks) / 2) + (X[:, 1] > 0) + np.cos(3 * tasks)
    return X, truth + rng.normal(size=n_rows), tasks


@pytest.fixture
def tunings(monkeypatch):
    """The number of examples at each."""
    sizes, fit = [], Blend.fit
    monkeypatch.setattr(Blend, "fit", lambda data: sizes.append(len(data.examples)) or fit(data))
    return sizes


@pytest.mark.parametrize("is_binary", [False, True])
def test_ten_updates_come_near_one_fit_and_seldom_tune(is_binary, tunings):
    (X, y, tasks), (X_new, y_new, tasks_new) = draw(1000, 0), draw(5000, 1)
    y = y > 0 if is_binary else y
    model = Auto().fit(X[:500], y[:500], tasks[:500])
    for rows in np.arange(500, 1000).reshape(10, -1):
        model.partial_fit(X[rows], y[rows], tasks[rows])
    assert tunings == [500, 600, 750, 900]

    def loss(model):
        if is_binary:
            return -np.log(
                model.predict_proba(X_new, tasks_new)[range(5000), 1 * (y_new > 0)]
            ).mean()
        return np.mean((model.predict(X_new, tasks_new) - y_new) ** 2)

    assert loss(model) < 1.01 * loss(Auto().fit(X, y, tasks))


def test_a_new_task_is_learned_at_once(tunings):
    X, y, tasks = draw(440, 0)
    model = Auto().fit(X[:400], y[:400], tasks[:400])
    model.partial_fit(X[400:], X[400:, 0] + (X[400:, 1] > 0) - 1.5, "late")
    assert len(tunings) == 1
    assert model.predict(X, "late").mean() == pytest.approx(-1, abs=0.3)
    assert model.task_relations_.shape == (21, 21)


def test_a_task_that_breaks_the_pattern_is_learned_too():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(460, 3))
    y = X.sum(axis=1) + 0.1 * rng.normal(size=460)
    model = Auto().fit(X[:400], y[:400], np.arange(400) % 8).partial_fit(X[400:], -y[400:], "odd")
    assert np.mean((model.predict(X[:400], "odd") + y[:400]) ** 2) < 0.1


def test_a_new_column_changes_nothing_until_it_is_learned():
    X, y, tasks = draw(480, 0)
    model = Auto().fit(X[:400], y[:400], tasks[:400])
    before, flag = model.predict(X, tasks), np.arange(480) % 2
    model.add_features(1)
    assert_array_equal(model.predict(np.column_stack([X, 0 * flag]), tasks), before)
    model.partial_fit(np.column_stack([X, flag])[400:], (y + 3 * flag)[400:], tasks[400:])
    on, off = (model.predict(np.column_stack([X, np.full(480, k)]), tasks) for k in (1, 0))
    assert np.mean(on - off) == pytest.approx(3, abs=0.6)


def test_a_new_class_gives_the_fit_on_all_rows():
    X = np.random.default_rng(0).normal(size=(90, 2))
    y = np.array(["a", "c", "d"] * 28 + ["b"] * 6)
    model = Auto().fit(X[:84], y[:84]).partial_fit(X[84:], y[84:])
    assert_allclose(model.predict_proba(X), Auto().fit(X, y).predict_proba(X))


def test_a_target_that_was_constant_is_learned_once_it_varies():
    X = np.linspace(0, 1, 24)[:, None]
    model = Auto(problem="regression").fit(X[:20], np.zeros(20)).partial_fit(X[20:], np.ones(4))
    assert model.predict(X[-1:]) > 0.5
