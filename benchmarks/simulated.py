"""Made-up datasets whose truth about sharing is known, and learners that are exactly as good."""

import numpy as np
from numpy.random import Generator

from lmtl.learners.base import Learner
from lmtl.parameters import parameters
from lmtl.task_data import TaskData

N_FEATURES = 6


@parameters
class Ridge(Learner):
    """Least squares on some of the columns. Two on columns of equal worth are equally good."""

    problems = ("classification", "regression")

    columns: str = "012"
    problem: str = "auto"

    def _fit(self, samples):
        X = self._design(samples.X[samples.rows])
        self.weights_ = np.linalg.solve(X.T @ X + np.eye(X.shape[1]), X.T @ samples.y)

    def _scores(self, X, tasks):
        return self._design(X) @ self.weights_

    def _design(self, X):
        return np.column_stack([X[:, list(map(int, self.columns))], np.ones(len(X))])


@parameters
class RidgeCalledSeparate(Ridge):
    """Takes the side of the controls, so that any verdict but a draw is false."""

    shares_between_tasks = False


def _data(X, signal, n_tasks, problem, rng, noise=1.0, **more) -> TaskData:
    y = signal + noise * rng.normal(size=len(signal))
    y = y if problem == "regression" else (y > 0).astype(float)
    return TaskData(X, y, np.arange(len(X)) % n_tasks, problem=problem, **more)


def even(rng: Generator, problem: str, n_rows: int) -> TaskData:
    """Two tasks, in which every column is worth the same."""
    X = rng.normal(size=(n_rows, N_FEATURES))
    return _data(X, 0.5 * X.sum(axis=1), 2, problem, rng)


def with_spares(rng: Generator, problem: str) -> TaskData:
    """Two columns matter. Learners that each add another of the rest are nearly the same."""
    X = rng.normal(size=(200, N_FEATURES))
    return _data(X, X[:, 0] + X[:, 1], 2, problem, rng)


def visits(rng: Generator, problem: str) -> TaskData:
    """80 subjects with four visits each, which differ little."""
    subjects = np.arange(320) % 80
    X = rng.normal(size=(80, N_FEATURES))[subjects] + 0.2 * rng.normal(size=(320, N_FEATURES))
    signal = 0.5 * X.sum(axis=1) + rng.normal(size=80)[subjects]
    return _data(X, signal, 2, problem, rng, 0.2, groups=subjects)


def own_features(rng: Generator, problem: str) -> TaskData:
    """Three tasks of 60 rows. Each depends on two of 30 columns, which no other uses."""
    X, weights = rng.normal(size=(180, 30)), np.zeros((3, 30))
    weights[np.repeat(range(3), 2), rng.permutation(30)[:6]] = rng.choice([-2, 2], 6)
    return _data(X, np.sum(X * np.tile(weights, (60, 1)), axis=1), 3, problem, rng)


def own_curves(rng: Generator, problem: str) -> TaskData:
    """Four tasks of 60 rows, each a wave of its own length and phase."""
    x = rng.uniform(-3, 3, 240)
    rate, phase = np.tile([rng.uniform(0.5, 3, 4), rng.uniform(0, 2 * np.pi, 4)], 60)
    return _data(x[:, None], np.sin(rate * x + phase), 4, problem, rng, 0.15)


def related(rng: Generator, problem: str) -> TaskData:
    """Twenty tasks of 15 rows, whose weights are within about a fifth of common ones."""
    X = rng.normal(size=(300, 8))
    weights = rng.choice([-1, 1], 8) + 0.2 * rng.normal(size=(20, 8))
    return _data(X, np.sum(X * np.tile(weights, (15, 1)), axis=1), 20, problem, rng)
