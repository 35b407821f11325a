"""Chooses what the lanes of a vector hold, and arranges the samples to match."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from lmtl.arrays import IndexArray, Matrix
from lmtl.learners.ep._packing import Packer, aligned_zeros
from lmtl.learners.ep._sweep import LANES
from lmtl.memory import check_memory
from lmtl.samples import Samples

#: With a smaller share of the labels present, lanes of tasks would mostly idle.
_LEAST_LABELLED = 0.25
#: With fewer non-zeros in the average vector of features, one lane needs far less memory.
_LEAST_FILLED = 1.5
#: Vector updates between two returns to Python, which is when Ctrl-C acts.
_UPDATES_AT_ONCE = 2**23


def merge_empty_columns(X: Matrix) -> tuple[Matrix, IndexArray]:
    """X with one all-zero column for all of them, and the new place of each column.

    The weights of such columns all keep their prior, so sweeping one is enough.
    """
    n_features = X.shape[1]
    if sparse.issparse(X):
        is_used = np.bincount(X.indices[X.data != 0], minlength=n_features) > 0
    else:
        is_used = X.any(axis=0)
    stand_ins = np.where(is_used, np.arange(n_features), is_used.argmin())
    kept, places = np.unique(stand_ins, return_inverse=True)
    if len(kept) < n_features:
        X = X[:, kept] if sparse.issparse(X) else X.take(kept, axis=1)
    return X, places


class LaneLayout:
    """Rows as lists of entries, each a slot of the state and the values that meet it.

    If tasks share X, a vector holds one feature of several tasks, and `owners` is None. If not,
    `owners` gives each row's task, and a vector holds neighbouring features of that task, or a
    single float64 for very sparse rows. A block is the tasks of one vector.
    """

    def __init__(
        self, X: Matrix, samples: Samples, *, fit_intercept: bool, dtype: str, prior_arrays: int
    ) -> None:
        self.n_tasks, self.n_features = samples.n_tasks, X.shape[1]
        self.n_weights = self.n_features + fit_intercept
        self.n_lanes = LANES[dtype]
        labelled = len(samples.y) / (X.shape[0] * self.n_tasks)
        is_shared = samples.shared and self.n_tasks > 1 and labelled >= _LEAST_LABELLED
        packer = Packer(X, fit_intercept)
        counts, shift = packer.count(0), 0

        self.owners = None if is_shared else np.ascontiguousarray(samples.tasks, np.intp)
        if is_shared:
            self.n_blocks = n_copies = -(-self.n_tasks // self.n_lanes)
        else:
            self.n_blocks, n_copies = self.n_tasks, 1
            shift = self.n_lanes.bit_length() - 1
            non_zeros, counts = counts[samples.rows], packer.count(shift)[samples.rows]
            if non_zeros.sum() < _LEAST_FILLED * counts.sum():
                counts, shift, self.n_lanes, dtype = non_zeros, 0, 1, "float64"
        self.n_slots = -(-self.n_weights >> shift)
        self.starts = np.concatenate([[0], np.cumsum(counts)])
        n_entries = int(self.starts[-1])
        vectors = 2 * n_copies * n_entries + 4 * self.n_blocks * self.n_slots
        need = (vectors * self.n_lanes + (n_entries << shift)) * np.dtype(dtype).itemsize
        per_task = (1 + prior_arrays) * self.n_weights + 4 * samples.X.shape[1]
        check_memory(
            need + 4 * n_entries + 8 * self.n_tasks * per_task,
            "EP",
            f"{self.n_tasks:,} tasks, {samples.X.shape[1]:,} features and {X.shape[0]:,} rows",
            "use fewer of them, or the learner 'pooled'",
        )

        if is_shared:
            self.labels = np.zeros((X.shape[0], self.n_blocks * self.n_lanes), np.int8)
            self.labels[samples.rows, samples.tasks] = samples.y
        else:
            self.labels = samples.y.astype(np.int8)[:, None]
            if len(samples.rows) > X.shape[0]:
                packer = Packer(X[samples.rows], fit_intercept)
        self.slots = np.empty(n_entries, np.int32)
        self.values = aligned_zeros(n_entries << shift, dtype)
        packer.pack(shift, self.slots, self.values)
        # The probit of each lane costs about as much as four entries.
        row_cost = n_copies * (int(counts.max()) + 4 * self.n_lanes)
        self._rows_at_once = max(1, _UPDATES_AT_ONCE // row_cost)

    def shuffled_rows(self, rng: np.random.Generator) -> Iterator[IndexArray]:
        """All rows in a fresh order, in pieces. One task's rows stay together, for the cache."""
        order = rng.permutation(len(self.labels))
        if self.owners is not None:
            owners = self.owners[order].astype(np.min_scalar_type(self.n_tasks))  # sorts by radix
            order = order[owners.argsort(kind="stable")]
        for start in range(0, len(order), self._rows_at_once):
            yield order[start : start + self._rows_at_once]
