"""A learner of your own: lmtl run table-4.1 --add-learner examples/my_learner.py::ShrunkMeans"""

from typing import Annotated, ClassVar

import numpy as np

from lmtl.arrays import FloatArray, IndexArray, Matrix
from lmtl.learners.base import Grid, Learner
from lmtl.learners.linear import linear_scores
from lmtl.parameters import Range, parameters
from lmtl.samples import Samples


@parameters
class ShrunkMeans(Learner):
    """Each task's direction from its negatives to its positives, pulled towards the average."""

    grid: ClassVar[Grid] = {"sharing": (0.0, 0.3, 0.6, 0.9)}

    sharing: Annotated[float, Range(0, 1, "[]")] = 0.3

    def _fit(self, samples: Samples) -> None:
        directions = np.zeros((samples.n_tasks, samples.X.shape[1]))
        centres = np.zeros_like(directions)
        for task, X, y in samples.by_task():  # y is -1 or +1; X may be sparse
            centres[task] = X.mean(axis=0)
            directions[task] = (y - y.mean()) @ X / len(y)
        self.coef_ = (1 - self.sharing) * directions + self.sharing * directions.mean(axis=0)
        self.intercept_ = -np.sum(self.coef_ * centres, axis=1)

    def _scores(self, X: Matrix, tasks: IndexArray | None) -> FloatArray:
        return linear_scores(X, tasks, self.coef_, self.intercept_)
