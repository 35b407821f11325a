"""Joint feature selection by the ℓ2,1 norm."""

import numpy as np

from lmtl.arrays import FloatArray, IndexArray
from lmtl.learners.batch.proximal._shrink import shrink_lengths
from lmtl.learners.batch.proximal.base import NORM_GRID, ProximalLearner
from lmtl.learners.batch.proximal.penalty import FeatureNorm, Penalty
from lmtl.learners.batch.proximal.task_losses import TaskLosses


class SumOfLengths(FeatureNorm):
    def shrink(self, V: FloatArray, metric: FloatArray, size: float) -> None:
        shrink_lengths(V, metric, size * self.strength)

    def dual_norms(self, G: FloatArray) -> FloatArray:
        return np.asarray(np.sqrt(np.add.reduce(G * G)))

    def descend(
        self, losses: TaskLosses, columns: IndexArray | None, x: FloatArray, cap: int, tol: float
    ) -> tuple[int, bool, float]:
        if not losses.shares_dense_hessian:
            return super().descend(losses, columns, x, cap, tol)
        return losses.sweeps(columns).descend(self.strength, losses.split(x)[0], cap, tol)


class L21(ProximalLearner):
    """All tasks select one set of features: Ω = λ Σ_j ‖feature j's weights‖₂.

    Parameters
    ----------
    penalty : float
        λ, in units of the strength that would hold a feature at zero if labels were pure noise.
    relative : bool
        If False, `penalty` is λ itself.
    fit_intercept : bool
    scale : "auto" or False
    max_iter, tol : the solver's iteration cap, and its duality gap as a share of the objective
    problem : "auto", "classification" or "regression"
    loss : "logistic", or "squared" to classify by regression on labels ±1

    Examples
    --------
    The first feature's weights have length 5 and lose 1 of it; the second's are too short to stay:

    >>> X, Y = [[1, 0], [0, 1]], [[3.0, 4.0], [0.5, 0.0]]
    >>> plain = dict(relative=False, fit_intercept=False, scale=False)
    >>> L21(penalty=1, **plain).fit(X, Y).coef_.round(2)
    array([[2.4, 0. ],
           [3.2, 0. ]])
    >>> from lmtl.data_loaders import load
    >>> data = load("grouped-stream", problem="classification")
    >>> model = L21().fit(data.X[::8], data.y[::8], data.tasks[::8])
    >>> print((model.predict(data.X[1::2], data.tasks[1::2]) == data.y[1::2]).mean().round(4))
    0.6772

    References
    ----------
    Obozinski, Taskar and Jordan (2010). Joint covariate selection and joint subspace selection for
    multiple classification problems. Statistics and Computing 20, 231–252.
    Liu, Ji and Ye (2009). Multi-task feature learning via efficient ℓ2,1-norm minimization.
    Uncertainty in Artificial Intelligence.
    """

    grid = frozendict(penalty=NORM_GRID)
    _selects_features = True

    def _unit(self, losses: TaskLosses) -> float:
        return float(np.sqrt(losses.noise.sum(axis=0).max()))

    def _penalty(self, strength: float, losses: TaskLosses) -> Penalty:
        return SumOfLengths(strength)
