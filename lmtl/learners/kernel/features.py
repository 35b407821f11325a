"""The feature space that a kernel learner's first call decides."""

from dataclasses import dataclass, field, replace
from typing import Literal, Self

import numpy as np
from scipy import sparse

from lmtl.arrays import FloatArray, IndexArray, Matrix
from lmtl.learners.kernel._average import Average
from lmtl.learners.kernel._blocks import BlockTable
from lmtl.learners.kernel._deferred import DeferredTable
from lmtl.learners.kernel._drift import Drift
from lmtl.learners.kernel._lists import EntryListTable
from lmtl.learners.kernel._rows import MatrixRows
from lmtl.learners.kernel._tables import VectorTable
from lmtl.learners.kernel.words import Words
from lmtl.samples import Samples
from lmtl.scaling import Columns, Scale, Scaling

type Kernel = Literal["linear", "rbf"]
type Switch = Literal["auto"] | bool
#: A round uses its own task's sum alone, reads every task's, or adds to every task's.
type Sharing = Literal["nothing", "scores", "updates"]

#: Below this share of non-zeros, tables for sparse rows are used. They give the same bits.
DENSE_SHARE = 0.05
#: Snapshots of more words than these would come too seldom to be worth their memory.
MOST_AVERAGED_WORDS = 1000


@dataclass(frozen=True)
class FeatureSettings:
    """A learner's parameters of the same names."""

    kernel: Kernel
    gamma: float | None
    normalize: Switch
    fit_intercept: Switch
    scale: Scale
    average: Switch


@dataclass(frozen=True)
class FeatureMap:
    """Undo changes of unit, scale the columns, append a constant, bring the row to unit length:
    each only if it is set.
    """

    n_features: int
    scaling: Scaling | None
    #: The constant, or 0 for none.
    intercept: float
    normalize: bool
    #: The RBF width, or 0 for the linear kernel.
    gamma: float
    is_thin: bool = field(compare=False)
    drift: Drift | None = field(compare=False)
    #: The columns whose weights are averaged over the stream.
    averaged: IndexArray = field(compare=False)
    #: What the scaling divides words by.
    word_unit: float = field(compare=False)

    @classmethod
    def learn(cls, X: Matrix, settings: FeatureSettings) -> Self:
        n_rows, n_features = X.shape
        is_linear = settings.kernel == "linear"
        intercept = float(_resolve(settings.fit_intercept, auto=is_linear))
        normalize = _resolve(settings.normalize, auto=is_linear)
        averages = is_linear and _resolve(settings.average, auto=bool(settings.scale))
        needs_words = settings.scale or averages or settings.fit_intercept == "auto"
        words = Words.find(X) if needs_words else Words(np.arange(0))
        if settings.fit_intercept == "auto" and not len(words.numbers):
            intercept *= words.intercept
        scaling = drift = None
        if settings.scale:
            # Distances do not depend on the origin, so the RBF kernel may always centre.
            scaling, drift = _units(
                X, words, centre=bool(intercept) or not (is_linear or normalize)
            )
        gamma = 0.0 if is_linear else settings.gamma
        if gamma is None:
            spread = _total_variance(scaling.apply(X) if scaling else X, intercept, normalize)
            gamma = 1 / spread if n_rows > 1 and spread > 1e-300 else 1.0
        has_few_words = n_features - len(words.numbers) <= MOST_AVERAGED_WORDS
        averaged = np.arange(n_features) if has_few_words else words.numbers
        return cls(
            n_features,
            scaling,
            intercept,
            normalize,
            float(gamma),
            _is_thin(X),
            drift,
            averaged if averages else np.arange(0),
            words.unit,
        )

    def widened(self, n_more: int) -> Self:
        """With more words, after the present columns."""
        scaling = self.scaling and self.scaling.widened(n_more)
        if scaling:
            scaling.divisor[self.n_features :] = self.word_unit
        if self.drift:
            self.drift.widen(n_more)
        return replace(self, n_features=self.n_features + n_more, scaling=scaling)

    def scaled(self, X: Matrix) -> Matrix:
        """The rows to score: X itself if no cell changes."""
        return self._scaled(self.drift.converted(X) if self.drift else X)

    def followed(self, samples: Samples) -> Matrix:
        """The stream's next rows, each scaled as the rows up to it suggest."""
        if not self.drift:
            return self._scaled(samples.X)
        labels = np.empty(samples.X.shape[0])
        labels[samples.rows] = samples.y
        return self._scaled(self.drift.followed(samples.X, labels))

    def _scaled(self, X: Matrix) -> Matrix:
        return X if self.scaling is None else self.scaling.apply(X)

    def average(self) -> Average | None:
        if not len(self.averaged):
            return None
        n_features = self.n_features + bool(self.intercept)
        return Average(n_features, np.r_[self.averaged, self.n_features : n_features])

    def rows(self, scaled: Matrix) -> MatrixRows:
        return MatrixRows(scaled, self.intercept, self.normalize, self.gamma > 0)

    def table(self, use: Literal["entries"] | Sharing) -> VectorTable:
        """An empty table for single examples, or for task sums that are shared in this way."""
        n_features = self.n_features + bool(self.intercept)
        if self.is_thin and use == "entries":
            return EntryListTable(n_features)
        if self.is_thin and use == "updates":
            return DeferredTable(n_features)
        return BlockTable(n_features, self.is_thin)


