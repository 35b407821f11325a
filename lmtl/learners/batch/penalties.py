"""The penalties, as functions of the weights W (tasks by features)."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dsyevd

from lmtl.arrays import FloatArray, IndexArray

#: ε, which rounds off the corners of Kang's trace norms.
SMOOTHING = 1e-4


class PenaltyAt(NamedTuple):
    value: float
    gradient: FloatArray
    #: For each task, a rough second derivative, for the preconditioner.
    ridges: FloatArray


type Penalty = Callable[[FloatArray], PenaltyAt]


def grouped_trace_norms(W: FloatArray, groups: list[IndexArray], strength: float) -> PenaltyAt:
    """strength · Σ_g S_g², with S_g = tr (W_g W_gᵀ + εI)^½ over the tasks of group g."""
    value, gradient, ridges = 0.0, np.empty_like(W), np.empty(len(W))
    for tasks in groups:
        spectrum = _Spectrum(W[tasks])
        roots = np.sqrt(spectrum.squares + SMOOTHING)
        norm = float(roots.sum()) + (len(tasks) - len(roots)) * SMOOTHING**0.5
        value += strength * norm * norm
        gradient[tasks], ridges[tasks] = spectrum.rescaled(2 * strength * norm / roots)
    return PenaltyAt(value, gradient, ridges)


def relaxed_clusters(W: FloatArray, n_groups: int, strength: float, sharing: float) -> PenaltyAt:
    """c · min_M tr(Wᵀ (ηI + M)⁻¹ W) over 0 ⪯ M ⪯ I with tr M = n_groups.

    Here η = 1 / sharing and c = strength · (1 + η). The best M has W's singular vectors, and
    the eigenvalues clip(θ s − η, 0, 1) for singular values s, where θ sets their sum.
    """
    spectrum = _Spectrum(W)
    eta = 1 / sharing
    singular = np.sqrt(spectrum.squares)
    singular = np.maximum(singular / (singular[-1] or 1), 1e-12)
    # The sum is piecewise linear in θ, and bends where an eigenvalue reaches 0 or 1.
    bends = np.sort(np.concatenate([eta / singular, (1 + eta) / singular]))
    sums = (np.outer(bends, singular) - eta).clip(0, 1).sum(axis=1)
    shares = (np.interp(n_groups, sums, bends) * singular - eta).clip(0, 1)
    factors = strength * (1 + eta) / (eta + shares)
    return PenaltyAt(float(spectrum.squares @ factors), *spectrum.rescaled(2 * factors))


class _Spectrum:
    """W's squared singular values in rising order, from the smaller of its two Gram matrices."""

    def __init__(self, W: FloatArray) -> None:
        self._W = W
        self._is_wide = W.shape[0] <= W.shape[1]
        squares, self._vectors, _ = dsyevd(W @ W.T if self._is_wide else W.T @ W)
        self.squares: FloatArray = np.maximum(squares, 0)

    def rescaled(self, factors: FloatArray) -> tuple[FloatArray, FloatArray]:
        """W with each singular value times its factor, and each task's typical factor."""
        mixing = (self._vectors * factors) @ self._vectors.T
        if self._is_wide:
            return mixing @ self._W, mixing.diagonal()
        return self._W @ mixing, np.full(len(self._W), factors.sum() / len(factors))
