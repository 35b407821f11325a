"""What lmtl and its peers are both given and judged by. It needs NumPy alone."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[np.float64]

#: Each side gets its loosest tolerance that brings every objective this close to the least.
EXCESS = 1e-6
#: lmtl and the fastest peer are timed in turns, so that drift in the machine hits both alike.
N_TURNS = 3


@dataclass
class Fold:
    """Wide: X is rows by features. Long: tasks by rows by features. Y is tasks by rows."""

    X: Array
    Y: Array
    strengths: list[float] = field(default_factory=list)
    #: The strengths that lmtl also solves, to find the unit of the others.
    trials: list[float] = field(default_factory=list)
    #: λ₀ of mean-regularised, or dirty's ratio of λ to λ_own.
    second: float = 0.0
    least: list[float] = field(default_factory=list)

    @cached_property
    def means(self) -> tuple[Array, Array]:
        return self.X.mean(axis=-2, keepdims=True), self.Y.mean(axis=1, keepdims=True)

    def centred(self) -> tuple[Array, Array]:
        return self.X - self.means[0], self.Y - self.means[1]

    def objectives(self, name: str, path: list[Array]) -> list[float]:
        X, Y = self.centred()
        return [
            np.sum((scores(X, W) - Y) ** 2) / Y.shape[1] + self._penalty(name, W, strength)
            for W, strength in zip(path, self.strengths, strict=True)
        ]

    def _penalty(self, name: str, W: Array, strength: float) -> float:
        if name == "l21":
            return float(strength * np.linalg.norm(W, axis=0).sum())
        if name == "trace-norm":
            return float(strength * np.linalg.norm(W, "nuc"))
        if name == "dirty":  # the best split pays for each feature's `second` largest weights
            paid = np.clip(self.second - np.arange(len(W)), 0, 1)
            return float(strength / self.second * (paid @ np.sort(np.abs(W), axis=0)[::-1]).sum())
        shared = W.sum(axis=0) / (len(W) + self.second / strength)
        return float(strength * np.sum((W - shared) ** 2) + self.second * shared @ shared)


def training_rows(X: Array, Y: Array, is_held: Array) -> tuple[Array, Array]:
    return X.compress(~is_held, axis=-2), Y.compress(~is_held, axis=1)


def scores(X: Array, W: Array) -> Array:
    return W @ X.T if X.ndim == 2 else np.matvec(X, W)


def loosest_tol(name: str, fold: Fold, path: Callable[[Fold, float], list[Array]]) -> float:
    for tol in 10.0 ** -np.arange(1, 13):
        excess = np.divide(fold.objectives(name, path(fold, tol)), fold.least) - 1
        assert excess.min() > -1e-8, "the supposed optimum was beaten"
        if excess.max() <= EXCESS:
            return float(tol)
    raise AssertionError(f"{path} does not reach the optimum of {name}")
