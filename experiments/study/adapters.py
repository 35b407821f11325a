"""Makes a learner of an estimator that is not one."""

import inspect
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier, is_regressor

from lmtl.arrays import FloatArray, IndexArray, Matrix
from lmtl.errors import InputError
from lmtl.labels import Problem
from lmtl.learners.base import Grid, Learner
from lmtl.learners.reference.per_task import PerTask
from lmtl.parameters import parameters
from lmtl.samples import Samples


def as_learner(estimator: Any) -> Learner:
    if isinstance(estimator, Learner):
        return estimator
    if not (hasattr(estimator, "fit") and hasattr(estimator, "get_params")):
        raise InputError(
            f"{type(estimator).__name__} is not a learner: subclass lmtl's Learner or "
            "scikit-learn's BaseEstimator, with a fit method"
        )
    if "tasks" in inspect.signature(estimator.fit).parameters:
        return TakesTasks(estimator=estimator)
    return PerTask(estimator=estimator)


def changed_parameters(estimator: Any) -> set[str]:
    """Those that a ready-made estimator has away from their defaults. Tuning leaves them alone."""
    defaults = inspect.signature(type(estimator)).parameters
    changed = set()
    for name, value in estimator.get_params(deep=False).items():
        if hasattr(value, "get_params"):
            changed |= {f"{name}__{inner}" for inner in changed_parameters(value)}
        elif name in defaults and repr(value) != repr(defaults[name].default):
            changed.add(name)
    return changed


def tuning_grid(learner: Learner, n_tasks: int) -> Grid:
    """The learner's grid. One that wraps an estimator has that estimator's."""
    if not isinstance(learner, TakesTasks | PerTask):
        return _checked_grid(learner, learner.tuning_grid(n_tasks))
    inner = learner.estimator
    if isinstance(inner, Learner):
        grid = tuning_grid(inner, 1)
    else:
        grid = _checked_grid(inner, getattr(inner, "grid", {}))
    return {f"estimator__{name}": values for name, values in grid.items()}


def _checked_grid(owner: Any, grid: Any) -> Grid:
    name = type(owner).__name__
    if not isinstance(grid, Mapping) or not all(
        isinstance(values, Collection) and not isinstance(values, str) and len(values)
        for values in grid.values()
    ):
        raise InputError(f"{name}'s grid must map each parameter to a list of values, not {grid!r}")
    if grid and isinstance(owner, Learner) and not owner.get_params():
        raise InputError(f"{name} has a grid but no parameters: declare them under @parameters")
    return grid


@parameters
class TakesTasks(Learner):
    """A scikit-learn estimator with `fit(X, y, tasks)`. It gets the long form, 0/1 labels."""

    estimator: Any

    @property
    def problems(self) -> tuple[Problem, ...]:  # type: ignore[override]
        if is_classifier(self.estimator) or is_regressor(self.estimator):
            return ("classification",) if is_classifier(self.estimator) else ("regression",)
        return ("classification", "regression")

    @property
    def takes_weights(self) -> bool:  # type: ignore[override]
        return "sample_weight" in inspect.signature(self.estimator.fit).parameters

    @property
    def gives_probabilities(self) -> bool:
        return hasattr(self.estimator, "predict_proba")

    def _probabilities(self, X: Matrix, tasks: IndexArray | None) -> FloatArray:
        if tasks is None:
            codes = (np.full(X.shape[0], code) for code in range(len(self.task_index_)))
            return np.column_stack([self._probabilities(X, each) for each in codes])
        return np.ravel(self.estimator_.predict_proba(X, tasks=tasks)[:, 1])

    def _fit(self, samples: Samples) -> None:
        weighted = {} if samples.weights is None else {"sample_weight": samples.weights}
        y = samples.y if self.classes_ is None else (samples.y > 0).astype(np.intp)
        self.estimator_ = clone(self.estimator).fit(
            samples.X[samples.rows], y, tasks=samples.tasks, **weighted
        )

    def _scores(self, X: Matrix, tasks: IndexArray | None) -> FloatArray:
        if tasks is None:
            codes = range(len(self.task_index_))
            return np.column_stack([self._scores(X, np.full(X.shape[0], code)) for code in codes])
        if self.classes_ is None:
            return np.ravel(self.estimator_.predict(X, tasks=tasks))
        if hasattr(self.estimator_, "decision_function"):
            return np.asarray(self.estimator_.decision_function(X, tasks=tasks))
        if self.gives_probabilities:
            return self._probabilities(X, tasks) - 0.5
        return np.ravel(self.estimator_.predict(X, tasks=tasks) - 0.5)
