"""The posterior's mean (regression) or mode (classification), by whichever route suits."""

import numpy as np
from scipy.special import ndtr

from lmtl.arrays import BoolArray, FloatArray
from lmtl.learners.auto.covariance import Prior
from lmtl.learners.auto.likelihood import probit_site
from lmtl.learners.auto.routes import Route

_REGRESSION_TOLERANCE = 1e-6
#: Each Newton step cuts its own residual by this much, starting from where the last one ended.
_NEWTON_TOLERANCE = 0.05
_MOST_NEWTON_STEPS = 30
_SETTLED_PROBABILITY = 0.01


def regress(route: Route, prior: Prior, y: FloatArray, noise: float) -> bool:
    """Leaves the solution in the route's solver, and returns whether it converged."""
    route.solver.set_prior(prior)
    noise += prior.slopes.mean_variance * route.missed_variance
    return route.solver.solve(y, np.full(len(y), 1 / noise), _REGRESSION_TOLERANCE)[1]


def classify(
    route: Route, prior: Prior, y: FloatArray, offset: float, is_seen: BoolArray
) -> tuple[FloatArray, bool]:
    """As `regress`, from the labels of those seen. Also returns every example's latent score."""
    latent = route.solver.set_prior(prior)
    for _ in range(_MOST_NEWTON_STEPS):
        target, noise = probit_site(y, offset, latent)
        before = ndtr(latent + offset)
        latent, is_solved = route.solver.solve(target, is_seen / noise, _NEWTON_TOLERANCE)
        if np.abs(ndtr(latent + offset) - before).max() < _SETTLED_PROBABILITY:
            return latent, is_solved
    return latent, False
