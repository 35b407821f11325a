"""Linear models that select a few of many columns, for each task alone or for all as one."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lmtl.arrays import BoolArray, FloatArray, IndexArray, Matrix, as_dense
from lmtl.learners.auto.calibration import Calibration, calibrate
from lmtl.learners.auto.encoders import Encoder
from lmtl.learners.auto.training_set import Candidate, TrainingSet
from lmtl.learners.likelihoods import Likelihood, Poisson
from lmtl.learners.linear import linear_scores
from lmtl.learners.restored import require_arrays, require_within
lazy from lmtl.learners.ep.stlf import EPSTLF
lazy from lmtl.learners.reference.lasso import AdaptiveLasso

_FEWEST_COLUMNS, _EXPECTED_COLUMNS = 12, 3
#: With more examples a column than these, a model loses little by keeping the idle ones.
_MOST_EXAMPLES_A_COLUMN = 20
_FEWEST_EXAMPLES_A_TASK = 15
#: The first fold's deviance must be under this many times the best other member's.
_HOPELESS = 1.1


@dataclass(frozen=True)
class Selection:
    is_pooled: bool
    encoder: Encoder
    #: For each task and then an unseen one, or if pooled, one row for all.
    coef: FloatArray
    intercept: FloatArray
    calibration: Calibration

    def scores(self, X: Matrix, tasks: IndexArray, likelihood: Likelihood) -> FloatArray:
        return self.calibration.apply(self.latent(self.encoder.encode(X), tasks))

    def latent(self, values: FloatArray, tasks: IndexArray) -> FloatArray:
        return linear_scores(values, tasks % len(self.coef), self.coef, self.intercept)

    def updated(self, data: TrainingSet) -> Self:
        return self.fitted(data, np.ones(len(data.examples), bool))

    def fitted(self, data: TrainingSet, is_seen: BoolArray) -> Self:
        examples = data.examples.take(is_seen)
        values, y = self.encoder.encode(data.X)[examples.rows], examples.y
        tasks = np.zeros_like(examples.tasks) if self.is_pooled else examples.tasks
        if data.likelihood.is_gaussian:
            model = AdaptiveLasso().fit(values, y, tasks)
        else:
            model = EPSTLF(inclusion_prior=_EXPECTED_COLUMNS / values.shape[1], slab_variance=2.0)
            model.fit(values, y, tasks, classes=(-1, 1))
        found = np.column_stack([as_dense(model.coef_), model.intercept_])
        table = np.tile(found.mean(axis=0), (1 if self.is_pooled else examples.n_tasks + 1, 1))
        table[model.tasks_] = found
        return replace(self, coef=table[:, :-1].copy(), intercept=table[:, -1].copy())

    def check(self, n_tasks: int, n_features: int) -> None:
        columns, n = self.encoder.columns, 1 if self.is_pooled else n_tasks + 1
        require_within(columns, 0, n_features, "columns")
        require_arrays(self, coef=(n, len(columns)), intercept=(n,))


def try_selection(data: TrainingSet, rivals: list[Candidate], *, pooled: bool) -> Candidate | None:
    encoder, examples, folds = data.encoders.get("standardised"), data.examples, data.folds()
    if encoder is None or not folds or isinstance(data.likelihood, Poisson):
        return None
    n_columns, size = len(encoder.columns), len(examples) / (1 if pooled else examples.n_tasks)
    is_worth_trying = _FEWEST_EXAMPLES_A_TASK <= size <= _MOST_EXAMPLES_A_COLUMN * n_columns
    if n_columns < _FEWEST_COLUMNS or not is_worth_trying or (examples.n_tasks == 1 and not pooled):
        return None
    blank = Selection(pooled, encoder, np.zeros(0), np.zeros(0), Calibration(1.0, 0.0))
    values, latent = encoder.encode(data.X), np.zeros(len(examples))
    best = min(data.deviance(rival.held_out, folds[0]) for rival in rivals)
    for held in folds:
        fitted = blank.fitted(data, ~held)
        latent[held] = fitted.latent(values[examples.rows[held]], examples.tasks[held])
        scored = held if held is folds[0] else data.is_scored
        if held is folds[0] or held is folds[-1]:
            labels = examples.y[scored], examples.weights[scored]
            calibration = calibrate(latent[scored], *labels, 0.0, data.likelihood)
            if data.deviance(calibration.apply(latent), folds[0]) > _HOPELESS * best:
                return None
    calibrated = replace(blank, calibration=calibration)
    return Candidate(calibration.apply(latent), lambda: calibrated.updated(data))
