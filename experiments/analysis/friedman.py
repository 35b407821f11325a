"""Friedman's test on ranks and Nemenyi's critical difference, after Demšar (JMLR 2006)."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr, chdtrc
lazy from scipy.stats import studentized_range

from lmtl.arrays import FloatArray
from lmtl.experiments.analysis.differences import LEVEL


@dataclass(frozen=True)
class Friedman:
    statistic: float
    df: int
    p_value: float
    #: The least gap between two mean ranks that is significant, among all pairs.
    critical_difference: float

    @property
    def is_significant(self) -> bool:
        return self.p_value <= LEVEL

    def tells_apart(self, mean_rank: float, other: float) -> bool:
        return self.is_significant and abs(mean_rank - other) > self.critical_difference


def friedman(ranks: FloatArray) -> Friedman:
    """From ranks as datasets by learners, in which tied learners share the mean of their places."""
    n, k = ranks.shape
    centred = ranks - (k + 1) / 2
    # Dividing by the spread that the ranks do have is the correction for ties.
    spread = float(np.sum(centred**2))
    statistic = (k - 1) * float(np.sum(centred.sum(axis=0) ** 2)) / spread if spread else 0.0
    p_value = _sign_test(centred[:, 0]) if k == 2 else float(chdtrc(k - 1, statistic))
    quantile = float(studentized_range.ppf(1 - LEVEL, k, math.inf))
    return Friedman(statistic, k - 1, p_value, quantile * math.sqrt(k * (k + 1) / (12 * n)))


def _sign_test(leads: FloatArray) -> float:
    """Friedman's exact p-value for two learners. χ² would call four wins of four significant."""
    wins, losses = int(np.sum(leads > 0)), int(np.sum(leads < 0))
    return min(1.0, 2 * float(bdtr(min(wins, losses), wins + losses, 0.5)))
