"""Whether zero bounds a target, as it does counts, prices and durations.

No label may be negative, and the labels must lean against zero: be skewed, be widely spread for
their size, or be zero repeatedly. Labels that merely happen to be positive do none of that.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lmtl.arrays import BoolArray, FloatArray, IndexArray
from lmtl.samples import Samples

#: After n labels with none negative, the next is negative once in n + 1 times at most.
_FEWEST_LABELS = 10
_SKEWED = 1.0
#: As a share of the mean. A bell curve this wide has one value in 15 below zero.
_WIDE = 2 / 3
#: Cubes of larger values overflow.
_LARGEST = 1e90


@dataclass(frozen=True)
class Floor:
    """A row of totals for each target. In the long form, all tasks share one target."""

    #: The labels, zeros and negatives, and then the weighted sums of the powers 0 to 3.
    totals: FloatArray
    is_by_task: bool

    @classmethod
    def of(cls, samples: Samples) -> Self | None:
        return cls(np.zeros((1, 7)), samples.shared).after(samples)

    def after(self, samples: Samples) -> Self | None:
        """None once no task can have a floor."""
        y = samples.y
        if not self.is_by_task and (y < 0).any():
            return None
        terms = np.ones((7, len(y)))
        terms[1], terms[2], terms[4] = y == 0, y < 0, np.clip(y, 0, _LARGEST)
        terms[5] = terms[4] * terms[4]
        terms[6] = terms[5] * terms[4]
        if samples.weights is not None:
            terms[3:] *= samples.weights
        if not self.is_by_task:
            return replace(self, totals=self.totals + terms.sum(axis=1))
        # The last row stays empty, for unseen tasks.
        totals = np.zeros((samples.n_tasks + 1, 7))
        totals[: len(self.totals)] = self.totals
        totals += np.transpose([np.bincount(samples.tasks, each, len(totals)) for each in terms])
        return replace(self, totals=totals)

    def holds(self, tasks: IndexArray) -> BoolArray:
        n, n_zeros, n_negatives, weight, *sums = self.totals.T
        mean, squares, cubes = np.array(sums) / np.where(weight > 0, weight, 1)
        spread = np.sqrt(np.maximum(squares - mean**2, 0))
        third = cubes - 3 * mean * spread**2 - mean**3
        # Rounding decides the third moment of labels that hardly vary.
        is_skewed = (third > _SKEWED * spread**3) & (spread > 1e-4 * mean)
        leans = is_skewed | (spread > _WIDE * mean) | (n_zeros > 1)
        holds: BoolArray = leans & (n_negatives == 0) & (n >= _FEWEST_LABELS)
        return holds[tasks if self.is_by_task else np.zeros_like(tasks)]
