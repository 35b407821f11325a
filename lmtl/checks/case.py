"""The small, easy problem that the common checks run on."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from lmtl.arrays import AnyArray, FloatArray
from lmtl.labels import Problem
from lmtl.learners.base import Learner

N_TASKS = 4
_WEIGHTS = np.array([2.0, -2.0, 1.0, 0.0, 0.0])


@dataclass(frozen=True)
class Case:
    """An unfitted learner and data in the long form, with the tasks taking turns."""

    learner: Learner
    problem: Problem
    X: Any
    y: AnyArray
    tasks: AnyArray

    @classmethod
    def draw(cls, learner: Learner, problem: Problem, seed: int = 0, n_rows: int = 160) -> Self:
        """Tasks with nearly the same weights, and a gap between the classes."""
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(3 * n_rows, len(_WEIGHTS)))
        X[rng.random(X.shape) < 0.25] = 0
        X = X[np.abs(X @ _WEIGHTS) > 1][:n_rows]
        tasks = np.arange(n_rows) % N_TASKS
        signal = X @ _WEIGHTS + 0.1 * tasks * X[:, 3] + 0.1 * rng.normal(size=n_rows)
        y = signal / 3 if problem == "regression" else (signal > 0).astype(np.float64)
        return cls(learner, problem, X, y, tasks)

    def fit(self, **changes: Any) -> Any:
        """A clone of the learner, fitted to this data with some of X, y and tasks replaced."""
        case = replace(self, **changes)
        return clone(self.learner).fit(case.X, case.y, case.tasks)

    def take(self, rows: Any) -> Self:
        return replace(self, X=self.X[rows], y=self.y[rows], tasks=self.tasks[rows])

    def scores(self, model: Learner) -> FloatArray:
        return model.decision_function(self.X, self.tasks)
