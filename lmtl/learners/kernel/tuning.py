"""Cross-validation work that all kernel learners and all their candidates share."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from scipy import sparse

from lmtl.arrays import FloatArray, IndexArray, Matrix, as_matrix
from lmtl.folds import Folds
from lmtl.labels import is_labelled
from lmtl.learners.base import Learner
from lmtl.learners.kernel._engine import Engine
from lmtl.learners.kernel._rows import GramRows, Rows
from lmtl.learners.kernel.features import FeatureMap, FeatureSettings
from lmtl.learners.kernel.spaces import FeatureSpace, GramSpace, Space
from lmtl.samples import Samples

#: What the folds' copies of the data, and their Gram matrices, may each take.
MOST_SHARED_BYTES = 2**29
#: Past this, a Gram matrix costs more than it saves a learner with a budget.
MOST_ROWS_UNDER_A_BUDGET = 3000


@dataclass(frozen=True)
class Fold:
    """`stream.X` has all rows of the data, scaled as this fold's training rows decide."""

    features: FeatureMap
    stream: Samples
    test_rows: IndexArray
    test_tasks: IndexArray | None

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
        stream = replace(samples, X=features.scaled(X), rows=labelled[samples.rows])
        _, test_tasks = blank._query(X[test], None if tasks is None else tasks[test])
        return cls(features, stream, test, test_tasks)

    def held_out_scores(self, engine: Engine, rows: Rows) -> FloatArray:
        stream = self.stream
        engine.learn(rows, stream.rows, stream.tasks, stream.y, stream.n_tasks)
        if self.test_tasks is None:
            return engine.all_scores(rows, stream.n_tasks, self.test_rows)
        return engine.scores(rows, self.test_tasks, self.test_rows)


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
            fold.features.scaling is None and fold.features == self.folds[0].features
            for fold in self.folds
        )
        self.settings = settings

    def space(self, index: int, *, is_budgeted: bool) -> tuple[Space, Rows]:
        """The faster place for a fold's engine to work, and the rows to feed it there."""
        fold = self.folds[index]
        if not self._gram_pays(fold, is_budgeted):
            return FeatureSpace(fold.features), fold.features.rows(fold.stream.X)
        key = 0 if self.has_one_space else index
        if key not in self.grams:
            self.grams[key] = GramSpace.of(fold.stream.X, fold.features)
        return self.grams[key], GramRows(self.grams[key].gram)

    def _gram_pays(self, fold: Fold, is_budgeted: bool) -> bool:
        features, n_rows = fold.features, fold.stream.X.shape[0]
        if is_budgeted:
            return features.is_thin and self.has_one_space and n_rows <= MOST_ROWS_UNDER_A_BUDGET
        n_bytes = 8 * n_rows**2 * (1 if self.has_one_space else len(self.folds))
        # Linear sums in feature space run a whole grid in the time that the matrix would take.
        return features.gamma > 0 and n_bytes <= MOST_SHARED_BYTES


def can_share(folds: Folds) -> bool:
    """Whether there is room for each fold to keep its own scaled copy of the data."""
    inputs: Matrix = folds.data.inputs
    n_bytes = 12 * inputs.nnz if sparse.issparse(inputs) else 8 * np.size(inputs)
    return bool(n_bytes * len(folds) <= MOST_SHARED_BYTES)
