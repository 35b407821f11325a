"""Weights that are drawn towards a common vector."""

from dataclasses import dataclass

import numpy as np

from lmtl.arrays import FloatArray, IndexArray, Matrix
from lmtl.learners.batch.batch_learner import Restorer
from lmtl.learners.batch.proximal._shrink import shrink_to_mean
from lmtl.learners.batch.proximal.base import ProximalLearner
from lmtl.learners.batch.proximal.penalty import Penalty
from lmtl.learners.batch.proximal.task_losses import TaskLosses
from lmtl.learners.restored import require_arrays
from lmtl.parameters import Positive, parameters
from lmtl.samples import Samples
from lmtl.task_ids import UNSEEN


@dataclass(frozen=True)
class DistanceFromShared(Penalty):
    degree = 2

    shared_strength: float

    def shrink(self, V: FloatArray, metric: FloatArray, size: float) -> None:
        shrink_to_mean(V, metric, 2 * size * self.strength, 2 * size * self.shared_strength)

    def dual(self, G: FloatArray) -> tuple[float, float]:
        total = G.sum(axis=0)
        return 1.0, float(np.vdot(G, G) / self.strength + total @ total / self.shared_strength) / 4


@parameters
class MeanRegularised(ProximalLearner):
    """Each task's weights are w₀ + v_t, and Ω = λ Σ_t ‖v_t‖² + λ₀ ‖w₀‖².

    The other parameters are those of `L21`.

    Parameters
    ----------
    penalty, shared_penalty : float
        λ and λ₀. If `relative`, each is the variance of the noise over that which its part of the
        weights is expected to explain.

    Examples
    --------
    Alone, the two weights would be 1 and 5. They go half of the way to their mean:

    >>> plain = dict(relative=False, fit_intercept=False, scale=False, problem="regression")
    >>> model = MeanRegularised(penalty=1, shared_penalty=1e-6, **plain).fit([[1]], [[1, 5]])
    >>> model.coef_.ravel().round(2)
    array([2., 4.])
    >>> from lmtl.data_loaders import load
    >>> data = load("grouped-stream", problem="classification")
    >>> model = MeanRegularised().fit(data.X[::8], data.y[::8], data.tasks[::8])
    >>> print((model.predict(data.X[1::2], data.tasks[1::2]) == data.y[1::2]).mean().round(4))
    0.6789

    References
    ----------
    Evgeniou and Pontil (2004). Regularized multi-task learning. Knowledge Discovery and Data
    Mining, 109–117.
    """

    grid = frozendict(
        penalty=(1000.0, 100.0, 10.0, 1.0, 0.1, 0.01), shared_penalty=(10.0, 1.0, 0.1)
    )
    scores_unseen_tasks = True
    _rotates = True
    _learns_noise = False

    penalty: Positive = 1.0
    shared_penalty: Positive = 1.0

    def _unit(self, losses: TaskLosses) -> float:
        return losses.ridge_unit

    def _penalty(self, strength: float, losses: TaskLosses) -> Penalty:
        unit = (losses.ridge_unit or 1.0) if self.relative else 1.0
        return DistanceFromShared(strength, self.shared_penalty * unit)

    def _restored(
        self, W: FloatArray, intercepts: FloatArray, losses: TaskLosses, restorer: Restorer
    ) -> tuple[FloatArray, FloatArray]:
        """A task that took no part gets w₀, and scores its constant on an average row."""
        shared = W.sum(axis=0) / (len(W) + self.shared_penalty / self.penalty)
        coef = np.full((len(restorer.constants), len(shared)), shared)
        intercept = restorer.constants - losses.means.mean(axis=0) @ shared
        coef[restorer.is_fitted], intercept[restorer.is_fitted] = W, intercepts
        return restorer.of_all(coef, intercept)

    def _fit(self, samples: Samples) -> None:
        super()._fit(samples)
        self.coef_, self.shared_coef_ = self.coef_[:-1], self.coef_[-1]
        self.intercept_, self.shared_intercept_ = self.intercept_[:-1], float(self.intercept_[-1])

    def _scores(self, X: Matrix, tasks: IndexArray | None) -> FloatArray:
        scores = super()._scores(X, tasks)
        if tasks is not None and (is_unseen := tasks == UNSEEN).any():
            scores[is_unseen] = X[is_unseen] @ self.shared_coef_ + self.shared_intercept_
        return scores

    def _check_state(self) -> None:
        super()._check_state()
        if self.__sklearn_is_fitted__():
            require_arrays(self, shared_coef_=(self.n_features_in_,))
