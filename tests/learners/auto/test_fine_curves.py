"""A curve of several waves must not be taken for noise, however few tasks show it."""

import numpy as np
import pytest

from lmtl.learners import Auto


def draw(seed, n_rows, n_tasks, frequency):
    rng = np.random.default_rng(seed)
    X, tasks = rng.uniform(-3, 3, (n_rows * n_tasks, 1)), np.arange(n_rows * n_tasks) % n_tasks
    truth = np.sin(frequency * X[:, 0] + 1.3 * tasks)
    return X, truth + 0.1 * rng.normal(size=len(X)), tasks


@pytest.mark.parametrize(("n_rows", "n_tasks", "frequency"), [(40, 1, 3), (60, 1, 6), (40, 4, 4)])
@pytest.mark.parametrize("seed", range(3))
def test_the_error_comes_near_the_noise(seed, n_rows, n_tasks, frequency):
    model = Auto().fit(*draw(seed, n_rows, n_tasks, frequency))
    X, y, tasks = draw(99, 200, n_tasks, frequency)
    assert np.sqrt(np.mean((model.predict(X, tasks) - y) ** 2)) < 0.25  # the mean gives 0.71


@pytest.mark.parametrize("seed", range(3))
def test_striped_classes_are_learned(seed):
    (X, y, _), (X_new, y_new, _) = draw(seed, 80, 1, 3), draw(99, 300, 1, 3)
    assert np.mean(Auto().fit(X, y > 0).predict(X_new) == (y_new > 0)) > 0.85


@pytest.mark.parametrize("seed", range(5))
def test_noise_is_not_taken_for_a_fine_curve(seed):
    rng = np.random.default_rng(seed)
    model = Auto().fit(rng.normal(size=(40, 1)), rng.normal(size=40))
    assert model.predict(rng.normal(size=(200, 1))).std() < 0.4
