"""Features paired with examples: the linear map from each task's weights to the scores."""

from functools import cached_property

import numpy as np
from scipy import sparse

from lmtl.arrays import FloatArray, Matrix, as_dense
from lmtl.learners.auto._products import paired_dots, task_sums, weighted_round_trip
from lmtl.learners.auto.examples import Examples
from lmtl.learners.auto.matrices import entry_rows


class Design:
    """`features` has a row for each distinct row of X; weights are tasks by features."""

    def __init__(self, features: Matrix, examples: Examples) -> None:
        self.features, self.examples = features, examples
        self.width: int = features.shape[1]

    def scores(self, weights: FloatArray) -> FloatArray:
        """Each example's features times its task's weights."""
        rows, tasks = self.examples.rows, self.examples.tasks
        if self.examples.is_wide:
            return np.asarray((self.features @ weights.T)[rows, tasks])
        if sparse.issparse(self.features):
            return np.asarray(self.by_task @ weights.ravel())
        return paired_dots(self.features, rows, weights, tasks)

    def task_sums(self, values: FloatArray) -> FloatArray:
        """The transpose of `scores`: each task's sum of value times features."""
        if self.examples.is_wide:
            return np.asarray(as_dense(self.examples.table(values)) @ self.features)
        if sparse.issparse(self.features):
            return np.asarray(values @ self.by_task).reshape(-1, self.width)
        return task_sums(self.features, self.examples.rows, values, self.examples.task_starts)

    def round_trip(
        self, weights: FloatArray, precision: FloatArray, scores: FloatArray
    ) -> FloatArray:
        """Turns `scores` into precision·(scores + its own), and returns their `task_sums`."""
        examples = self.examples
        if examples.is_wide or sparse.issparse(self.features):
            scores += self.scores(weights)
            scores *= precision
            return self.task_sums(scores)
        return weighted_round_trip(
            self.features, examples.rows, examples.task_starts, weights, precision, scores
        )

    def mean_squares(self, weights: FloatArray) -> FloatArray:
        """Each feature's, over the examples with these weights."""
        shares = np.bincount(self.examples.rows, weights, self.examples.n_rows) / weights.sum()
        if sparse.issparse(self.features):
            return np.asarray(shares @ self.features.power(2))
        return np.asarray(np.einsum("i,ij,ij->j", shares, self.features, self.features))

    @cached_property
    def by_task(self) -> Matrix:
        """Sparse features, a row for each example, moved into its task's own range of columns."""
        rows = self.features[self.examples.rows]
        columns = rows.indices + self.width * self.examples.tasks[entry_rows(rows)]
        shape = len(self.examples), self.width * self.examples.n_tasks
        return sparse.csr_array((rows.data, columns, rows.indptr), shape)
