"""One learner's lead over another, with its interval. docs/comparisons.md gives the two tests."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from lmtl.arrays import FloatArray

LEVEL = 0.05
#: A difference within this share of the better learner's loss is a tie.
MARGIN = 0.02

type Standing = Literal["better", "worse", "tied", "inconclusive"]


class RowTerm(NamedTuple):
    """What the choice of rows adds to the variance of a mean lead."""

    variance: float
    df: float
    #: Test rows as a share of a split's rows.
    test_share: float


@dataclass(frozen=True)
class Difference:
    """Above zero is better, whichever way the metric runs."""

    mean: float
    standard_error: float
    df: float
    margin: float
    wins: int
    ties: int
    losses: int
    #: Whether it speaks of new cases, and not just of these rows.
    is_of_new_cases: bool

    @property
    def reach(self) -> float:
        """Half the width of the 95% interval; infinite where there is nothing to go by."""
        if self.df <= 0 or (self.standard_error == 0 and self.mean and self.p_value > LEVEL):
            return math.inf
        return float(stdtrit(self.df, 1 - LEVEL / 2)) * self.standard_error

    @property
    def low(self) -> float:
        return self.mean - self.reach

    @property
    def high(self) -> float:
        return self.mean + self.reach

    @property
    def p_value(self) -> float:
        if self.df <= 0 or self.mean == 0:
            return 1.0
        if self.standard_error == 0:
            return float(2.0**-self.df)  # no spread for a t-test to use, so count signs
        return float(2 * stdtr(self.df, -abs(self.mean) / self.standard_error))

    @property
    def standing(self) -> Standing:
        if abs(self.mean) + self.reach <= self.margin:
            return "tied"
        return "better" if self.low > 0 else "worse" if self.high < 0 else "inconclusive"

    @property
    def n_splits(self) -> int:
        return self.wins + self.ties + self.losses

    def growth_to_settle(self, n_tests: int = 1) -> float:
        """How many times the evidence would decide it, if the mean and the spread stayed."""
        room = max(abs(self.mean), self.margin - abs(self.mean))
        if room == 0 or math.isinf(self.reach):
            return math.inf
        growth = 1.0
        while stdtrit(growth * self.df, 1 - LEVEL / 2 / n_tests) * self.standard_error > (
            room * math.sqrt(growth)
        ):
            growth *= 1.1
        return growth


def difference(leads: FloatArray, margin: float, rows: RowTerm | None = None) -> Difference:
    """From the lead on each split, NaN where there is none. With `rows`, of new cases."""
    leads = leads[~np.isnan(leads)]
    n = len(leads)
    mean = float(leads.mean()) if n else 0.0
    spread = float(leads.var(ddof=1)) if n > 1 else 0.0
    if rows is None or n == 0:
        variance, df = spread / max(n, 1), n - 1.0
    else:
        variance, df = _with_rows(spread, n, rows)
    error = math.sqrt(variance)
    wins, losses = int(np.sum(leads > 0)), int(np.sum(leads < 0))
    return Difference(
        mean,
        error if error > 1e-12 * abs(mean) else 0.0,
        df,
        margin,
        wins,
        n - wins - losses,
        losses,
        rows is not None,
    )


def unpaired_difference(own: FloatArray, other: FloatArray, margin: float) -> Difference:
    """Welch's, from merits on splits that are not the same. No split is won or lost."""
    own, other = own[~np.isnan(own)], other[~np.isnan(other)]
    mean, dfs = float(own.mean() - other.mean()), np.array([len(own), len(other)]) - 1.0
    parts = np.array([difference(each, margin).standard_error ** 2 for each in (own, other)])
    variance, df = float(parts.sum()), float(dfs.min())
    if variance and df:
        df = float(1 / np.sum((parts / variance) ** 2 / dfs))
    return Difference(mean, math.sqrt(variance), df, margin, 0, 0, 0, is_of_new_cases=False)


def _with_rows(spread: float, n: int, rows: RowTerm) -> tuple[float, float]:
    """The variance of a mean over n splits of one sample of rows, and its degrees of freedom."""
    if n == 1 or rows.df == 0:
        return rows.variance, rows.df
    q = rows.test_share
    # Which rows were tested moves the splits' means, and the row term has counted that already.
    of_splits = max(0.0, spread / n - rows.variance * (1 - q) / (q * n + 1 - q))
    # A row also acts through training, the more so the fewer the training rows.
    of_splits += q**2 * (1 - q) * spread
    of_rows = (1 + q**2) * rows.variance
    if (variance := of_splits + of_rows) == 0:
        return 0.0, rows.df
    share = of_splits / variance
    satterthwaite = 1 / (share**2 / (n - 1) + (1 - share) ** 2 / rows.df)
    # With few training rows the splits' part is the larger, even if these few happen to agree.
    return variance, min(satterthwaite, (n - 1) / q**4)


def corrected(differences: Sequence[Difference]) -> list[Standing]:
    """Their standings when taken together, by Holm's method."""
    p_values = [each.p_value for each in differences]
    standings = [each.standing for each in differences]
    is_clear = True
    for rank, index in enumerate(np.argsort(p_values, kind="stable").tolist()):
        is_clear &= p_values[index] <= LEVEL / (len(p_values) - rank)
        if not is_clear and standings[index] != "tied":
            standings[index] = "inconclusive"
    return standings
