"""A lifelong learner: each task is a small step away from an anchor that all tasks move."""

from typing import Annotated, ClassVar

import numpy as np
from ridge import ridge, with_ones

from lmtl import OnlineLearner, Samples
from lmtl.arrays import FloatArray, IndexArray, Matrix
from lmtl.learners.base import Grid
from lmtl.learners.linear import linear_scores
from lmtl.parameters import Positive, Range, parameters


@parameters
class Anchored(OnlineLearner):
    """Task t has the weights a + d_t. It keeps no rows, and never revisits a d_t.

    The anchor a takes over the share `rate` of each new step. That helps the tasks to come, and
    shifts the earlier ones, which is how this learner can forget.
    """

    grid: ClassVar[Grid] = {"pull": (0.3, 3.0, 30.0)}
    accepts_sparse: ClassVar[bool] = False

    pull: Positive = 3.0
    rate: Annotated[float, Range(0, 1, "[]")] = 0.2

    def _start(self, samples: Samples) -> None:
        self.anchor_ = np.zeros(samples.X.shape[1] + 1)
        self.steps_ = np.zeros((0, len(self.anchor_)))

    def _update(self, samples: Samples) -> None:
        self.steps_ = np.pad(self.steps_, [(0, samples.n_tasks - len(self.steps_)), (0, 0)])
        for task, X, y in samples.by_task():  # y is -1 or +1
            X = with_ones(X)
            step = ridge(X, y - X @ (self.anchor_ + self.steps_[task]), self.pull)
            self.anchor_ += self.rate * step
            self.steps_[task] += (1 - self.rate) * step

    def _scores(self, X: Matrix, tasks: IndexArray | None) -> FloatArray:
        weights = self.anchor_ + self.steps_
        return linear_scores(X, tasks, weights[:, :-1], weights[:, -1])
