"""Features paired with examples: the linear map from each task's weights to the scores."""

from functools import cached_property

import numpy as np
from scipy import sparse

from lmtl.arrays import FloatArray, IndexArray, Matrix
from lmtl.learners.compiled._products import multiply_by_task, paired_dots, task_sums


class Design:
    """Weights are tasks by features. Task t has the examples from `starts[t]` to `starts[t + 1]`.

    Example i is row `rows[i]` of X. Without `rows` it is row i or, if `is_wide`, each task has
    every row. `is_wide` multiplies all rows by all tasks, which pays where tasks share rows.
    """

    def __init__(
        self, X: Matrix, starts: IndexArray, rows: IndexArray | None = None, *, is_wide: bool
    ) -> None:
        self.X, self.starts, self.rows, self.is_wide = X, starts, rows, is_wide
        self.shape: tuple[int, int] = (len(starts) - 1, X.shape[1])
        #: Whether a compiled loop takes the examples one task at a time.
        self.is_looped = not (is_wide or sparse.issparse(X))

    @cached_property
    def tasks(self) -> IndexArray:
        return np.repeat(np.arange(self.shape[0]), np.diff(self.starts))

    def scores(self, W: FloatArray) -> FloatArray:
        """Each example's features times its task's weights."""
        if self.is_wide:
            if self.rows is None:
                return np.ravel(W @ self.X.T)
            return np.asarray((self.X @ W.T)[self.rows, self.tasks])
        if not self.is_looped:
            return np.asarray(self.by_task @ W.ravel())
        if self.rows is not None:
            return paired_dots(self.X, self.rows, W, self.tasks)
        scores = np.empty(len(self.X))
        multiply_by_task(self.X, self.starts, W, scores, transposed=False)
        return scores

    def task_sums(self, values: FloatArray) -> FloatArray:
        """The transpose of `scores`: each task's sum of value times features."""
        if self.is_wide:
            shape = self.shape[0], self.X.shape[0]
            if self.rows is not None:
                values = sparse.csr_array((values, self.rows, self.starts), shape).toarray()
            return np.asarray(values.reshape(shape) @ self.X)
        if not self.is_looped:
            return np.reshape(self.by_task.T @ values, self.shape)
        if self.rows is not None:
            return task_sums(self.X, self.rows, values, self.starts)
        sums = np.empty(self.shape)
        multiply_by_task(self.X, self.starts, sums, values, transposed=True)
        return sums

    @cached_property
    def by_task(self) -> Matrix:
        """A sparse X with a row for each example, moved into its task's own range of columns."""
        X, (n_tasks, width) = self.X if self.rows is None else self.X[self.rows], self.shape
        columns = X.indices + np.repeat(np.arange(n_tasks) * width, np.diff(X.indptr[self.starts]))
        return sparse.csr_array((X.data, columns, X.indptr), (X.shape[0], n_tasks * width))
