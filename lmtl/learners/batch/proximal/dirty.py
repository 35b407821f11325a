"""Shared plus own sparse weights."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from lmtl.arrays import FloatArray
from lmtl.learners.batch.proximal._shrink import shrink_dirty
from lmtl.learners.batch.proximal.base import NORM_GRID, ProximalLearner
from lmtl.learners.batch.proximal.penalty import FeatureNorm
from lmtl.learners.batch.proximal.task_losses import TaskLosses
from lmtl.parameters import Range, parameters


@dataclass(frozen=True)
class CheapestSplit(FeatureNorm):
    """The best split into shared and own weights is itself a norm, so W is solved for whole."""

    #: The strength on shared weights over that on own ones.
    ratio: float

    def shrink(self, V: FloatArray, metric: FloatArray, size: float) -> None:
        shrink_dirty(V, metric, size * self.strength, size * self.strength / self.ratio)

    def dual_norms(self, G: FloatArray) -> FloatArray:
        sizes = np.abs(G)
        return np.asarray(np.maximum(sizes.sum(axis=0), self.ratio * sizes.max(axis=0)))


@parameters
class Dirty(ProximalLearner):
    """Weights are B + S, where few features have any of B and few entries have any of S.

    Ω = λ Σ_j max |feature j's B| + λ_own Σ |S|. The other parameters are those of `L21`.

    Parameters
    ----------
    independence : float in [0, 1]
        λ_own = λ / tasks^independence. At 0 no task has weights of its own, and at 1 each has a
        lasso to itself.

    Examples
    --------
    Four tasks share the first feature and split its cost; one pays alone for the second:

    >>> X, Y = [[1, 0], [0, 1]], [[4.0, 4.0, 4.0, 4.0], [5.0, 0.0, 0.0, 0.0]]
    >>> plain = dict(relative=False, fit_intercept=False, scale=False)
    >>> Dirty(penalty=4, **plain).fit(X, Y).coef_.T.round(2)
    array([[3., 3., 3., 3.],
           [3., 0., 0., 0.]])
    >>> from lmtl.data_loaders import load
    >>> data = load("grouped-stream", problem="classification")
    >>> model = Dirty().fit(data.X[::8], data.y[::8], data.tasks[::8])
    >>> print((model.predict(data.X[1::2], data.tasks[1::2]) == data.y[1::2]).mean().round(4))
    0.6585

    References
    ----------
    Jalali, Ravikumar, Sanghavi and Ruan (2010). A dirty model for multi-task learning. Advances in
    Neural Information Processing Systems.
    """

    grid = frozendict(penalty=NORM_GRID, independence=(0.25, 0.5, 0.75))
    _selects_features = True

    independence: Annotated[float, Range(0, 1, "[]")] = 0.5

    def _unit(self, losses: TaskLosses) -> float:
        return float(self._penalty(1.0, losses).dual_norms(np.sqrt(losses.noise)).max())

    def _penalty(self, strength: float, losses: TaskLosses) -> FeatureNorm:
        return CheapestSplit(strength, losses.shape[0] ** self.independence)
