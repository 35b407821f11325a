"""Random effects for combinations of columns whose values repeat, such as a month and a day."""

from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Self

import numpy as np
import pandas as pd

from lmtl.arrays import AnyArray, BoolArray, FloatArray, IndexArray, Matrix
from lmtl.groups import row_hashes
from lmtl.learners.auto.table import Table
from lmtl.learners.auto.training_set import TrainingSet
from lmtl.learners.restored import require_arrays, require_within

#: A smaller cell would give its rows away to whoever has the model's file.
_FEWEST_IN_A_CELL = 3
_MOST_COLUMNS, _MOST_SEARCHED, _MOST_KEPT, _RUNNERS_UP = 24, 10_000, 6, 12
#: In deviance. Chance alone gives the best of some hundred combinations about half of it.
_LEAST_GAIN = 18.0
#: The variance, beside the noise's, at which cells of different sizes are weighed.
_TRIED_VARIANCE = 0.05


@dataclass(frozen=True)
class Residuals:
    """Of scores that have not seen their own labels."""

    values: FloatArray
    precision: FloatArray
    groups: IndexArray


@dataclass(frozen=True)
class Interaction:
    columns: IndexArray
    #: The hash of each cell's values, in order, and its effect.
    keys: AnyArray
    effects: FloatArray


@dataclass(frozen=True)
class Interactions:
    table: Table
    terms: list[Interaction]

    @classmethod
    def fit(
        cls, data: TrainingSet, residuals: Residuals, earlier: Self | None = None
    ) -> tuple[Self, FloatArray, FloatArray]:
        """Also gives each example's effects without its own group, and without its fold.

        The combinations are searched for, unless they are the `earlier` ones.
        """
        table, examples = earlier.table if earlier else data.table, data.examples
        values = _values(table, data.X[examples.rows], examples.tasks)
        chosen = [t.columns for t in earlier.terms] if earlier else _search(values, residuals, data)
        terms, left_out, held_out = [], np.zeros(len(values)), np.zeros(len(values))
        for columns in chosen:
            codes, keys = pd.factorize(row_hashes(values.take(columns, axis=1)), sort=True)
            cells = _Cells(codes, residuals, left_out)
            effects = cells.effects(True)
            terms.append(Interaction(columns, keys[effects != 0], effects[effects != 0]))
            left_out = left_out + cells.left_out
            for held in data.folds():
                held_out[held] += cells.effects(~held)[codes[held]]
        return cls(table, terms), left_out, held_out

    def scores(self, X: Matrix, tasks: IndexArray) -> FloatArray:
        scores = np.zeros(len(tasks))
        values = _values(self.table, X, tasks) if self.terms else scores
        for term in (each for each in self.terms if len(each.keys)):
            keys = row_hashes(values.take(term.columns, axis=1))
            places = np.minimum(np.searchsorted(term.keys, keys), len(term.keys) - 1)
            scores += term.effects[places] * (term.keys[places] == keys)
        return scores

    def check(self, n_features: int) -> None:
        self.table.check(n_features)
        for term in self.terms:
            require_within(term.columns, 0, 1 + self.table.width, "interactions")
            require_arrays(term, effects=term.keys.shape)


class _Cells:
    """One random effect for each code, on what `explained` leaves of the residuals."""

    def __init__(self, codes: IndexArray, residuals: Residuals, explained: FloatArray) -> None:
        self._codes, left = codes, residuals.values - explained
        self._precision = residuals.precision * (np.bincount(codes) >= _FEWEST_IN_A_CELL)[codes]
        self._pull = self._precision * left
        others = []
        has_groups = residuals.groups.max() + 1 < len(codes)
        own = pd.factorize(residuals.groups * (codes.max() + 1) + codes)[0] if has_groups else None
        for each in (self._pull, self._precision):
            alike = each if own is None else np.bincount(own, each)[own]
            others.append(np.bincount(codes, each)[codes] - alike)
        # The mean product of two residuals of one cell estimates the effects' variance.
        damping = 1 / (1 + _TRIED_VARIANCE * others[1] / residuals.precision.mean()) ** 2
        products = (damping * self._pull) @ others[0], (damping * self._precision) @ others[1]
        self._shrinkage = products[1] / products[0] if min(products) > 0 else np.inf
        self.left_out = others[0] / (others[1] + self._shrinkage)
        self.gain = float(residuals.precision @ (left**2 - (left - self.left_out) ** 2))

    def effects(self, is_seen: BoolArray | bool) -> FloatArray:
        pull, precision = (
            np.bincount(self._codes, is_seen * a) for a in (self._pull, self._precision)
        )
        return np.asarray(pull / (precision + self._shrinkage))


def _search(values: FloatArray, residuals: Residuals, data: TrainingSet) -> list[IndexArray]:
    """Greedily, among all pairs of columns, and then the runners-up and the winner's extensions."""
    if len(values) > _MOST_SEARCHED:
        rows = data.examples.in_runs(data.rng)[:_MOST_SEARCHED]
        groups = pd.factorize(residuals.groups[rows])[0]
        values, residuals = (
            values[rows],
            Residuals(residuals.values[rows], residuals.precision[rows], groups),
        )
    codes = [pd.factorize(column)[0] for column in values.T]
    usable = [at for at, each in enumerate(codes) if 0 < each.max() < len(each) / 2][:_MOST_COLUMNS]
    explained = np.zeros(len(values))
    chosen: list[frozenset[int]] = []

    def cells(columns: frozenset[int]) -> _Cells:
        joint = np.zeros(len(values), np.intp)
        for each in (codes[column] for column in sorted(columns)):
            joint = joint * (each.max() + 1) + each
            joint = pd.factorize(joint)[0] if joint.max() > len(joint) else joint
        return _Cells(joint, residuals, explained)

    tried = [*map(frozenset, combinations_with_replacement(usable, 2))]
    while tried and len(chosen) < _MOST_KEPT:
        winner, *others = sorted(tried, key=lambda columns: -cells(columns).gain)
        if (best := cells(winner)).gain < _LEAST_GAIN:
            break
        explained = explained + best.left_out
        chosen.append(winner)
        extensions = [winner | {column} for column in usable]
        tried = [
            each for each in dict.fromkeys(others[:_RUNNERS_UP] + extensions) if each not in chosen
        ]
    return [np.array(sorted(columns), np.intp) for columns in chosen]


def _values(table: Table, X: Matrix, tasks: IndexArray) -> FloatArray:
    return np.column_stack([tasks, table.codes(X), table.normal_scores(X), table.flag_values(X)])
