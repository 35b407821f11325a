"""The columns that trees split on."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lmtl.arrays import BoolArray, FloatArray, IndexArray, Matrix
from lmtl.learners.auto.table import Table
from lmtl.learners.auto.training_set import TrainingSet
from lmtl.learners.restored import require

_ENCODING_FOLDS = 5


@dataclass(frozen=True)
class Inputs:
    """Each category and the task as a code and as its level's mean label; numbers; flags."""

    table: Table
    #: For each category and then for the task, by code. Code 0 is a level or task that is unknown.
    means: list[FloatArray]

    @classmethod
    def learn(cls, table: Table, data: TrainingSet) -> Self:
        examples = data.examples
        codes = _codes(table, data.X[examples.rows], examples.tasks)
        sizes = [*map(len, table.categories), examples.n_tasks]
        pairs = zip(codes.T, sizes, strict=True)
        return cls(table, [_means(each, examples.y, examples.weights, n + 1) for each, n in pairs])

    @property
    def n_codes(self) -> int:
        return len(self.means)

    def of(self, X: Matrix, tasks: IndexArray) -> FloatArray:
        codes = _codes(self.table, X, np.where(tasks + 1 < len(self.means[-1]), tasks, -1))
        means = [each[column] for each, column in zip(self.means, codes.T, strict=True)]
        numbers, flags = self.table.normal_scores(X), self.table.flag_values(X)
        return np.column_stack([codes, *means, numbers, flags]).astype(np.float32)

    def cross_fitted(self, inputs: FloatArray, data: TrainingSet, held: BoolArray) -> FloatArray:
        """With means from neither an example's own fold nor the `held` one: trees would find the
        labels in them."""
        y, weights, inputs = data.examples.y, data.examples.weights, inputs.copy()
        parts = data.fold_of % _ENCODING_FOLDS
        for place, means in enumerate(self.means):
            codes = inputs[:, place].astype(np.intp)
            for part in [held, *(~held & (parts == each) for each in np.unique(parts[~held]))]:
                seen = ~(held | part)
                others = _means(codes[seen], y[seen], weights[seen], len(means))
                inputs[part, self.n_codes + place] = others[codes[part]]
        return inputs

    def check(self, n_features: int) -> None:
        self.table.check(n_features)
        sizes = [len(columns) + 1 for columns in self.table.categories]
        require([len(each) for each in self.means[:-1]] == sizes and len(self.means[-1]), "levels")


def _codes(table: Table, X: Matrix, tasks: IndexArray) -> IndexArray:
    return np.column_stack([table.codes(X), tasks + 1])


def _means(codes: IndexArray, y: FloatArray, weights: FloatArray, n_codes: int) -> FloatArray:
    """Each code's mean label less the common one, shrunk as for a random effect."""
    if not len(y):
        return np.zeros(n_codes)
    y = y - np.average(y, weights=weights)
    counts, sums = (np.bincount(codes, each, n_codes) for each in (weights, weights * y))
    total, n_used = weights @ y**2, np.count_nonzero(counts)
    explained = np.sum(sums**2 / np.maximum(counts, 1e-300))
    variance = total / len(y) or 1.0
    within = np.clip((total - explained) / max(len(y) - n_used, 1), variance / 20, variance)
    return np.asarray(sums / (counts + within / max(variance - within, within / 100)))
