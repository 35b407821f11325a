"""The pooled model for tasks that share X, which scikit-learn could fit only on a copy a task."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from lmtl.arrays import FloatArray
from lmtl.learners.reference.ridge_penalty import MOST_ITERATIONS, TOLERANCE
from lmtl.samples import Samples

_CAP_REACHED = 1  # SciPy's status code


def solve_shared_rows(
    samples: Samples, alpha: float, offset_penalty: float | None, *, regression: bool
) -> tuple[FloatArray, FloatArray, float, bool]:
    """The weights, the tasks' offsets, the common intercept, and whether the solver converged.

    Minimises Σ loss(x·w + offset_t + b) + ½ alpha ‖w‖² + ½ offset_penalty ‖offsets‖², where the
    loss is logistic or ½ residual². With no `offset_penalty`, the offsets and b are zero.
    """
    X, rows, tasks, y = samples.X, samples.rows, samples.tasks, samples.y
    n_rows, n_features = X.shape
    has_intercepts = offset_penalty is not None
    penalties = np.repeat([alpha, offset_penalty or 0, 0], [n_features, samples.n_tasks, 1])
    # The solution is linear in a regression target, so the tolerance can be free of its units.
    centre = float(y.mean()) if regression and has_intercepts else 0.0
    unit = float(np.abs(y - centre).max()) or 1.0
    y = (y - centre) / unit
    curvature = np.ones(len(y))

    def scores(theta: FloatArray) -> FloatArray:
        return np.asarray((X @ theta[:n_features])[rows] + theta[n_features:][tasks] + theta[-1])

    def transposed(values: FloatArray) -> FloatArray:
        by_task = np.bincount(tasks, values, samples.n_tasks) * has_intercepts
        return np.concatenate([np.bincount(rows, values, n_rows) @ X, by_task, [by_task.sum()]])

    def objective(theta: FloatArray) -> tuple[float, FloatArray]:
        z = scores(theta)
        if regression:
            loss, slope = (z - y) @ (z - y) / 2, z - y
        else:
            loss, slope = np.logaddexp(0, -y * z).sum(), -y * expit(-y * z)
            curvature[:] = np.abs(slope) * (1 - np.abs(slope))
        return loss + theta @ (penalties * theta) / 2, transposed(slope) + penalties * theta

    result = minimize(
        objective,
        np.zeros(len(penalties)),
        jac=True,
        hessp=lambda _, step: transposed(curvature * scores(step)) + penalties * step,
        method="Newton-CG",
        options={"xtol": TOLERANCE / len(penalties), "maxiter": MOST_ITERATIONS},
    )
    theta = result.x * unit
    return (
        theta[:n_features],
        theta[n_features:-1],
        theta[-1] + centre,
        result.status != _CAP_REACHED,
    )
