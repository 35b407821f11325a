"""What every batch learner shares: its parameters, units, and the tasks that it leaves out."""

from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cache
from typing import ClassVar

import numpy as np
from threadpoolctl import ThreadpoolController

from lmtl.arrays import BoolArray, FloatArray, IndexArray, Matrix
from lmtl.learners.linear_model import LinearModel, constant_scores, has_both_classes
from lmtl.learners.losses import Loss, positive_probabilities
from lmtl.learners.reduction import Expand, reduce_features
from lmtl.learners.restored import require_arrays
from lmtl.memory import check_memory
from lmtl.parameters import ProblemChoice, parameters
from lmtl.samples import Samples
from lmtl.scaling import Scale, Scaling
from lmtl.targets.units import TargetUnits


@dataclass(frozen=True)
class Restorer:
    """The way from a solver's weights back to all tasks, all features and the user's units."""

    is_fitted: BoolArray
    #: The intercept of each task if it had no weights.
    constants: FloatArray
    expand: Expand
    scaling: Scaling
    units: TargetUnits

    def of_fitted(self, W: FloatArray, intercepts: FloatArray) -> tuple[FloatArray, FloatArray]:
        """The other tasks get no weights, and their constants."""
        coef = np.zeros((len(self.constants), len(self.scaling.shift)))
        intercept = self.constants.copy()
        coef[self.is_fitted], intercept[self.is_fitted] = self.expand(W), intercepts
        return self._in_user_units(coef, intercept)

    def of_all(self, W: FloatArray, intercepts: FloatArray) -> tuple[FloatArray, FloatArray]:
        return self._in_user_units(self.expand(W), intercepts)

    def of_none(self) -> tuple[FloatArray, FloatArray]:
        return self.of_fitted(np.zeros((0, len(self.scaling.shift))), np.zeros(0))

    def _in_user_units(self, W: FloatArray, intercept: FloatArray) -> tuple[FloatArray, FloatArray]:
        weights = self.scaling.in_user_units(W, intercept)
        return self.units.weights_in_user_units(*weights, np.arange(len(W)))


@parameters
class BatchLearner(LinearModel):
    """Minimises the sum of the tasks' mean losses plus a penalty that ties their weights."""

    #: Whether the penalty tells features apart, so that they cannot be mixed into fewer.
    _selects_features: ClassVar[bool] = False
    #: How many copies of the weights the solver holds.
    _n_copies: ClassVar[int]

    fit_intercept: bool = True
    scale: Scale = "auto"
    problem: ProblemChoice = "auto"
    loss: Loss = "logistic"

    @property
    def _is_squared(self) -> bool:
        return self.classes_ is None or self.loss == "squared"

    def _prepare(self, samples: Samples) -> tuple[Samples | None, Restorer]:
        """The examples of the tasks that take part, if any do, as the solver takes them."""
        centre, is_regression = self.fit_intercept, self.classes_ is None
        scaling = Scaling.learn(samples.X, self.scale, centre=centre, weights=samples.row_weights)
        units, samples = TargetUnits.learn(samples, is_regression and self.scale, centre=centre)
        self.fence_ = scaling.fence
        samples = replace(samples, X=scaling.apply(samples.X))
        constants = constant_scores(samples, regression=self._is_squared)[:-1] * centre
        if centre and not self._is_squared:
            is_fitted = has_both_classes(samples)
        else:
            is_fitted = np.bincount(samples.tasks, minlength=samples.n_tasks) > 0
        if not is_fitted.any():
            return None, Restorer(is_fitted, constants, np.asarray, scaling, units)
        samples = _only_tasks(samples, is_fitted)
        X, expand = reduce_features(samples.X, samples.n_tasks, mix=not self._selects_features)
        self._check_size(samples.n_tasks, X.shape[1])
        return replace(samples, X=X), Restorer(is_fitted, constants, expand, scaling, units)

    def _check_size(self, n_tasks: int, n_features: int) -> None:
        check_memory(
            8 * self._n_copies * n_tasks * n_features,
            type(self).__name__,
            f"{n_tasks:,} tasks by {n_features:,} features",
            "use fewer features, or the learner pooled",
        )

    def _probabilities(self, X: Matrix, tasks: IndexArray | None) -> FloatArray:
        return positive_probabilities(self._scores(X, tasks), self.loss)

    def _check_state(self) -> None:
        if self.__sklearn_is_fitted__():
            n_tasks = len(self.task_index_)
            require_arrays(self, coef_=(n_tasks, self.n_features_in_), intercept_=(n_tasks,))


def one_blas_thread() -> AbstractContextManager[object]:
    """NumPy and SciPy each bring a BLAS, and their idle threads would fight over the cores."""
    limiter: AbstractContextManager[object] = _thread_pools().limit(limits=1, user_api="blas")
    return limiter


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def _only_tasks(samples: Samples, is_kept: BoolArray) -> Samples:
    """The examples of some tasks, which are numbered afresh."""
    if is_kept.all():
        return samples
    samples = samples.take(is_kept[samples.tasks])
    tasks = (np.cumsum(is_kept) - 1)[samples.tasks]
    return replace(samples, tasks=tasks, n_tasks=int(is_kept.sum()))
