"""Linear models whose tasks each use few of many features."""

import numpy as np
from scipy import sparse

from lmtl.arrays import FloatArray, IndexArray, Matrix, as_dense
from lmtl.learners.linear_model import LinearModel
from lmtl.samples import Samples, group_by

_MANY_TASKS = 200


class OwnWeights(LinearModel):
    """A task's weights are zero on the words that it never saw, so many tasks' are kept sparse."""

    shares_between_tasks = False

    @property
    def coef_(self) -> FloatArray:  # type: ignore[override]
        return as_dense(self._weights_)

    def _blank_weights(self, samples: Samples) -> Matrix:
        """Tasks by features, to fill in and pass to `_keep`."""
        shape = samples.n_tasks, self.n_features_in_
        is_sparse = sparse.issparse(samples.X) and samples.n_tasks > _MANY_TASKS
        return sparse.lil_array(shape) if is_sparse else np.zeros(shape)

    def _keep(self, weights: Matrix) -> None:
        self._weights_: Matrix = sparse.csr_array(weights) if sparse.issparse(weights) else weights

    def _scores(self, X: Matrix, tasks: IndexArray | None) -> FloatArray:
        if not sparse.issparse(self._weights_):
            return super()._scores(X, tasks)
        if tasks is None:
            return as_dense(X @ self._weights_.T) + self.intercept_
        scores = self.intercept_[tasks]
        for rows in group_by(tasks):
            scores[rows] += X[rows] @ self._weights_[tasks[rows[:1]]].toarray()[0]
        return scores
