"""What a fit leaves behind: weights on each view, applied to new rows a block at a time."""

from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
from scipy import sparse

from lmtl.arrays import FloatArray, IndexArray, Matrix
from lmtl.learners.auto.matrices import row_blocks
from lmtl.learners.auto.process.kernel import SPARSE, Encoded, Kernel
from lmtl.learners.auto.process.weights import TaskWeights
from lmtl.learners.restored import require, require_arrays, require_within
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

    def check(self, n_tasks: int, n_features: int) -> None:
        """Refuse a loaded predictor whose parts do not fit one another."""
        require_arrays(self, intercepts=(n_tasks,))
        kernel, widths = self.kernel, {}
        for name, encoder in kernel.encoders.items():
            columns, widths[name] = encoder.columns, len(encoder.columns)
            require_arrays(encoder, np.intp, columns=(widths[name],))
            require_within(np.diff(columns, prepend=-1, append=n_features), 1, np.inf, "columns")
        n_values = [widths[view.encoder] for view in kernel.linear_views]
        require(set(self.landmarks) == {view.encoder for view in kernel.rbf_views}, "landmarks")
        if self.landmarks:
            n_values.append(self.weights[-1].own.shape[1])
            shapes = {name: (n_values[-1], widths[name]) for name in self.landmarks}
            require_arrays(SimpleNamespace(**self.landmarks), np.float64, **shapes)
        for view in kernel.rbf_views:
            if view.stretch is not None:
                require_arrays(view, stretch=(widths[view.encoder],))
        for weights, width in zip(self.weights, n_values, strict=True):
            weights.check(n_tasks, width)

    def _values_per_row(self, X: Matrix) -> int:
        widths: list[int] = [X.nnz // X.shape[0] if sparse.issparse(X) else X.shape[1]]
        widths += [len(e.columns) for name, e in self.kernel.encoders.items() if name != SPARSE]
        return max(widths + [len(rows) for rows in self.landmarks.values()])
