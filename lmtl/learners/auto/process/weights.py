"""Every task's weights on one set of features."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from lmtl.arrays import AnyArray, FloatArray, IndexArray, Matrix, as_dense
from lmtl.learners.auto._lookups import sparse_entries
from lmtl.learners.auto.matrices import entry_rows
from lmtl.learners.auto.process.covariance import TaskCovariance
from lmtl.learners.compiled._products import paired_dots
from lmtl.learners.restored import require, require_arrays


@dataclass(frozen=True)
class TaskWeights:
    """own + factor·sharedᵀ, with a row for each task and a last row for their mean.

    Sparse features keep `own` sparse, so that many tasks with many features stay small.
    """

    own: Matrix
    factor: FloatArray
    shared: FloatArray

    @classmethod
    def from_table(cls, weights: FloatArray) -> Self:
        n_tasks, width = weights.shape
        return cls(_with_mean(weights), np.zeros((n_tasks + 1, 0)), np.zeros((width, 0)))

    @classmethod
    def from_sums(cls, sums: Matrix, covariance: TaskCovariance) -> Self:
        """The weights covariance·sums."""
        if not sparse.issparse(sums):
            return cls.from_table(covariance.times(sums))
        mean = sparse.csr_array(sums.mean(axis=0)[None, :])
        own = covariance.own * sparse.vstack([sums, mean], format="csr")
        own.sum_duplicates()
        return cls(own, _with_mean(covariance.factor), as_dense(sums.T @ covariance.factor))

    def scores(self, features: Matrix, tasks: IndexArray | None) -> FloatArray:
        """Each row's score for its task, or with no tasks, rows by the known tasks."""
        shared = features @ self.shared
        if tasks is None:
            return np.asarray(as_dense(features @ self.own.T) + shared @ self.factor.T)[:, :-1]
        own: AnyArray
        if sparse.issparse(features):
            rows = entry_rows(features)
            weights = _entries(self.own, tasks[rows], features.indices)
            own = np.bincount(rows, features.data * weights, len(tasks))
        else:
            own = paired_dots(features, np.arange(len(tasks)), self.own, tasks)
        return np.asarray(own + np.einsum("ij,ij->i", shared, self.factor[tasks]))

    def check(self, n_tasks: int, width: int) -> None:
        """Refuse loaded weights that are not those of these tasks on `width` features."""
        shape, rank = (n_tasks + 1, width), self.factor.shape[1]
        require_arrays(self, factor=(n_tasks + 1, rank), shared=(width, rank))
        if sparse.issparse(self.own):
            require(self.own.shape == shape and self.own.has_canonical_format, "weights")
            require_arrays(self.own, data=(self.own.nnz,))
        else:
            require_arrays(self, own=shape)


def _entries(table: Matrix, rows: IndexArray, columns: AnyArray) -> AnyArray:
    if not sparse.issparse(table):
        return np.asarray(table[rows, columns])
    return sparse_entries(table.data, table.indices, table.indptr, rows, columns.astype(np.intp))


def _with_mean(table: FloatArray) -> FloatArray:
    return np.ascontiguousarray(np.vstack([table, table.mean(axis=0)]))
