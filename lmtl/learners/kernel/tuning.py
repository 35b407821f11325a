"""Cross-validation work that all kernel learners and all their candidates share."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from scipy import sparse

from lmtl.arrays import FloatArray, IndexArray, Matrix, as_matrix
from lmtl.folds import Folds
from lmtl.labels import is_labelled
from lmtl.learners.base import Learner
from lmtl.learners.kernel._machine import Machine
from lmtl.learners.kernel._rows import GramRows, KernelRows
from lmtl.learners.kernel.features import FeatureMap, FeatureSettings, Sharing
from lmtl.learners.kernel.spaces import FeatureSpace, GramSpace, Space
from lmtl.samples import Samples

#: What the folds' copies of the data, and their Gram matrices, may each take.
MOST_SHARED_BYTES = 2**29
#: Past this, a Gram matrix costs more than it saves a linear learner, or one with a budget.
MOST_ROWS_FOR_CHEAP_ROUNDS = 3000


@dataclass(frozen=True)
class Fold:
    """`stream.X` has all rows of the data, scaled as this fold's training rows decide. If a
    column changed unit, the training rows follow once more, as each was scaled in its turn.
    """

    features: FeatureMap
    stream: Samples
    test_rows: IndexArray
    test_tasks: IndexArray | None
    is_as_given: bool

    @classmethod
    def prepare(cls, folds: Folds, fold: int, blank: Learner, settings: FeatureSettings) -> Self:
        """`blank` is a spare learner, which encodes labels and tasks just as `fit` would."""
        data = folds.data
        train, test = folds.rows(fold)
        if data.preprocessor is not None:
            data = data.take(np.arange(data.n_rows), data.fit_preprocessor(train))
        X = as_matrix(data.X)
        y, tasks = data.y[train], data.tasks
        samples = blank._begin(X[train], y, None if tasks is None else tasks[train], data.classes)
        features = FeatureMap.learn(samples.X, settings)
        labelled = train[is_labelled(y).reshape(len(y), -1).any(axis=1)]
        seen, scaled = features.followed(samples), features.scaled(X)
        stream = replace(samples, X=scaled, rows=labelled[samples.rows])
        if seen is not samples.X and (seen != scaled[labelled]).sum():
            both = (
                sparse.vstack([scaled, seen], "csr") if sparse.issparse(X) else np.r_[scaled, seen]
            )
            stream = replace(samples, X=both, rows=X.shape[0] + samples.rows)
        _, test_tasks = blank._query(X[test], None if tasks is None else tasks[test])
        return cls(features, stream, test, test_tasks, stream.X is X)

    def held_out_scores(self, machine: Machine, rows: KernelRows) -> FloatArray:
        stream, machine.average = self.stream, self.features.average()
        machine.learn(rows, stream.rows, stream.tasks, stream.y, stream.n_tasks)
        if self.test_tasks is None:
            return machine.all_scores(rows, stream.n_tasks, self.test_rows)
        return machine.scores(rows, self.test_tasks, self.test_rows)


@dataclass
class SharedFolds:
    """The folds under the latest feature settings; keeping no others bounds the memory."""

    settings: FeatureSettings | None = None
    folds: list[Fold] = field(default_factory=list)
    grams: dict[int, GramSpace] = field(default_factory=dict)
    has_one_space: bool = False

    def prepare(self, folds: Folds, blank: Learner, settings: FeatureSettings) -> None:
        self.settings, self.folds, self.grams = None, [], {}
        self.folds = [Fold.prepare(folds, fold, blank, settings) for fold in range(len(folds))]
        self.has_one_space = folds.data.preprocessor is None and all(
            fold.is_as_given and fold.features == self.folds[0].features for fold in self.folds
        )
        self.settings = settings

    def space(self, index: int, sharing: Sharing, *, is_budgeted: bool) -> tuple[Space, KernelRows]:
        """The faster place for a fold's machine to work, and the rows to feed it there."""
        fold = self.folds[index]
        if not self._gram_pays(fold, sharing, is_budgeted):
            return FeatureSpace(fold.features), fold.features.rows(fold.stream.X)
        key = 0 if self.has_one_space else index
        if key not in self.grams:
            self.grams[key] = GramSpace.of(fold.stream.X, fold.features)
        return self.grams[key], GramRows(self.grams[key].gram)

    def _gram_pays(self, fold: Fold, sharing: Sharing, is_budgeted: bool) -> bool:
        features, X = fold.features, fold.stream.X
        n_rows = X.shape[0]
        if len(features.averaged):  # snapshots need the features
            return False
        if features.gamma and not is_budgeted:
            n_matrices = 1 if self.has_one_space else len(self.folds)
            return bool(8 * n_rows**2 * n_matrices <= MOST_SHARED_BYTES)
        if not (features.is_thin and self.has_one_space and n_rows <= MOST_ROWS_FOR_CHEAP_ROUNDS):
            return False
        # A pass reads each task's weight for each non-zero, or adds up rows of the matrix.
        n_non_zeros = X.nnz if sparse.issparse(X) else np.count_nonzero(X)
        return is_budgeted or (
            sharing == "scores" and n_non_zeros * fold.stream.n_tasks >= n_rows**2
        )


def can_share(folds: Folds) -> bool:
    """Whether there is room for each fold to keep its own scaled copy of the data."""
    inputs: Matrix = folds.data.inputs
    n_bytes = 12 * inputs.nnz if sparse.issparse(inputs) else 8 * np.size(inputs)
    return bool(n_bytes * len(folds) <= MOST_SHARED_BYTES)