def squared_lengths(X: Matrix) -> Matrix:
    return X.power(2).sum(axis=1) if sparse.issparse(X) else np.einsum("ij,ij->i", X, X)


def _resolve(switch: Switch, *, auto: bool) -> bool:
    return auto if switch == "auto" else bool(switch)


def _is_thin(X: Matrix) -> bool:
    n_stored = X.nnz if sparse.issparse(X) else np.count_nonzero(X)
    return bool(n_stored < DENSE_SHARE * X.shape[0] * X.shape[1])


def _units(X: Matrix, words: Words, *, centre: bool) -> tuple[Scaling | None, Drift]:
    """Numbers get the usual scaling, and words beside them one divisor."""
    n_features, numbers = X.shape[1], words.numbers
    first = np.array([[0, words.unit, words.reach, words.reach]])
    if not len(numbers):
        return None, Drift(X, numbers, first)
    own = X if len(numbers) == n_features else X[:, numbers]
    columns = Columns.of(own)
    scaling = Scaling.of(columns, centre=centre)
    if own is not X:
        shift, divisor = np.zeros(n_features), np.full(n_features, words.unit)
        shift[numbers], divisor[numbers] = scaling.shift, scaling.divisor
        fence = scaling.fence and scaling.fence.among(n_features, numbers)
        scaling = Scaling(shift, divisor, False, fence)
    return scaling, Drift(X, numbers, np.vstack([first, _non_zero_cells(columns)]))


def _non_zero_cells(columns: Columns) -> FloatArray:
    """Their mean, spread, reach and extent. Where they are all equal, only size is known."""
    share = np.where(columns.at_zero < 1, 1 - columns.at_zero, 1.0)
    mean = columns.mean / share
    spread = np.sqrt(np.maximum(0, columns.std**2 / share - mean**2 * columns.at_zero))
    spread[(columns.at_ends == 1) & (columns.at_zero > 0)] = 0
    extent = np.maximum(columns.high - mean, mean - columns.low) * (spread > 0)
    size = np.where(mean != 0, np.abs(mean), 1.0)
    return np.column_stack([mean, np.where(spread > 0, spread, size), 3 * spread, extent])


def _total_variance(X: Matrix, intercept: float, normalize: bool) -> float:
    """The sum of the column variances of the rows that the kernel sees."""
    total = 0.0
    if normalize:
        lengths = np.sqrt(squared_lengths(X) + intercept**2)
        factors = 1 / np.where(lengths > 0, lengths, 1)
        X, total = sparse.diags_array(factors) @ X, float(intercept**2 * factors.var())
    if not sparse.issparse(X):
        return total + float((X - X[0]).var(axis=0).sum())  # exactly 0 for equal rows
    mean = X.sum(axis=0) / X.shape[0]
    spread = float(X.data @ X.data / X.shape[0] - mean @ mean)
    # Below this, the difference is rounding error, and so are the kernel's distances.
    return total + (spread if spread > 1e-13 * (mean @ mean) else 0.0)
