"""The feature space that a kernel learner's first call decides, and that stays frozen."""

from dataclasses import dataclass
from typing import Literal, Self, TypeAlias

import numpy as np
from scipy import sparse

from lmtl.arrays import Matrix
from lmtl.learners.kernel._blocks import BlockTable
from lmtl.learners.kernel._deferred import DeferredTable
from lmtl.learners.kernel._lists import EntryListTable
from lmtl.learners.kernel._rows import MatrixRows
from lmtl.learners.kernel._tables import VectorTable
from lmtl.scaling import Scale, Scaling

Kernel: TypeAlias = Literal["linear", "rbf"]
Switch: TypeAlias = Literal["auto"] | bool
#: A round uses its own task's sum alone, reads every task's, or adds to every task's.
Sharing: TypeAlias = Literal["nothing", "scores", "updates"]

#: Data with a smaller share of non-zeros is taken for text, however it is stored.
DENSE_SHARE = 0.05


@dataclass(frozen=True)
class FeatureSettings:
    """A learner's parameters of the same names."""

    kernel: Kernel
    gamma: float | None
    normalize: Switch
    fit_intercept: Switch
    scale: Scale


@dataclass(frozen=True)
class FeatureMap:
    """Scale the columns, append a 1, bring the row to unit length: each only if it is set."""

    n_features: int
    scaling: Scaling | None
    intercept: bool
    normalize: bool
    #: The RBF width, or 0 for the linear kernel.
    gamma: float
    is_thin: bool

    @classmethod
    def learn(cls, X: Matrix, settings: FeatureSettings) -> Self:
        n_rows, n_features = X.shape
        is_thin = _is_thin(X)
        is_linear = settings.kernel == "linear"
        intercept = _resolve(settings.fit_intercept, auto=is_linear and not is_thin)
        normalize = _resolve(settings.normalize, auto=is_linear)
        scaling = None
        if settings.scale and not is_thin:
            # Distances do not depend on the origin, so the RBF kernel may always centre.
            centre = intercept or not (is_linear or normalize)
            scaling = Scaling.learn(X, settings.scale, centre=centre)
            scaling = None if scaling.is_identity else scaling
        gamma = 0.0 if is_linear else settings.gamma
        if gamma is None:
            spread = _total_variance(scaling.apply(X) if scaling else X, intercept, normalize)
            gamma = 1 / spread if n_rows > 1 and spread > 1e-300 else 1.0
        return cls(n_features, scaling, intercept, normalize, float(gamma), is_thin)

    def scaled(self, X: Matrix) -> Matrix:
        return X if self.scaling is None else self.scaling.apply(X)

    def rows(self, scaled: Matrix) -> MatrixRows:
        return MatrixRows(scaled, self.intercept, self.normalize, self.gamma > 0)

    def table(self, use: Literal["entries"] | Sharing) -> VectorTable:
        """An empty table for single examples, or for task sums that are shared in this way."""
        n_features = self.n_features + self.intercept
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
    most = DENSE_SHARE * X.shape[0] * X.shape[1]
    if sparse.issparse(X):
        return bool(X.nnz < most or np.count_nonzero(X.data) < most)
    return bool(np.count_nonzero(X) < most)


def _total_variance(X: Matrix, intercept: bool, normalize: bool) -> float:
    """The sum of the column variances of the rows that the kernel sees."""
    total = 0.0
    if normalize:
        lengths = np.sqrt(squared_lengths(X) + intercept)
        factors = 1 / np.where(lengths > 0, lengths, 1)
        X, total = sparse.diags_array(factors) @ X, float(intercept * factors.var())
    if not sparse.issparse(X):
        return total + float((X - X[0]).var(axis=0).sum())  # exactly 0 for equal rows
    mean = X.sum(axis=0) / X.shape[0]
    spread = float(X.data @ X.data / X.shape[0] - mean @ mean)
    # Below this, the difference is rounding error, and so are the kernel's distances.
    return total + (spread if spread > 1e-13 * (mean @ mean) else 0.0)
