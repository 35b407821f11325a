"""From the user's units to those in which the members learn, and back."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lmtl.arrays import FloatArray, IndexArray, Matrix
from lmtl.labels import Problem
from lmtl.learners.auto.columns import choose_encoders
from lmtl.learners.auto.examples import Examples
from lmtl.learners.auto.table import Table
from lmtl.learners.auto.text_rows import TextRows
from lmtl.learners.auto.training_set import TrainingSet
from lmtl.learners.likelihoods import LIKELIHOODS, rates
from lmtl.learners.restored import require_arrays
from lmtl.samples import Samples
from lmtl.scaling import Fence, Scaling
from lmtl.targets.units import TargetUnits

_CEILING = 4


@dataclass(frozen=True)
class Preparation:
    problem: Problem
    fence: Fence | None
    text_rows: TextRows | None
    units: TargetUnits
    #: In those units, a regression's target is slope·score + shift.
    slope: float
    shift: float
    #: The greatest count that is predicted. An exponential runs away on an odd row.
    ceiling: float

    @classmethod
    def learn(
        cls,
        samples: Samples,
        problem: Problem,
        n_classes: int,
        rng: np.random.Generator,
        earlier: Self | None = None,
    ) -> tuple[Self, list[TrainingSet]]:
        """Gives one training set, or one for each of many classes.

        Scores keep the meaning that they had `earlier`.
        """
        scaling = Scaling.learn(samples.X, "auto", centre=True)
        units, samples = TargetUnits.learn(samples, problem == "regression" and "auto", centre=True)
        X, examples = Examples.gather(replace(samples, X=scaling.tamed(samples.X)))
        y, slope, shift = examples.y, 1.0, 0.0
        if problem == "regression" and earlier:
            before = earlier.units
            slope = earlier.slope * before.unit / units.unit
            shift = (earlier.shift * before.unit + before.centre - units.centre) / units.unit
        elif problem == "regression":
            span = np.ptp(y)
            shift = float(y.mean() if span else y[0])
            slope = float(span * np.std((y - shift) / (span or 1)))
        ceiling = _CEILING * max(float(y.max()), 1.0) * (problem == "count")
        fence, text_rows = scaling.fence, TextRows.find(X)
        if fence and text_rows:
            # New words inflate a row's known ones until its length is evened; they are not wild.
            low, high = np.where(text_rows.is_word, [[-np.inf], [np.inf]], [fence.low, fence.high])
            fence = replace(fence, low=low, high=high)
        found = cls(problem, fence, text_rows, units, slope, shift, ceiling)
        X = found.with_even_text(X)
        encoders = choose_encoders(X, examples.n_tasks)
        folds = TrainingSet.deal_folds(examples, rng)
        shared = encoders, Table.find(X, encoders), LIKELIHOODS[problem], folds, rng
        each = found.labels(y, examples.tasks[:0], n_classes)
        return found, [TrainingSet(X, replace(examples, y=labels), *shared) for labels in each]

    def labels(self, y: FloatArray, tasks: IndexArray, n_classes: int) -> list[FloatArray]:
        """For each training set. With no `tasks`, a regression's y is in `units` already."""
        if self.problem == "multiclass":
            return [np.where(y == code, 1.0, -1.0) for code in range(n_classes)]
        shift, divisor = self.units.of(tasks) if len(tasks) else (0, 1)
        return [((y - shift) / divisor - self.shift) / (self.slope or 1)]

    def tamed(self, X: Matrix) -> Matrix:
        return self.fence.tamed(X) if self.fence else X

    def with_even_text(self, X: Matrix) -> Matrix:
        return self.text_rows.apply(X) if self.text_rows else X

    def in_user_units(self, scores: FloatArray, tasks: IndexArray | None) -> FloatArray:
        if self.problem == "count":
            return np.minimum(rates(scores), self.ceiling)
        return self.units.in_user_units(self.slope * scores + self.shift, tasks)

    def widened(self, n_features: int, n_more: int) -> Self:
        fence = self.fence and self.fence.among(n_features + n_more, slice(n_features))
        text = self.text_rows
        text = text and TextRows(*(np.pad(each, (0, n_more)) for each in vars(text).values()))
        return replace(self, fence=fence, text_rows=text)

    def check(self, n_features: int) -> None:
        if self.text_rows:
            require_arrays(
                self.text_rows, np.bool_, is_word=(n_features,), is_repeated=(n_features,)
            )
