"""How labels follow from scores: as they are, through a probit, or as counts of a log rate.

Solvers see each label as a Gaussian observation, its site: a working target and a noise variance.
"""

from typing import ClassVar

import numpy as np
from scipy.special import log_ndtr, ndtri, xlogy

from lmtl.arrays import FloatArray
from lmtl.labels import Problem

_LEAST_CURVATURE = 1e-3
_LOG_ROOT_TWO_PI = 0.5 * np.log(2 * np.pi)
_LONGEST_LOG_STEP = 2.0
_LARGEST_LOG_RATE, _LARGEST_LOG_VARIANCE = 350.0, 2.0

type Sites = tuple[FloatArray, FloatArray]


def probit_site(
    y: FloatArray, offset: float, mean: FloatArray, variance: FloatArray | float = 0.0
) -> Sites:
    """The observation that moves N(mean, variance) as the label does under Φ(y·(f + offset)).

    This is expectation propagation's site update, and with no variance, a Newton step.
    """
    spread = np.sqrt(1 + variance)
    margin = y * (mean + offset) / spread
    hazard = np.exp(-(margin**2) / 2 - _LOG_ROOT_TWO_PI - log_ndtr(margin))
    curvature = np.clip(hazard * (hazard + margin), _LEAST_CURVATURE, 1) / spread**2
    return mean + y * hazard / (spread * curvature), 1 / curvature - variance


class Likelihood:
    """Gaussian noise around the score."""

    #: Whether the sites' noise has a factor that must be estimated.
    has_dispersion: ClassVar[bool] = True
    least_dispersion: ClassVar[float] = 0.0
    #: Whether `site` takes a score's distribution without its own label, not with it.
    takes_cavity: ClassVar[bool] = False
    #: Whether the sites and the best prediction are the same however uncertain a score is.
    is_gaussian: ClassVar[bool] = True

    def constant(self, y: FloatArray, weights: FloatArray) -> float:
        """The one score that suits all labels."""
        return float(np.average(y, weights=weights))

    def site(self, y: FloatArray, mean: FloatArray, variance: FloatArray | float = 0.0) -> Sites:
        return y, np.ones(len(y))

    def averaged(self, mean: FloatArray, variance: FloatArray) -> FloatArray:
        """The score that predicts as the average over a normal distribution of scores does."""
        return mean

    def deviances(self, y: FloatArray, scores: FloatArray) -> FloatArray:
        """Twice each label's loss in log likelihood, at a dispersion of 1."""
        return (y - scores) ** 2


class Probit(Likelihood):
    """Labels −1 and +1, of which +1 has the probability Φ(score)."""

    has_dispersion, takes_cavity, is_gaussian = False, True, False

    def constant(self, y: FloatArray, weights: FloatArray) -> float:
        return float(ndtri((weights @ (y > 0) + 0.5) / (weights.sum() + 1)))

    def site(self, y: FloatArray, mean: FloatArray, variance: FloatArray | float = 0.0) -> Sites:
        return probit_site(y, 0.0, mean, variance)

    def averaged(self, mean: FloatArray, variance: FloatArray) -> FloatArray:
        return np.asarray(mean / np.sqrt(1 + variance))

    def deviances(self, y: FloatArray, scores: FloatArray) -> FloatArray:
        return np.asarray(-2 * log_ndtr(y * scores))


class Poisson(Likelihood):
    """Counts with the mean exp(score), and a variance in proportion to it."""

    is_gaussian, least_dispersion = False, 0.5

    def constant(self, y: FloatArray, weights: FloatArray) -> float:
        return float(np.log((weights @ y or 0.5) / weights.sum()))

    def site(self, y: FloatArray, mean: FloatArray, variance: FloatArray | float = 0.0) -> Sites:
        rate = rates(self.averaged(mean, variance))
        # Newton's step would overshoot a count far above its rate.
        curvature = np.maximum(rate, (y - rate) / _LONGEST_LOG_STEP)
        return mean + (y - rate) / curvature, 1 / curvature

    def averaged(self, mean: FloatArray, variance: FloatArray | float) -> FloatArray:
        # A vague score's normal tail would decide the mean, and no data bear that tail out.
        return np.asarray(mean + np.minimum(variance, _LARGEST_LOG_VARIANCE) / 2)

    def deviances(self, y: FloatArray, scores: FloatArray) -> FloatArray:
        return np.asarray(2 * (xlogy(y, y) - y * scores - y + rates(scores)))


def rates(scores: FloatArray) -> FloatArray:
    """exp, kept so far from 0 and infinity that its square is neither."""
    return np.asarray(np.exp(np.clip(scores, -_LARGEST_LOG_RATE, _LARGEST_LOG_RATE)))


LIKELIHOODS: dict[Problem, Likelihood] = {
    "regression": Likelihood(),
    "classification": Probit(),
    "multiclass": Probit(),
    "count": Poisson(),
}
