"""Paired tests over splits."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import stdtr

from lmtl.arrays import FloatArray

#: The chance, at most, that a learner as good as any in its row is found to be worse.
LEVEL = 0.05


def p_value(differences: FloatArray, overlap: float) -> float:
    """Two-sided, for a mean of zero. NaN marks a split that has no difference.

    Splits that share rows are not independent, so the variance of the mean is 1/n + overlap
    times that of the differences (Nadeau and Bengio 2003), overlap being test over training rows.
    """
    differences = differences[~np.isnan(differences)]
    n = len(differences)
    if n < 2 or not differences.any():
        return 1.0
    if np.ptp(differences) <= 1e-12 * np.abs(differences).max():
        return float(2.0 ** (1 - n))  # no spread for a t-test to use, so count signs
    t = differences.mean() / np.sqrt((1 / n + overlap) * differences.var(ddof=1))
    return float(2 * stdtr(n - 1, -abs(t)))


def holm(p_values: Sequence[float]) -> list[bool]:
    """Which tests are significant at LEVEL, taken together."""
    significant = [False] * len(p_values)
    for rank, index in enumerate(np.argsort(p_values, kind="stable").tolist()):
        if p_values[index] > LEVEL / (len(p_values) - rank):
            break
        significant[index] = True
    return significant


def signs(differences: Sequence[FloatArray], overlap: float) -> list[int]:
    """For each series: +1 if its mean is clearly above zero, −1 if clearly below, else 0."""
    clear = holm([p_value(each, overlap) for each in differences])
    return [
        int(np.sign(np.nanmean(each))) if is_clear else 0
        for each, is_clear in zip(differences, clear, strict=True)
    ]


def among_the_best(merits: Mapping[str, FloatArray], overlap: float) -> set[str]:
    """The learner with the highest mean, and those not significantly below it."""
    if not merits:
        return set()
    best = max(merits, key=lambda name: float(np.nanmean(merits[name])))
    others = [name for name in merits if name != best]
    leads = signs([merits[best] - merits[name] for name in others], overlap)
    return {best, *(name for name, lead in zip(others, leads, strict=True) if lead <= 0)}
