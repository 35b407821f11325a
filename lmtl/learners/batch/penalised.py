"""What Kang, cCMTL and CASO share: groups, and L-BFGS on a smooth penalty."""

from abc import abstractmethod

import numpy as np

from lmtl.arrays import BoolArray, FloatArray
from lmtl.errors import InputError
from lmtl.learners.batch.batch_learner import BatchLearner, one_blas_thread
from lmtl.learners.batch.objective import PenalisedLoss
from lmtl.learners.batch.penalties import Penalty
from lmtl.learners.lbfgs import N_VECTORS, minimise
from lmtl.parameters import Count, Positive, parameters
from lmtl.samples import Samples

_DEFAULT_GROUPS = 3


@parameters
class PenalisedLearner(BatchLearner):
    """A subclass chooses the penalty, and may change it between solves."""

    _n_copies = N_VECTORS

    n_groups: Count | None = None
    max_iter: Count = 300
    tol: Positive = 1e-8

    @abstractmethod
    def _solve(self, loss: PenalisedLoss, start: FloatArray, is_fitted: BoolArray) -> FloatArray:
        """The optimum for the tasks in `is_fitted`, found by calls to `_minimise`."""

    def _fit(self, samples: Samples) -> None:
        self.n_groups_ = self.n_groups or min(_DEFAULT_GROUPS, samples.n_tasks)
        if self.n_groups_ > samples.n_tasks:
            raise InputError(f"n_groups is {self.n_groups}, but there are {samples.n_tasks} tasks")
        self.n_iter_ = 0
        with one_blas_thread():
            examples, restorer = self._prepare(samples)
            if examples is None:
                self.coef_, self.intercept_ = restorer.of_none()
                return
            loss = PenalisedLoss(
                examples, regression=self._is_squared, fit_intercept=self.fit_intercept
            )
            start = np.append(np.zeros(loss.shape), restorer.constants[restorer.is_fitted])
            optimum = self._solve(loss, start, restorer.is_fitted)
            self.coef_, self.intercept_ = restorer.of_fitted(*loss.split(optimum))

    def _minimise(self, loss: PenalisedLoss, penalty: Penalty, start: FloatArray) -> FloatArray:
        loss.penalty = penalty
        solution, n_iter, self.converged_ = minimise(loss, start, self.max_iter, self.tol)
        self.n_iter_ += n_iter
        return solution
