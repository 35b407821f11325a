"""Rescales latent scores so that Φ(score) is a calibrated probability."""

import numpy as np

from lmtl.arrays import FloatArray
from lmtl.learners.auto.likelihood import probit_site

_STEPS = 20
#: Prior precisions that hold the slope near 1 and the shift near 0 when labels are few.
_PRIOR_PRECISION = np.array([4.0, 16.0])


def calibrate(latent: FloatArray, y: FloatArray, offset: float) -> tuple[float, float]:
    """The slope and intercept of a probit regression of labels on their held-out scores."""
    inputs = np.column_stack([latent, np.ones(len(y))])
    line = start = np.array([1.0, offset])
    for _ in range(_STEPS):
        target, noise = probit_site(y, 0.0, inputs @ line)
        weighted = inputs.T / noise
        information = weighted @ inputs + np.diag(_PRIOR_PRECISION)
        line = np.linalg.solve(information, weighted @ target + _PRIOR_PRECISION * start)
    if line[0] < 0.1:
        line = np.array([0.1, offset])
    return float(line[0]), float(line[1])
