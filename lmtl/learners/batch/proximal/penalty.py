"""What the solver asks of a penalty Ω on the weights, which are tasks by features."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from lmtl.arrays import FloatArray, IndexArray
from lmtl.learners.batch.proximal._solver import descend
from lmtl.learners.batch.proximal.task_losses import TaskLosses


@dataclass(frozen=True)
class Penalty(ABC):
    #: Ω(cW) = c^degree Ω(W).
    degree: ClassVar[int] = 1
    #: Whether `shrink` needs all weights to have the same metric.
    is_uniform: ClassVar[bool] = False

    strength: float

    @abstractmethod
    def shrink(self, V: FloatArray, metric: FloatArray, size: float) -> None:
        """Replace V by the W that minimises ½ Σ metric·(W − V)² + size·Ω(W)."""

    @abstractmethod
    def dual(self, G: FloatArray) -> tuple[float, float]:
        """The largest share of G, up to 1, whose convex conjugate is finite; and that conjugate."""

    def descend(
        self, losses: TaskLosses, columns: IndexArray | None, x: FloatArray, cap: int, tol: float
    ) -> tuple[int, bool, float]:
        """Solve for x, which has these features or all, in at most `cap` iterations.

        Returns the iterations taken, whether they reached `tol`, and the loss.
        """
        metric = losses.metric(uniform=self.is_uniform)
        if columns is None:
            return descend(losses.whole, self, x, metric, cap, tol)
        of_weights, of_scores = losses.split(metric)
        metric = np.append(of_weights[:, columns], of_scores)
        return descend(losses.of_features(columns), self, x, metric, cap, tol)

    def _share_within(self, dual_norm: float) -> tuple[float, float]:
        """`dual` for a norm."""
        return self.strength / max(dual_norm, self.strength), 0.0


class FeatureNorm(Penalty):
    """A sum over features of a norm of their weights, which leaves many features out."""

    @abstractmethod
    def dual_norms(self, G: FloatArray) -> FloatArray:
        """For each feature, the least strength that holds it at zero against this gradient."""

    def dual(self, G: FloatArray) -> tuple[float, float]:
        return self._share_within(self.dual_norms(G).max())
