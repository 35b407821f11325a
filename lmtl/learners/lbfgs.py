"""Preconditioned L-BFGS for smooth convex functions.

SciPy's takes no preconditioner. Without one, collinear features need many times the iterations.
"""

from collections import deque
from typing import Protocol

import numpy as np
from scipy.linalg.blas import daxpy, ddot

from lmtl.arrays import FloatArray

_MEMORY = 10
_SUFFICIENT_DECREASE = 1e-4
_MOST_BACKTRACKS = 60

#: The vectors of the problem's size that a run holds at once.
N_VECTORS = 2 * _MEMORY + 8


class Objective(Protocol):
    def evaluate(self, x: FloatArray) -> tuple[float, FloatArray]:
        """The value and a new array with the gradient."""

    def refresh(self, iteration: int) -> None:
        """Bring the preconditioner up to date with the point that was evaluated last."""

    def precondition(self, vector: FloatArray) -> FloatArray:
        """A new array: the vector times an estimate of the inverse Hessian."""


def minimise(
    objective: Objective, x: FloatArray, max_iter: int, tol: float
) -> tuple[FloatArray, int, bool]:
    """The last point, the iterations taken, and whether they converged.

    It stops when an iteration neither promises nor gains more than tol · max(value, 1). A
    starting value under 1 takes the place of that 1, so that small units cannot end the run.
    """
    value, gradient = objective.evaluate(x)
    floor = min(value, 1.0)
    history: deque[tuple[FloatArray, FloatArray, float]] = deque(maxlen=_MEMORY)
    for iteration in range(max_iter):
        objective.refresh(iteration)
        step = _newton_step(objective, gradient, history)
        slope = ddot(gradient, step)
        found = _backtrack(objective, x, value, step, slope)
        if found is None:
            # Rounding error hides any further gain, which is fine if none was promised.
            return x, iteration, abs(slope) / 2 <= tol * max(value, floor)
        new_value, new_gradient = found
        x = x + step
        if max(value - new_value, -slope / 2) <= tol * max(new_value, floor):
            return x, iteration + 1, True
        change = new_gradient - gradient
        if (curvature := ddot(step, change)) > 0:
            history.append((step, change, curvature))
        value, gradient = new_value, new_gradient
    return x, max_iter, False


def is_refresh_due(iteration: int) -> bool:
    """A schedule for costly preconditioners: 0, 2, 4, 8, ..., as the curvature moves most early."""
    return iteration != 1 and iteration.bit_count() <= 1


def _newton_step(
    objective: Objective, gradient: FloatArray, history: deque[tuple[FloatArray, FloatArray, float]]
) -> FloatArray:
    """The two-loop recursion."""
    vector, shares = -gradient, []
    for step, change, curvature in reversed(history):
        shares.append(ddot(step, vector) / curvature)
        vector = daxpy(change, vector, a=-shares[-1])
    vector = objective.precondition(vector)
    if history:
        _, change, curvature = history[-1]
        vector *= curvature / ddot(change, objective.precondition(change))
    for step, change, curvature in history:
        vector = daxpy(step, vector, a=shares.pop() - ddot(change, vector) / curvature)
    return vector


def _backtrack(
    objective: Objective, x: FloatArray, value: float, step: FloatArray, slope: float
) -> tuple[float, FloatArray] | None:
    """Shorten `step` in place until it gains enough. Returns the value and gradient there."""
    for _ in range(_MOST_BACKTRACKS):
        if not value + slope < value:
            break
        new_value, new_gradient = objective.evaluate(x + step)
        if new_value <= value + _SUFFICIENT_DECREASE * slope:
            return new_value, new_gradient
        # The least point of the parabola through what is known; fmax discards an overflow's NaN.
        factor = min(float(np.fmax(slope / (2 * (slope + value - new_value)), 0.1)), 0.5)
        step *= factor
        slope *= factor
    return None
