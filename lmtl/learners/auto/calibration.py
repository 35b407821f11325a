"""Rescales a member's latent scores so that they predict held-out labels well."""

from dataclasses import dataclass

import numpy as np

from lmtl.arrays import FloatArray
from lmtl.learners.likelihoods import Likelihood

_STEPS = 20
#: Prior precisions that hold the slope near 1 and the shift near the offset when labels are few.
_PRIOR_PRECISION = np.array([4.0, 4.0])
#: A positive slope keeps the ranking, however badly it did on a few held-out labels.
_LEAST_SLOPE = 0.1


@dataclass(frozen=True)
class Calibration:
    slope: float
    shift: float

    def apply(self, latent: FloatArray) -> FloatArray:
        return self.slope * latent + self.shift


def calibrate(
    latent: FloatArray, y: FloatArray, weights: FloatArray, offset: float, likelihood: Likelihood
) -> Calibration:
    """A regression of labels on their held-out latent scores."""
    inputs = np.column_stack([latent, np.ones(len(y))])
    line = start = np.array([1.0, offset])
    for _ in range(_STEPS):
        target, noise = likelihood.site(y, inputs @ line)
        precision = weights / noise
        if likelihood.has_dispersion:  # large counts would otherwise seem to leave no doubt
            precision /= max(precision @ (target - inputs @ line) ** 2 / max(len(y), 1), 1)
        weighted = inputs.T * precision
        information = weighted @ inputs + np.diag(_PRIOR_PRECISION)
        line = np.linalg.solve(information, weighted @ target + _PRIOR_PRECISION * start)
    if line[0] < _LEAST_SLOPE:
        return Calibration(_LEAST_SLOPE, offset)
    return Calibration(float(line[0]), float(line[1]))
