"""The shared terms of the additive model."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import ndtr

from lmtl.arrays import FloatArray, IndexArray, Matrix
from lmtl.learners.auto.encoders import dense_columns
from lmtl.learners.auto.examples import Examples
from lmtl.learners.auto.table import Table
from lmtl.learners.mixed.estimation import Hyperprior
from lmtl.learners.restored import require, require_arrays

#: The variance of each kind of term, in their order, as a share of the labels' that is divided
#: among all groups.
_GUESSES = np.array([1, 0.01, 0.5, 0.5, 0.1, 0.5, 0.1])
_PULLS = 1.5, 1.0, 0.5
_MOST_WAVES, _MOST_WAVES_IN_ALL, _WAVE_DECAY = 8, 130, 1.25
#: Waves run along a mixture of a number's rank and its value.
_VALUE_SHARE = 0.3
_MOST_LEVELS, _MOST_CONTEXTS = 200, 8
#: Tasks may have slopes of their own on a flag or a level that this share of the rows has.
_COMMON_SHARE = 0.1
_FLAG_SIZE = 1.5


@dataclass(frozen=True)
class Basis:
    """The constant, then each number as it is and as a normal score, the flags, each number's
    cosine waves, the commonest levels, and the context: the means of some terms over the task.
    """

    table: Table
    #: Of each number.
    spreads: FloatArray
    n_waves: IndexArray
    #: Of each category, its levels that have a term.
    levels: list[IndexArray]
    #: Of each term but the context's, over the training rows.
    means: FloatArray
    #: The numbers and flags whose means over a task are its context. None until they are chosen.
    in_context: IndexArray | None
    #: Tasks, with a last row for an unseen one, by context terms.
    context: FloatArray

    @classmethod
    def learn(cls, table: Table, X: Matrix) -> Self:
        """From a sample of the examples' rows. It has no context yet."""
        n = table.n_numbers
        spreads, n_waves = np.ones(n), np.zeros(n, np.intp)
        if table.numbers is not None:
            knots = table.numbers.knots
            spreads = _positions(table, X).std(axis=0) + 1e-3
            n_steps = np.count_nonzero(np.diff(knots), axis=1)
            n_waves = np.minimum(n_steps * (n_steps > 1), min(_MOST_WAVES, _MOST_WAVES_IN_ALL // n))
        counts = [np.bincount(each)[1:] for each in table.codes(X).T]
        ranked = np.sort(np.concatenate([np.ones(_MOST_LEVELS + 1), *counts]))
        levels = [1 + np.flatnonzero(each > ranked[-1 - _MOST_LEVELS]) for each in counts]
        basis = cls(table, spreads, n_waves, levels, np.zeros(1), None, np.zeros((1, 0)))
        means = basis._row_terms(X).mean(axis=0)
        means[0] = 0
        return replace(basis, means=means)

    def with_context(self, X: Matrix, examples: Examples) -> Self:
        """A task's level often goes with its typical row, and with its size."""
        counts = np.diff(examples.task_starts)
        values = np.hstack([self.table.normal_scores(X), self.table.flag_values(X)])
        values -= values.mean(axis=0)
        spreads = values.std(axis=0) + 1e-9
        means = examples.sums(np.ones(len(examples)), values / spreads) / (counts + 1)[:, None]
        between = counts @ means**2 / len(examples)
        # A term that tasks hardly differ in shows only chance; one that is constant within them
        # is its own context.
        by_chance = np.sum((counts / (counts + 1)) ** 2) / len(examples)
        order = np.argsort(-between, kind="stable")
        chosen = order[(between[order] > 1.5 * by_chance) & (between[order] < 0.7)]
        chosen = chosen[:_MOST_CONTEXTS] if self.in_context is None else self.in_context
        sizes = np.log1p(counts) - counts @ np.log1p(counts) / len(examples)
        context = np.column_stack([means[:, chosen], sizes * (counts > 0) / 2])
        return replace(self, in_context=chosen, context=np.pad(context, ((0, 1), (0, 0))))

    def terms(self, X: Matrix, tasks: IndexArray) -> FloatArray:
        return np.hstack([self._row_terms(X), self.context[tasks]])

    def hyperprior(self) -> Hyperprior:
        n, n_flags, n_context = self.table.n_numbers, len(self.table.flags), self.context.shape[1]
        sizes = (
            [1] * (1 + 2 * n + n_flags) + [*self.n_waves, *map(len, self.levels)] + [1] * n_context
        )
        counts = [1, n, n, n_flags, n, len(self.levels), n_context]
        families = np.arange(len(counts)).repeat(counts)[np.flatnonzero(sizes)]
        guesses = _GUESSES / len(families)
        guesses[0] = 1
        groups = np.arange(len(families)).repeat([size for size in sizes if size])
        return Hyperprior(groups, families, guesses, *_PULLS)

    def slope_candidates(self) -> FloatArray:
        """Terms by candidates: normal scores, and common flags and levels at unit spread."""
        n, n_flags = self.table.n_numbers, len(self.table.flags)
        sizes = np.zeros(self.width)
        sizes[1 + n : 1 + 2 * n] = 1
        first_level = 1 + 2 * n + n_flags + self.n_waves.sum()
        flags, levels = slice(1 + 2 * n, 1 + 2 * n + n_flags), slice(first_level, len(self.means))
        for places, size in ((flags, _FLAG_SIZE), (levels, 1)):
            is_common = np.abs(self.means[places] / size - 0.5) < 0.5 - _COMMON_SHARE
            sizes[places] = 2 / size * is_common
        return np.asarray(np.diag(sizes)[:, sizes > 0])

    @property
    def width(self) -> int:
        return len(self.means) + int(self.context.shape[1])

    def check(self, n_tasks: int, n_features: int) -> None:
        table, n = self.table, self.table.n_numbers
        table.check(n_features)
        require_arrays(self, np.intp, n_waves=(n,))
        require(len(self.levels) == len(table.categories) and (self.n_waves >= 0).all(), "terms")
        width = 1 + 2 * n + len(table.flags) + self.n_waves.sum() + sum(map(len, self.levels))
        require_arrays(self, spreads=(n,), means=(int(width),))
        require_arrays(self, context=(n_tasks + 1, self.context.shape[1]))

    def _row_terms(self, X: Matrix) -> FloatArray:
        table = self.table
        positions, scores = _positions(table, X), table.normal_scores(X)
        along = np.pi * ((1 - _VALUE_SHARE) * ndtr(scores) + _VALUE_SHARE * positions.clip(0, 1))
        numbers = np.arange(table.n_numbers).repeat(self.n_waves)
        orders = 1 + np.arange(len(numbers)) - (self.n_waves.cumsum() - self.n_waves)[numbers]
        # NumPy's cosine is many times quicker in single precision.
        waves = np.cos((along[:, numbers] * orders).astype(np.float32))
        codes = zip(table.codes(X).T, self.levels, strict=True)
        parts = [
            np.ones((len(scores), 1)),
            positions / self.spreads,
            scores,
            _FLAG_SIZE * table.flag_values(X),
            waves * (np.sqrt(2) / orders**_WAVE_DECAY),
            *(column[:, None] == levels for column, levels in codes),
        ]
        terms = np.hstack(parts, dtype=np.float64)
        terms -= self.means
        return terms


def _positions(table: Table, X: Matrix) -> FloatArray:
    """Each number, as 0 at its least training value and 1 at its greatest."""
    if table.numbers is None:
        return np.zeros((X.shape[0], 0))
    low, high = table.numbers.knots[:, 0], table.numbers.knots[:, -1]
    return np.asarray((dense_columns(X, table.numbers.columns) - low) / (high - low))
