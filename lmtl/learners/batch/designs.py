"""The products between features and weights, for each layout of the examples.

Weights are tasks by features. Examples run task by task: task t owns starts[t]:starts[t + 1].
"""

from abc import ABC, abstractmethod

import numpy as np
from scipy import sparse

from lmtl.arrays import FloatArray, IndexArray, Matrix
from lmtl.learners.batch._loss import multiply_by_task


class Design(ABC):
    def __init__(self, X: Matrix, starts: IndexArray) -> None:
        self.X = X
        self.starts = starts
        self.shape: tuple[int, int] = (len(starts) - 1, X.shape[1])

    @abstractmethod
    def scores(self, W: FloatArray) -> FloatArray:
        """x·W[t] for each example."""

    @abstractmethod
    def gradient(self, slopes: FloatArray) -> FloatArray:
        """Σ slope · x over each task's examples."""


class SharedRows(Design):
    """Every task has every row of X."""

    def scores(self, W: FloatArray) -> FloatArray:
        return np.ravel(W @ self.X.T)

    def gradient(self, slopes: FloatArray) -> FloatArray:
        return np.asarray(slopes.reshape(self.shape[0], -1) @ self.X)


class DenseRows(Design):
    """Each task has its own rows of a dense X."""

    def scores(self, W: FloatArray) -> FloatArray:
        scores = np.empty(len(self.X))
        multiply_by_task(self.X, self.starts, W, scores, transposed=False)
        return scores

    def gradient(self, slopes: FloatArray) -> FloatArray:
        gradient = np.empty(self.shape)
        multiply_by_task(self.X, self.starts, gradient, slopes, transposed=True)
        return gradient


class SparseRows(Design):
    """Each task has its own rows of a sparse X, which are laid out block-diagonally."""

    def __init__(self, X: Matrix, starts: IndexArray) -> None:
        super().__init__(X, starts)
        n_tasks, n_features = self.shape
        columns = X.indices + np.repeat(np.arange(n_tasks) * n_features, np.diff(X.indptr[starts]))
        shape = (X.shape[0], n_tasks * n_features)
        self._blocks = sparse.csr_array((X.data, columns, X.indptr), shape)
        self._transposed = self._blocks.T

    def scores(self, W: FloatArray) -> FloatArray:
        return np.asarray(self._blocks @ W.ravel())

    def gradient(self, slopes: FloatArray) -> FloatArray:
        return np.reshape(self._transposed @ slopes, self.shape)
