"""Low-rank weights by the trace norm."""

import numpy as np

from lmtl.arrays import FloatArray
from lmtl.learners.batch.proximal.base import NORM_GRID, ProximalLearner
from lmtl.learners.batch.proximal.penalty import Penalty
from lmtl.learners.batch.proximal.task_losses import TaskLosses


class SumOfSingularValues(Penalty):
    """Singular values come from the shorter side's Gram matrix, several times quicker than SVD."""

    is_uniform = True

    def shrink(self, V: FloatArray, metric: FloatArray, size: float) -> None:
        V, threshold = _lying(V), size * self.strength / metric[0, 0]
        squares, axes = np.linalg.eigh(V @ V.T)
        first = squares.searchsorted(threshold**2, "right")
        axes, kept = axes[:, first:], 1 - threshold / np.sqrt(squares[first:])
        if 2 * len(kept) < len(V):
            np.matmul(axes * kept, axes.T @ V, out=V)
        else:
            V[:] = (axes * kept) @ axes.T @ V

    def dual(self, G: FloatArray) -> tuple[float, float]:
        G = _lying(G)
        return self._share_within(np.linalg.eigvalsh(G @ G.T)[-1] ** 0.5)


def _lying(M: FloatArray) -> FloatArray:
    return M if M.shape[0] <= M.shape[1] else M.T


class TraceNorm(ProximalLearner):
    """The tasks' weights share a few directions: Ω = λ · the sum of their singular values.

    The parameters are those of `L21`. A relative `penalty` of 1 would hold nearly all directions
    at zero if labels were pure noise.

    Examples
    --------
    Of the singular values 3 and 0.5, each loses 1:

    >>> X, Y = [[1, 0], [0, 1]], [[3.0, 0.0], [0.0, 0.5]]
    >>> plain = dict(relative=False, fit_intercept=False, scale=False)
    >>> TraceNorm(penalty=1, **plain).fit(X, Y).coef_.diagonal().round(2)
    array([2., 0.])
    >>> from lmtl.data_loaders import load
    >>> data = load("grouped-stream", problem="classification")
    >>> model = TraceNorm().fit(data.X[::8], data.y[::8], data.tasks[::8])
    >>> print((model.predict(data.X[1::2], data.tasks[1::2]) == data.y[1::2]).mean().round(4))
    0.7167

    References
    ----------
    Ji and Ye (2009). An accelerated gradient method for trace norm minimization. International
    Conference on Machine Learning.
    Argyriou, Evgeniou and Pontil (2008). Convex multi-task feature learning. Machine Learning 73.
    """

    grid = frozendict(penalty=NORM_GRID)

    def _unit(self, losses: TaskLosses) -> float:
        # A random matrix's largest singular value is near its longest row plus its longest column.
        return float(sum(np.sqrt(losses.noise.sum(axis).max()) for axis in (0, 1)))

    def _penalty(self, strength: float, losses: TaskLosses) -> Penalty:
        return SumOfSingularValues(strength)
