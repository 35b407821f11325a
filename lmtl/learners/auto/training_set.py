"""What every member of a blend learns from, and what each has to show."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, Self

import numpy as np

from lmtl.arrays import BoolArray, FloatArray, IndexArray, Matrix
from lmtl.learners.auto.encoders import Encoder
from lmtl.learners.auto.examples import Examples, folds_needed
from lmtl.learners.auto.table import Table
from lmtl.learners.likelihoods import Likelihood

_FOLDS, _LARGEST_FOLD = 5, 10_000
#: No further fold is scored once this many examples have been.
_ENOUGH_HELD_OUT = 1500


@dataclass(frozen=True)
class TrainingSet:
    #: The distinct rows.
    X: Matrix
    examples: Examples
    encoders: dict[str, Encoder]
    table: Table
    likelihood: Likelihood
    #: Of each example.
    fold_of: IndexArray
    rng: np.random.Generator

    @staticmethod
    def deal_folds(examples: Examples, rng: np.random.Generator) -> IndexArray:
        """Labels play no part: a task's rate in the other folds would give a fold's own away."""
        return examples.deal(max(_FOLDS, len(examples) // _LARGEST_FOLD), rng, by_label=False)

    def folds(self, enough: int = _ENOUGH_HELD_OUT) -> list[BoolArray]:
        """The first folds, with this many examples together. A single group gives none."""
        n_folds = folds_needed(self.fold_of, enough)
        return [self.fold_of == fold for fold in range(n_folds) if self.fold_of.any()]

    @cached_property
    def is_scored(self) -> BoolArray:
        """The examples on which members are compared."""
        return self.fold_of < len(self.folds())

    @cached_property
    def offset(self) -> float:
        return self.likelihood.constant(self.examples.y, self.examples.weights)

    def deviance(self, scores: FloatArray, among: BoolArray) -> float:
        """Summed over those examples. `scores` has an entry for every example."""
        deviances = self.likelihood.deviances(self.examples.y[among], scores[among])
        return float(deviances @ self.examples.weights[among])


class Member(Protocol):
    """A fitted model whose scores are on the scale of the likelihood."""

    def scores(self, X: Matrix, tasks: IndexArray, likelihood: Likelihood) -> FloatArray: ...

    def updated(self, data: TrainingSet) -> Self:
        """The model for more examples, with what it had tuned left as it is."""

    def check(self, n_tasks: int, n_features: int) -> None:
        """Refuse a loaded model whose parts do not fit one another."""


@dataclass(frozen=True)
class Candidate:
    #: For each example that is scored, from a fit without its fold. The other entries are unused.
    held_out: FloatArray
    #: Fits the member to all examples, which only one that earns a weight needs.
    finish: Callable[[], Member]
