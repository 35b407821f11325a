"""The posterior's mean (regression) or mode (classification), by whichever route suits."""

import numpy as np
from scipy.special import ndtr

from lmtl.arrays import FloatArray
from lmtl.learners.auto.process.covariance import Prior
from lmtl.learners.auto.process.routes import Route
from lmtl.learners.likelihoods import probit_site

_REGRESSION_TOLERANCE, _ROUGH_TOLERANCE = 3e-5, 3e-3
#: Each Newton step cuts its own residual by this much, starting from where the last one ended.
_NEWTON_TOLERANCE = 0.05
_MOST_NEWTON_STEPS = 30
_SETTLED_PROBABILITY = 0.01


def regress(
    route: Route,
    prior: Prior,
    y: FloatArray,
    noise: float,
    weights: FloatArray,
    *,
    roughly: bool = False,
) -> tuple[FloatArray, bool]:
    """Every example's score, and whether it converged. A weight of 0 holds an example out.

    The solution is left in the route's solver. `roughly` is still far within the noise.
    """
    route.solver.set_prior(prior)
    noise += prior.slopes.mean_variance * route.missed_variance
    share = _ROUGH_TOLERANCE if roughly else _REGRESSION_TOLERANCE
    return route.solver.solve(y, weights / noise, share * min(np.sqrt(noise), 1))


def classify(
    route: Route,
    prior: Prior,
    y: FloatArray,
    offset: float,
    weights: FloatArray,
    *,
    roughly: bool = False,
) -> tuple[FloatArray, bool]:
    """As `regress`. The scores are without the offset."""
    latent = route.solver.set_prior(prior)
    for _ in range(_MOST_NEWTON_STEPS):
        target, noise = probit_site(y, offset, latent)
        before = ndtr(latent + offset)
        latent, is_solved = route.solver.solve(target, weights / noise, _NEWTON_TOLERANCE)
        moves = np.abs(ndtr(latent + offset) - before)
        if (np.sqrt(np.mean(moves**2)) if roughly else moves.max()) < _SETTLED_PROBABILITY:
            return latent, is_solved
    return latent, False
