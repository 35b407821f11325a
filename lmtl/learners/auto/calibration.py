"""Rescales latent scores so that Φ(score) is a calibrated probability."""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr

from lmtl.arrays import FloatArray
from lmtl.learners.auto.likelihood import probit_site

_STEPS = 20
#: Prior precisions that hold the slope near 1 and the shift near the offset when labels are few.
_PRIOR_PRECISION = np.array([4.0, 4.0])
#: A positive slope keeps the ranking, however badly it did on a few held-out labels.
_LEAST_SLOPE = 0.1


@dataclass(frozen=True)
class Calibration:
    """The score is slope·latent + shift."""

    slope: float
    shift: float
    #: Each held-out example's log loss.
    losses: FloatArray
    #: Their sum over what the base rate alone would lose.
    loss_share: float


def calibrate(latent: FloatArray, y: FloatArray, offset: float) -> Calibration:
    """A probit regression of labels on their held-out latent scores."""
    inputs = np.column_stack([latent, np.ones(len(y))])
    line = start = np.array([1.0, offset])
    for _ in range(_STEPS):
        target, noise = probit_site(y, 0.0, inputs @ line)
        weighted = inputs.T / noise
        information = weighted @ inputs + np.diag(_PRIOR_PRECISION)
        line = np.linalg.solve(information, weighted @ target + _PRIOR_PRECISION * start)
    if line[0] < _LEAST_SLOPE:
        line = np.array([_LEAST_SLOPE, offset])
    losses = -log_ndtr(y * (inputs @ line))
    share = losses.sum() / -log_ndtr(y * offset).sum() if len(y) else 1.0
    return Calibration(float(line[0]), float(line[1]), losses, float(share))
