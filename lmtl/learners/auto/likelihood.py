"""Each label as a Gaussian observation: a working target and its noise variance."""

import numpy as np
from scipy.special import log_ndtr

from lmtl.arrays import FloatArray

_LEAST_CURVATURE = 1e-3
_LOG_ROOT_TWO_PI = 0.5 * np.log(2 * np.pi)


def probit_site(
    y: FloatArray, offset: float, mean: FloatArray, variance: FloatArray | float = 0.0
) -> tuple[FloatArray, FloatArray]:
    """The observation that moves N(mean, variance) as the label does under Φ(y·(f + offset)).

    This is expectation propagation's site update, and with no variance, a Newton step.
    """
    spread = np.sqrt(1 + variance)
    margin = y * (mean + offset) / spread
    hazard = np.exp(-(margin**2) / 2 - _LOG_ROOT_TWO_PI - log_ndtr(margin))
    curvature = np.clip(hazard * (hazard + margin), _LEAST_CURVATURE, 1) / spread**2
    return mean + y * hazard / (spread * curvature), 1 / curvature - variance
