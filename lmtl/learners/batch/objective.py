"""Each task's mean loss, summed over tasks, plus a penalty on the weights."""

import numpy as np

from lmtl.arrays import FloatArray
from lmtl.learners.batch._loss import mean_losses
from lmtl.learners.batch.penalties import Penalty
from lmtl.learners.batch.preconditioners import choose_preconditioner
from lmtl.learners.design import Design
from lmtl.samples import Samples

_LEAST_CURVATURE = 1e-30  # a task's can underflow where all its margins are huge


class PenalisedLoss:
    """A function of one vector: the weights task by task, then the intercepts.

    Every task must have an example. Set `penalty` before evaluating it.
    """

    penalty: Penalty

    def __init__(self, samples: Samples, *, regression: bool, fit_intercept: bool) -> None:
        self._regression = regression
        self._fit_intercept = fit_intercept
        self._design = design_of(samples)
        self._y = in_design_order(samples, samples.y, np.nan if regression else 0.0)
        self._sizes = np.diff(self._design.starts)
        self._task_weights = 1 / np.bincount(samples.tasks)
        self._curvatures = np.empty(len(self._y))
        self._preconditioner = choose_preconditioner(self._design, centre=fit_intercept)
        self.shape = self._design.shape

    def split(self, x: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Views of the weights and of the intercepts."""
        n_tasks = self.shape[0]
        return x[:-n_tasks].reshape(self.shape), x[-n_tasks:]

    def evaluate(self, x: FloatArray) -> tuple[float, FloatArray]:
        W, intercepts = self.split(x)
        starts = self._design.starts
        scores = self._design.scores(W)
        if self._fit_intercept:
            scores += intercepts.repeat(self._sizes)
        loss = mean_losses(
            scores, self._curvatures, self._y, starts, self._task_weights, self._regression
        )
        slopes = scores
        penalty = self.penalty(W)
        self._ridges = penalty.ridges
        gradient = np.empty_like(x)
        for_weights, for_intercepts = self.split(gradient)
        np.add(self._design.task_sums(slopes), penalty.gradient, out=for_weights)
        for_intercepts[:] = np.add.reduceat(slopes, starts[:-1]) if self._fit_intercept else 0
        return loss + penalty.value, gradient

    def refresh(self, iteration: int) -> None:
        totals = np.add.reduceat(self._curvatures, self._design.starts[:-1])
        self._totals = np.maximum(totals, _LEAST_CURVATURE)
        self._preconditioner.refresh(iteration, self._curvatures, self._totals, self._ridges)

    def precondition(self, vector: FloatArray) -> FloatArray:
        G, for_intercepts = self.split(vector)
        if not self._fit_intercept:
            return np.concatenate([self._preconditioner.solve(G).ravel(), for_intercepts])
        means = self._preconditioner.means
        W = self._preconditioner.solve(G - for_intercepts[:, None] * means)
        return np.concatenate([W.ravel(), for_intercepts / self._totals - np.vecdot(W, means)])


def design_of(samples: Samples) -> Design:
    if samples.shared:
        return Design(samples.X, np.arange(samples.n_tasks + 1) * samples.X.shape[0], is_wide=True)
    starts = np.append(0, np.bincount(samples.tasks).cumsum())
    return Design(samples.X[np.argsort(samples.tasks, kind="stable")], starts, is_wide=False)


def in_design_order(samples: Samples, values: FloatArray, missing: float) -> FloatArray:
    """One value an example, task by task. A wide design has an example for each gap too."""
    if not samples.shared:
        return values[np.argsort(samples.tasks, kind="stable")]
    n_rows = samples.X.shape[0]
    ordered = np.full(samples.n_tasks * n_rows, missing)
    ordered[samples.tasks * n_rows + samples.rows] = values
    return ordered
