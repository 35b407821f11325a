"""A sample of distances, kept as a fixed number of its quantiles."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from lmtl.arrays import FloatArray
from lmtl.learners.restored import require_arrays

#: The levels p that are kept, as −log(1 − p). The last is the nearest that a float comes to 1.
_DEPTHS = 37 * np.linspace(0, 1, 101) ** 3
#: Earlier distances count as this many at most, so that the quantiles follow a stream.
_MEMORY = 1500


@dataclass(frozen=True)
class Quantiles:
    values: FloatArray = field(default_factory=lambda: np.zeros(len(_DEPTHS)))
    count: int = 0

    def at(self, level: float | FloatArray) -> FloatArray:
        return np.asarray(np.interp(-np.log1p(-level), _DEPTHS, self.values))

    def extended(self, distances: FloatArray, weights: FloatArray) -> Self:
        """With more distances, whose weights average 1.

        A new distance is below the i-th of n with probability i / (n + 1), as in conformal
        prediction. Beyond the largest, the tail is taken to be exponential.
        """
        if not len(distances):
            return self
        n_earlier = min(self.count, _MEMORY)
        earlier = self.at(np.arange(1, n_earlier + 1) / (n_earlier + 1))
        distances, weights = np.append(earlier, distances), np.append(np.ones(n_earlier), weights)
        order = np.argsort(distances)
        distances, totals = distances[order], weights[order].cumsum()
        depths = -np.log1p(-totals / (totals[-1] + weights @ weights / totals[-1]))
        values = np.interp(_DEPTHS, np.append(0, depths), np.append(0, distances))
        return type(self)(values * np.maximum(_DEPTHS / depths[-1], 1), len(distances))

    def _check_state(self) -> None:
        require_arrays(self, values=_DEPTHS.shape)
