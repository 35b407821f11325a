"""What a fit leaves behind: weights on each view, applied to new rows a block at a time."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from lmtl.arrays import FloatArray, IndexArray, Matrix
from lmtl.learners.auto.kernel import SPARSE, Encoded, Kernel
from lmtl.learners.auto.matrices import row_blocks
from lmtl.learners.auto.weights import TaskWeights
from lmtl.task_ids import UNSEEN


@dataclass(frozen=True)
class Predictor:
    kernel: Kernel
    #: One for each of the kernel's linear views, then one for its RBF values at `landmarks`.
    weights: list[TaskWeights]
    landmarks: Encoded
    intercepts: FloatArray

    def scores(self, X: Matrix, tasks: IndexArray | None) -> FloatArray:
        """Each row's score for its task, or with no tasks, rows by all tasks."""
        if tasks is None:
            scores = np.tile(self.intercepts, (X.shape[0], 1))
        else:
            tasks = np.where(tasks == UNSEEN, len(self.intercepts), tasks)
            scores = np.append(self.intercepts, self.intercepts.mean())[tasks]
        for rows in row_blocks(X.shape[0], self._values_per_row(X)):
            encoded = self.kernel.encode(X[rows])
            values = [encoded[view.encoder] for view in self.kernel.linear_views]
            if self.landmarks:
                values.append(self.kernel.rbf(encoded, self.landmarks))
            for weights, each in zip(self.weights, values, strict=True):
                scores[rows] += weights.scores(each, None if tasks is None else tasks[rows])
        return scores

    def _values_per_row(self, X: Matrix) -> int:
        widths: list[int] = [X.nnz // X.shape[0] if sparse.issparse(X) else X.shape[1]]
        widths += [len(e.columns) for name, e in self.kernel.encoders.items() if name != SPARSE]
        return max(widths + [len(rows) for rows in self.landmarks.values()])
