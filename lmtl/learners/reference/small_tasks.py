"""Logistic regression for many small tasks at once.

scikit-learn takes a few milliseconds to set up a fit, far longer than a small one takes to solve.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy import sparse

from lmtl.arrays import FloatArray, Matrix
from lmtl.learners.batch.objective import PenalisedLoss
from lmtl.learners.batch.penalties import PenaltyAt
from lmtl.learners.lbfgs import minimise
from lmtl.learners.reference.solvers import Solver, next_start
from lmtl.samples import Samples

_MOST_FEATURES = 64
_MOST_ENTRIES = 2**14
_MOST_ITERATIONS = 2000
_TOLERANCE = 1e-14


def is_small(X: Matrix) -> bool:
    return not sparse.issparse(X) and X.shape[1] <= _MOST_FEATURES and X.size <= _MOST_ENTRIES


def logistic_paths(
    solver: Solver,
    inputs: Sequence[FloatArray],
    labels: Sequence[FloatArray],
    alphas: Sequence[float],
) -> list[FloatArray]:
    """What `solver.path` gives for each task's X and y."""
    sizes, widths = np.transpose([X.shape for X in inputs])
    stacked = np.zeros((sizes.sum(), widths.max()))
    for X, end in zip(inputs, sizes.cumsum(), strict=True):
        stacked[end - len(X) : end, : X.shape[1]] = X
    y, codes = np.concatenate(labels), np.arange(len(inputs)).repeat(sizes)
    samples = Samples(stacked, y, np.arange(len(y)), codes, len(inputs), False)
    loss = PenalisedLoss(samples, regression=False, fit_intercept=solver.fit_intercept)
    solutions: list[FloatArray] = []
    for alpha in alphas:
        loss.penalty = partial(_ridge, ridges=alpha / sizes)  # as each task's loss is a mean
        start = next_start(solutions, len(inputs) * (widths.max() + 1))
        solution, _, is_solved = minimise(loss, start, _MOST_ITERATIONS, _TOLERANCE)
        solutions.append(solution)
        solver.converged &= is_solved
    paths = np.stack([np.column_stack(loss.split(each)) for each in solutions], axis=1)
    return [path[:, [*range(width), -1]] for path, width in zip(paths, widths, strict=True)]


def _ridge(W: FloatArray, ridges: FloatArray) -> PenaltyAt:
    gradient = ridges[:, None] * W
    return PenaltyAt(float(np.vdot(W, gradient)) / 2, gradient, ridges)
