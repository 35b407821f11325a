"""Finds the hyperparameters by damped Newton steps on the blocks' summed evidence."""

from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
from scipy.special import exprel

from lmtl.arrays import BoolArray, FloatArray
from lmtl.learners.auto.evidence import FIRST_VIEW, INTERCEPT, NOISE, TASK_WEIGHTS, Block, Slopes
from lmtl.learners.auto.kernel import FIRST_GAMMA, View

_MOST_STEPS = 12
#: Up to this many examples, steps are cheap and twice as many are allowed.
_SMALL_SAMPLE = 1200
_LONGEST_STEP = 2.0
_DAMPING = 1.0
_FASTEST_PACE = 4.0
#: A step that promises less log evidence than this for each example ends the search.
_SMALLEST_GAIN = 2e-5
#: A term that uses under this share of the model's degrees of freedom is dropped.
_SMALLEST_SHARE = 0.01
_WEIGHT_RANGE = 1e-9, 1e4
_GAMMA_RANGE = FIRST_GAMMA / 8, FIRST_GAMMA * 64
_LEAST_NOISE = 1e-6
_LEAST_PROBIT_INTERCEPT = 0.1


@dataclass(frozen=True)
class Hyperparameters:
    #: Of I, 11ᵀ, S and R.
    task_weights: FloatArray
    intercept_variance: float
    #: None for classification.
    noise_variance: float | None
    views: list[View]
    is_view_used: list[bool]

    @property
    def used_views(self) -> list[View]:
        return list(compress(self.views, self.is_view_used))


def maximise_evidence(
    blocks: list[Block], views: list[View], *, is_regression: bool
) -> Hyperparameters:
    n_views = len(views)
    weights = slice(FIRST_VIEW, FIRST_VIEW + n_views)
    gammas = slice(FIRST_VIEW + n_views, None)
    first = [1 / 8] * 4 + [0.1, 0.5] if is_regression else [1.0] * 4 + [0.1, 1.0]
    theta = np.array(first + [v.weight for v in views] + [v.gamma or FIRST_GAMMA for v in views])
    low, high = (np.full(len(theta), bound) for bound in _WEIGHT_RANGE)
    low[gammas], high[gammas] = _GAMMA_RANGE
    if is_regression:
        low[NOISE] = _LEAST_NOISE
    else:
        low[INTERCEPT], low[NOISE], high[NOISE] = _LEAST_PROBIT_INTERCEPT, 1, 1

    step, pace = np.zeros(len(theta)), np.full(len(theta), 0.4)
    size = sum(map(len, blocks))
    for _ in range(_MOST_STEPS if size > _SMALL_SAMPLE else 2 * _MOST_STEPS):
        each = [block.step(theta) for block in blocks]
        slopes = sum(each[1:], each[0])
        rise = slopes.fit - slopes.cost
        is_free = np.where(rise > 0, theta < high, theta > low)
        if n_views:  # scaling all views is the same as scaling all task weights
            is_free[FIRST_VIEW + np.argmax(theta[weights])] = False
        # The sites lag a step behind, which can set a weight swinging: slow down one that turns.
        proposal = _newton_step(slopes, is_free, gammas)
        pace = np.where(proposal * step < 0, pace / 2, np.minimum(1.5 * pace, _FASTEST_PACE))
        step = np.clip(pace * proposal, -_LONGEST_STEP, _LONGEST_STEP)
        theta *= np.exp(step)
        total = theta[weights].sum() or 1
        theta[weights] /= total
        theta[TASK_WEIGHTS] *= total
        theta = np.clip(theta, low, high)
        if rise @ proposal / 4 < _SMALLEST_GAIN * size:
            break

    is_used = slopes.cost > _SMALLEST_SHARE * slopes.cost[TASK_WEIGHTS].sum()
    task_weights = theta[TASK_WEIGHTS] * [1, 1, *is_used[2:4]]
    # EP tuned the prior for the posterior's mean. The fit finds its mode, which the same prior
    # shrinks further, the more so the less certain the scores are.
    task_weights *= 1 + np.mean([block.cavity_variance for block in blocks])
    tuned = [
        replace(view, weight=float(weight), gamma=view.gamma and float(gamma))
        for view, weight, gamma in zip(views, theta[weights], theta[gammas], strict=True)
    ]
    noise = float(theta[NOISE]) if is_regression else None
    return Hyperparameters(
        task_weights, float(theta[INTERCEPT]), noise, tuned, is_used[weights].tolist()
    )


def _newton_step(slopes: Slopes, is_free: BoolArray, gammas: slice) -> FloatArray:
    """The change in the logs of the hyperparameters."""
    rise = slopes.fit - slopes.cost
    # Far from the optimum the curvature is off by about fit/cost. This correction makes the step
    # of a lone, well-determined variance log(fit/cost), which is MacKay's update.
    ratio = np.clip(slopes.cost / np.maximum(slopes.fit, 1e-30), 0.01, 100)
    ratio[gammas] = 1
    correction = np.sqrt(exprel(np.log(ratio)))
    curvature = slopes.curvature * np.outer(correction, correction)
    curvature += np.diag(_DAMPING + np.abs(rise) / (2 * _LONGEST_STEP))
    step = np.zeros(len(rise))
    step[is_free] = np.linalg.solve(curvature[np.ix_(is_free, is_free)], rise[is_free])
    return step
