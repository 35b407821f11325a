"""Boosted trees whose settings follow from the number of rows, and whose count is validated."""

from dataclasses import dataclass
from typing import Any, Self, cast

import numpy as np
from scipy import sparse
lazy import lightgbm

from lmtl.arrays import FloatArray, IndexArray, Matrix, as_dense
from lmtl.learners.auto.examples import folds_needed
from lmtl.learners.boosting import REPEATABLE, sums_of_trees

_MOST_TREES = 1000
_LEAST_GAIN = 1e-4
#: No further fold is scored once this many rows have been.
_ENOUGH_HELD_OUT = 1000


@dataclass(frozen=True)
class Trees:
    """The score of a row is `base` plus the sum of the trees."""

    base: float
    #: LightGBM's text of the model, which reads only `columns`.
    text: str
    columns: IndexArray
    #: Each of those is divided by this, since LightGBM takes values under 1e-35 for zero.
    units: FloatArray

    @classmethod
    def grow(
        cls,
        X: Matrix,
        y: FloatArray,
        weights: FloatArray,
        fold_of: IndexArray,
        *,
        base: float,
        objective: str,
        seed: int,
        category: int | None,
    ) -> Self:
        """Labels are −1 and +1, counts, or near unit size. The column `category` holds codes."""
        settings = _settings(len(y), objective, seed)
        columns = _splittable(X, settings["min_data_in_leaf"])
        # LightGBM refuses counts that are all zero, as those outside a fold may be.
        has_counts = objective != "poisson" or len(np.unique(fold_of[y > 0])) > 1
        if not (len(columns) and fold_of.any() and np.ptp(y) and has_counts):
            return cls(base, "", columns[:0], np.zeros(0))
        units = np.minimum(as_dense(abs(X[:, columns]).max(axis=0)), 1)
        rows = lightgbm.Dataset(
            _only(X, columns, units),
            y > 0 if objective == "binary" else y,
            weight=weights,
            init_score=np.full(len(y), base),
            categorical_feature=np.flatnonzero(columns == category).tolist(),
            params=settings,
        )
        n_trees = _best_count(settings, rows, fold_of)
        booster = lightgbm.train(settings, rows, n_trees, keep_training_booster=True)
        return cls(base, booster.model_to_string(), columns, units)

    def scores(self, X: Matrix) -> FloatArray:
        if not self.text:
            return np.full(X.shape[0], self.base)
        return self.base + sums_of_trees(self.text, _only(X, self.columns, self.units))


def _settings(n_rows: int, objective: str, seed: int) -> dict[str, Any]:
    root = np.sqrt(n_rows)
    return REPEATABLE | {
        "objective": objective,
        "learning_rate": float(np.clip(1 / root, 0.1, 0.25)),
        "num_leaves": int(np.clip(root / 6, 4, 63)),
        "min_data_in_leaf": int(np.clip(root / 3, 2, 20)),
        "lambda_l2": 2.0,
        "min_data_in_bin": 1,
        "seed": seed,
    }


def _best_count(settings: dict[str, Any], rows: lightgbm.Dataset, fold_of: IndexArray) -> int:
    """The number of trees with the least held-out loss."""
    n_folds = folds_needed(fold_of, _ENOUGH_HELD_OUT)
    folds = [(np.flatnonzero(fold_of != k), np.flatnonzero(fold_of == k)) for k in range(n_folds)]
    patience = int(np.clip(np.sqrt(len(fold_of)), 5, 25))
    stop = lightgbm.early_stopping(patience, verbose=False, min_delta=_LEAST_GAIN)
    losses, *_ = lightgbm.cv(settings, rows, _MOST_TREES, folds, callbacks=[stop]).values()
    return len(cast(list[float], losses))


def _splittable(X: Matrix, leaf_size: int) -> IndexArray:
    """The columns that vary, and have enough non-zeros to fill a leaf."""
    if sparse.issparse(X):
        counts = np.bincount(X.indices[X.data != 0], minlength=X.shape[1])
        filled = np.flatnonzero(counts >= leaf_size)
        X = X[:, filled]
        return filled[np.flatnonzero(X.max(axis=0).toarray() > X.min(axis=0).toarray())]
    return np.flatnonzero((np.count_nonzero(X, axis=0) >= leaf_size) & (np.ptp(X, axis=0) > 0))


def _only(X: Matrix, columns: IndexArray, units: FloatArray) -> Matrix:
    if not sparse.issparse(X):
        return X.take(columns, axis=1) / units
    X = sparse.csr_matrix(X[:, columns])
    X.data = X.data / units[X.indices]
    return X
