"""Generated tasks whose true weights and groups are known."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

import numpy as np

from lmtl.arrays import AnyArray, FloatArray
from lmtl.labels import Problem
from lmtl.memory import check_memory
from lmtl.parameters import Count, CountOrZero, Range
from lmtl.task_data import TaskData

_THESIS_MEANS = np.array(
    [
        [-1, 1, -1, 1, 0, 0, 0, 0],
        [0, 0, 0, 0, 1, 1, 1, 1],
        [1, 1, 1, 1, 0, 0, 0, 0],
        [0, 0, 0, 0, -1, 1, -1, 1],
    ]
)


def synthetic_groups(
    *,
    seed: CountOrZero = 0,
    n_samples: Count = 30,
    n_features: Annotated[int, Range(8, ends="[)")] = 8,
) -> TaskData:
    """Mishra 2015, section 4.3.1. Features after the eighth have no weight."""
    groups = np.repeat(np.arange(4), 4)
    _check_size(len(groups), n_samples, n_features)
    rng = np.random.default_rng(seed)
    coef = np.zeros((len(groups), n_features))
    coef[:, :8] = rng.normal(_THESIS_MEANS[groups], np.sqrt(0.01))
    X = rng.normal(0, np.sqrt(0.1), (len(groups), n_samples, n_features))
    redraw = partial(_redraw, synthetic_groups, n_samples=n_samples, n_features=n_features)
    return _stack(X, _scores(X, coef) > 0, coef, groups, redraw)


def planted_groups(*, seed: CountOrZero = 0) -> TaskData:
    """The tasks of a group share which five features matter, but not the signs of their weights."""
    n_train, n_test, n_features, n_relevant = 30, 500, 100, 5
    groups = np.repeat(np.arange(4), 10)
    rng = np.random.default_rng(seed)
    is_relevant = np.arange(n_features) // n_relevant == groups[:, None]
    coef = np.where(is_relevant, rng.choice([-1.0, 1.0], is_relevant.shape), 0.0)
    X = rng.standard_normal((len(groups), n_train + n_test, n_features))
    return _stack(X, _scores(X, coef) > 0, coef, groups, partial(_redraw, planted_groups), n_train)


def grouped_stream(
    *,
    seed: CountOrZero = 0,
    problem: Problem = "regression",
    n_tasks: Count = 120,
    n_samples: Count = 12,
) -> TaskData:
    """Each task's weights lie near one of three centres. Noise is unit normal, or logistic."""
    n_test, n_features, n_groups = 100, 10, 3
    _check_size(n_tasks, n_samples + n_test, n_features)
    rng = np.random.default_rng(seed)
    centres = rng.standard_normal((n_groups, n_features))
    groups = rng.integers(n_groups, size=n_tasks)
    coef = rng.normal(centres[groups], 0.05)
    X = rng.standard_normal((n_tasks, n_samples + n_test, n_features))
    y = (
        rng.normal(_scores(X, coef))
        if problem == "regression"
        else rng.logistic(_scores(X, coef)) > 0
    )
    redraw = partial(_redraw, grouped_stream, problem=problem, n_tasks=n_tasks, n_samples=n_samples)
    return _stack(X, y, coef, groups, redraw, n_samples)


def _redraw(generate: Callable[..., TaskData], seed: int, **options: Any) -> TaskData:
    return generate(seed=seed, **options)


def _check_size(n_tasks: int, n_samples: int, n_features: int) -> None:
    check_memory(
        8 * int(n_tasks) * int(n_samples) * int(n_features),
        "this dataset",
        f"{n_tasks:,} tasks of {n_samples:,} samples and {n_features:,} features",
        "ask for fewer",
    )


def _scores(X: FloatArray, coef: FloatArray) -> FloatArray:
    return np.asarray(np.einsum("tnd,td->tn", X, coef))


def _stack(
    X: FloatArray,
    y: AnyArray,
    coef: FloatArray,
    groups: AnyArray,
    redraw: Callable[[int], TaskData],
    n_train: int | None = None,
) -> TaskData:
    """From arrays with one block a task. A task's rows after the first `n_train` are held out."""
    n_tasks, n_rows, n_features = X.shape
    return TaskData(
        X.reshape(-1, n_features),
        y.ravel().astype(np.float64),
        np.repeat(np.arange(n_tasks), n_rows),
        problem="classification" if y.dtype == bool else "regression",
        held_out=None if n_train is None else np.tile(np.arange(n_rows) >= n_train, n_tasks),
        redraw=redraw,
        truth={"coef": coef, "groups": groups},
    )
