"""One booster for each of some folds, grown together for as long as their held-out loss falls."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.special import log_expit, log_ndtr, ndtri_exp
lazy import lightgbm

from lmtl.arrays import BoolArray, FloatArray, IndexArray, Matrix
from lmtl.learners.auto.matrices import row_blocks
from lmtl.learners.auto.training_set import Candidate, TrainingSet
from lmtl.learners.auto.trees.inputs import Inputs
from lmtl.learners.boosting import OBJECTIVES, REPEATABLE, sums_of_trees
from lmtl.learners.likelihoods import Likelihood, Probit

_FEWEST_EXAMPLES = 100
#: No further booster is grown once this many examples are held out.
_ENOUGH_HELD_OUT = 16_000
_MOST_TREES, _STRIDE, _PATIENCE, _LEAST_GAIN = 600, 4, 12, 2e-4
#: Trees are given up if the first fold's deviance is this many times the best other member's.
_HOPELESS = 1.6
_COMMON = {"lambda_l2": 5, "max_bin": 127, "min_data_in_bin": 1, "min_data_per_group": 30}
_SHARP = {
    "learning_rate": 0.1,
    "num_leaves": 24,
    "min_data_in_leaf": 5,
    "feature_fraction": 0.8,
    "lambda_l2": 2,
}
_SMOOTH = {
    "learning_rate": 0.12,
    "num_leaves": 12,
    "min_data_in_leaf": 10,
    "feature_fraction": 0.5,
    "extra_trees": True,
}
_ON_RESIDUALS = {
    "learning_rate": 0.07,
    "num_leaves": 31,
    "min_data_in_leaf": 10,
    "feature_fraction": 0.7,
}
_MOST_COLUMNS_A_TREE = 40


@dataclass(frozen=True)
class Boosters:
    inputs: Inputs
    #: The inputs that they read.
    columns: IndexArray
    #: LightGBM's text of each.
    texts: list[str]

    def added_to(
        self, base: FloatArray, X: Matrix, tasks: IndexArray, likelihood: Likelihood
    ) -> FloatArray:
        sums = np.empty(len(tasks))
        for rows in row_blocks(len(tasks), len(self.columns)):
            inputs = self.inputs.of(X[rows], tasks[rows])[:, self.columns]
            sums[rows] = np.mean([sums_of_trees(text, inputs) for text in self.texts], axis=0)
        return _added(base, sums, likelihood)

    def check(self, n_tasks: int, n_features: int) -> None:
        self.inputs.check(n_features)


@dataclass(frozen=True)
class Trees:
    offset: float
    boosters: Boosters

    def scores(self, X: Matrix, tasks: IndexArray, likelihood: Likelihood) -> FloatArray:
        return self.boosters.added_to(np.full(len(tasks), self.offset), X, tasks, likelihood)

    def updated(self, data: TrainingSet) -> Self:
        inputs = Inputs.learn(self.boosters.inputs.table, data)
        return replace(self, boosters=replace(self.boosters, inputs=inputs))

    def check(self, n_tasks: int, n_features: int) -> None:
        self.boosters.check(n_tasks, n_features)


def try_trees(data: TrainingSet, rivals: list[Candidate], *, sharp: bool) -> Candidate | None:
    """Smooth trees split at random values. Sharp ones find the best, and take no codes."""
    if not _can_grow(data):
        return None
    inputs, examples = Inputs.learn(data.table, data), data.examples
    values = inputs.of(data.X[examples.rows], examples.tasks)
    columns, base = (
        np.arange(sharp * inputs.n_codes, values.shape[1]),
        np.full(len(values), data.offset),
    )

    def inputs_for(held: BoolArray) -> FloatArray:
        return inputs.cross_fitted(values, data, held)[:, columns]

    n_codes, settings = (0, _SHARP) if sharp else (inputs.n_codes, _SMOOTH)
    growth = _Growth(data, inputs_for, n_codes, base, settings)
    growth.grow(1)
    best = min(data.deviance(rival.held_out, growth.folds[0]) for rival in rivals)
    if data.deviance(growth.held_out(base), growth.folds[0]) > _HOPELESS * best:
        return None
    growth.grow(len(growth.folds))
    if not growth.n_trees:
        return None
    member = Trees(data.offset, Boosters(inputs, columns, growth.texts()))
    return Candidate(growth.held_out(base), lambda: member)


def grow_corrections(
    data: TrainingSet, left_out: FloatArray, held_out: FloatArray
) -> tuple[Boosters | None, FloatArray]:
    """Trees on top of scores that have not seen their own labels, and `held_out` with them.

    Those scores hold each level's effect already, so the trees get no mean labels.
    """
    if not _can_grow(data) or data.table.width == len(data.table.categories):
        return None, held_out
    inputs, examples = Inputs.learn(data.table, data), data.examples
    values = inputs.of(data.X[examples.rows], examples.tasks)
    columns = np.arange(2 * inputs.n_codes, values.shape[1])
    growth = _Growth(data, lambda held: values[:, columns], 0, left_out, _ON_RESIDUALS)
    growth.grow(len(growth.folds))
    if not growth.n_trees:
        return None, held_out
    return Boosters(inputs, columns, growth.texts()), growth.held_out(held_out)


def _can_grow(data: TrainingSet) -> bool:
    y = data.examples.y
    has_variety = all(np.ptp(y[~held]) for held in data.folds(_ENOUGH_HELD_OUT))
    return bool(len(y) >= _FEWEST_EXAMPLES and data.table.width and data.folds() and has_variety)


class _Growth:
    """`inputs_for` gives all examples' inputs for a held-out fold, of which the first `n_codes`
    are categorical. Trees are added to the scores `base`."""

    def __init__(
        self,
        data: TrainingSet,
        inputs_for: Callable[[BoolArray], FloatArray],
        n_codes: int,
        base: FloatArray,
        settings: dict[str, Any],
    ) -> None:
        self._data, self._inputs_for, self._n_codes, self._base = data, inputs_for, n_codes, base
        objective = OBJECTIVES[type(data.likelihood)]
        self._settings = REPEATABLE | _COMMON | settings | {"objective": objective}
        self.folds: list[BoolArray] = data.folds(_ENOUGH_HELD_OUT)
        self._boosters: list[lightgbm.Booster] = []
        #: For each booster, its held-out inputs, and their loss after every stride.
        self._held: list[FloatArray] = []
        self._losses: list[list[float]] = []
        self.n_trees = 0

    def grow(self, n_boosters: int) -> None:
        for held in self.folds[len(self._boosters) : n_boosters]:
            self._add_booster(held)
        # LightGBM's Poisson loss has no natural zero, so gains are set against the deviance.
        used = np.any(self.folds[:n_boosters], axis=0)
        scale = self._data.deviance(self._base, used) / self._data.examples.weights[used].sum()
        least, start, self.n_trees = np.inf, None, 0
        for stride in range(_MOST_TREES // _STRIDE + 1):
            loss = np.mean([self._loss(place, stride) for place in range(n_boosters)])
            start = loss if start is None else start
            if loss < least - _LEAST_GAIN * max(scale - (start - loss), 0):
                least, self.n_trees = loss, stride * _STRIDE
            elif stride * _STRIDE >= self.n_trees + _PATIENCE:
                break

    def held_out(self, base: FloatArray) -> FloatArray:
        sums = np.zeros(len(base))
        for booster, rows, held in zip(self._boosters, self._held, self.folds, strict=False):
            if self.n_trees and self._data.is_scored[held].any():
                sums[held] = booster.predict(rows, 0, self.n_trees, raw_score=True, num_threads=1)
        return _added(base, sums, self._data.likelihood)

    def texts(self) -> list[str]:
        return [booster.model_to_string(self.n_trees) for booster in self._boosters]

    def _loss(self, place: int, stride: int) -> float:
        """The mean deviance, but for a constant."""
        booster, losses = self._boosters[place], self._losses[place]
        if stride == len(losses):
            for _ in range(_STRIDE if stride else 0):
                booster.update()
            factor = 1 if self._data.likelihood.is_gaussian else 2
            losses.append(factor * booster.eval_valid()[0][2])
        return losses[stride]

    def _add_booster(self, held: BoolArray) -> None:
        inputs, examples = self._inputs_for(held), self._data.examples
        is_binary = isinstance(self._data.likelihood, Probit)
        share = min(self._settings["feature_fraction"], _MOST_COLUMNS_A_TREE / inputs.shape[1])
        seed = int(self._data.rng.integers(2**31))
        settings = self._settings | {"feature_fraction": share, "seed": seed}
        rows = lightgbm.Dataset(
            inputs,
            examples.y > 0 if is_binary else examples.y,
            weight=examples.weights,
            init_score=_log_odds(self._base) if is_binary else self._base,
            categorical_feature=list(range(self._n_codes)),
            params=settings,
        )
        seen, unseen = (rows.subset(np.flatnonzero(each).tolist()) for each in (~held, held))
        self._boosters.append(lightgbm.Booster(settings, seen).add_valid(unseen, "held out"))
        self._held.append(inputs[held])
        self._losses.append([])


def _added(base: FloatArray, sums: FloatArray, likelihood: Likelihood) -> FloatArray:
    """Trees add to a classifier's log-odds, and its scores are probits."""
    if not isinstance(likelihood, Probit):
        return base + sums
    log_odds = _log_odds(base) + sums
    return np.asarray(-np.sign(log_odds) * ndtri_exp(log_expit(-np.abs(log_odds))))


def _log_odds(probits: FloatArray) -> FloatArray:
    return np.asarray(log_ndtr(probits) - log_ndtr(-probits))
