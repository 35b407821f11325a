"""What Kang, cCMTL and CASO share: everything but the penalty."""

from abc import abstractmethod
from dataclasses import replace
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

from lmtl.arrays import BoolArray, FloatArray, IndexArray, Matrix
from lmtl.errors import InputError
from lmtl.learners.batch.objective import PenalisedLoss
from lmtl.learners.batch.penalties import Penalty
from lmtl.learners.lbfgs import N_VECTORS, minimise
from lmtl.learners.linear_model import LinearModel, constant_scores, has_both_classes
from lmtl.learners.losses import Loss, positive_probabilities
from lmtl.learners.reduction import reduce_features
from lmtl.learners.restored import require_arrays
from lmtl.memory import check_memory
from lmtl.parameters import Count, Positive, ProblemChoice, parameters
from lmtl.samples import Samples
from lmtl.scaling import Scale, Scaling
from lmtl.targets.units import TargetUnits

_DEFAULT_GROUPS = 3


@parameters
class PenalisedLearner(LinearModel):
    """Minimises the sum of the tasks' mean losses plus a penalty that ties their weights."""

    n_groups: Count | None = None
    fit_intercept: bool = True
    scale: Scale = "auto"
    max_iter: Count = 300
    tol: Positive = 1e-8
    problem: ProblemChoice = "auto"
    loss: Loss = "logistic"

    @abstractmethod
    def _solve(self, loss: PenalisedLoss, start: FloatArray, is_fitted: BoolArray) -> FloatArray:
        """The optimum for the tasks in `is_fitted`, found by calls to `_minimise`."""

    def _fit(self, samples: Samples) -> None:
        self.n_groups_ = self.n_groups or min(_DEFAULT_GROUPS, samples.n_tasks)
        if self.n_groups_ > samples.n_tasks:
            raise InputError(f"n_groups is {self.n_groups}, but there are {samples.n_tasks} tasks")
        self.n_iter_ = 0
        centre, is_regression = self.fit_intercept, self.classes_ is None
        scaling = Scaling.learn(samples.X, self.scale, centre=centre)
        units, samples = TargetUnits.learn(samples, is_regression and self.scale, centre=centre)
        self.fence_ = scaling.fence
        # NumPy and SciPy each bring a BLAS, and their idle threads would fight over the cores.
        with _thread_pools().limit(limits=1, user_api="blas"):
            scaled = self._fit_scaled(replace(samples, X=scaling.apply(samples.X)))
        self.coef_, self.intercept_ = units.weights_in_user_units(
            *scaling.in_user_units(*scaled), np.arange(samples.n_tasks)
        )

    def _fit_scaled(self, samples: Samples) -> tuple[FloatArray, FloatArray]:
        regression = self.classes_ is None or self.loss == "squared"
        intercept = constant_scores(samples, regression=regression)[:-1] * self.fit_intercept
        if self.fit_intercept and not regression:
            is_fitted = has_both_classes(samples)
        else:
            is_fitted = np.bincount(samples.tasks, minlength=samples.n_tasks) > 0
        coef = np.zeros((samples.n_tasks, self.n_features_in_))
        if is_fitted.any():
            samples = _only_tasks(samples, is_fitted)
            X, expand = reduce_features(samples.X, samples.n_tasks)
            self._check_size(samples.n_tasks, X.shape[1])
            loss = PenalisedLoss(
                replace(samples, X=X), regression=regression, fit_intercept=self.fit_intercept
            )
            start = np.append(np.zeros(loss.shape), intercept[is_fitted])
            W, intercept[is_fitted] = loss.split(self._solve(loss, start, is_fitted))
            coef[is_fitted] = expand(W)
        return coef, intercept

    def _minimise(self, loss: PenalisedLoss, penalty: Penalty, start: FloatArray) -> FloatArray:
        loss.penalty = penalty
        solution, n_iter, self.converged_ = minimise(loss, start, self.max_iter, self.tol)
        self.n_iter_ += n_iter
        return solution

    def _probabilities(self, X: Matrix, tasks: IndexArray | None) -> FloatArray:
        return positive_probabilities(self._scores(X, tasks), self.loss)

    def _check_state(self) -> None:
        if self.__sklearn_is_fitted__():
            n_tasks = len(self.task_index_)
            require_arrays(self, coef_=(n_tasks, self.n_features_in_), intercept_=(n_tasks,))

    def _check_size(self, n_tasks: int, n_features: int) -> None:
        check_memory(
            8 * N_VECTORS * n_tasks * n_features,
            type(self).__name__,
            f"{n_tasks:,} tasks by {n_features:,} features",
            "use fewer features, or the learner pooled",
        )


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def _only_tasks(samples: Samples, is_kept: BoolArray) -> Samples:
    """The examples of some tasks, which are numbered afresh."""
    samples = samples.take(is_kept[samples.tasks])
    tasks = (np.cumsum(is_kept) - 1)[samples.tasks]
    return replace(samples, tasks=tasks, n_tasks=int(is_kept.sum()))
