"""Scores processes on held-out training examples, to calibrate them and to choose among them."""

from dataclasses import dataclass, replace

import numpy as np

from lmtl.arrays import FloatArray
from lmtl.learners.auto.calibration import Calibration
from lmtl.learners.auto.process.routes import Route
from lmtl.learners.auto.process.training import Training
from lmtl.learners.auto.process.tuning import Hyperparameters

#: Labels count as clean if the model leaves under this share of the base rate's log loss.
_CLEAN_LOSS = 0.7
_SHARP_GAMMAS = 1.0, 2.0, 4.0, 8.0
_SHARP_VARIANCE = 30.0
#: Landmarks that miss this much of a view's variance cannot carry a narrower one.
_MOST_MISSED = 0.05
#: How many standard errors a sharper model must win by.
_MARGIN = 2.0
#: With more examples of a table than these, trees find a fine boundary at far less cost.
_MOST_ON_A_TABLE = 1500


@dataclass(frozen=True)
class Validated:
    hyperparameters: Hyperparameters
    route: Route
    calibration: Calibration
    held_out: FloatArray
    #: Of each example that is scored.
    deviances: FloatArray

    def beats(self, other: Validated) -> bool:
        gains = other.deviances - self.deviances
        return bool(gains.sum() > _MARGIN * np.sqrt(np.sum((gains - gains.mean()) ** 2)))


def choose(training: Training, tuned: Hyperparameters) -> Validated:
    """The tuned model, unless it classifies and one with a narrower RBF view predicts better.

    Blocks hold too few rows of a task to show a finely curved boundary, so their evidence leans
    to smooth kernels. That costs accuracy only where labels are clean.
    """
    data, folds = training.data, training.data.folds()
    scored = data.examples.take(data.is_scored)
    relations = [training.relate(~held, tuned) for held in folds]

    def validate(chosen: Hyperparameters) -> Validated:
        route, latent = training.route(chosen), np.zeros(len(data.examples))
        for held, related in zip(folds, relations, strict=True):
            scores, _ = training.solve(
                route, training.prior(chosen, related), chosen, held, roughly=True
            )
            latent[held] = scores[held]
        calibration = training.calibration(latent)
        held_out = calibration.apply(latent)
        deviances = scored.weights * data.likelihood.deviances(scored.y, held_out[data.is_scored])
        return Validated(chosen, route, calibration, held_out, deviances)

    best = validate(tuned)
    rbf_views = [view for view in tuned.views if view.gamma is not None]
    at_base_rate = data.deviance(np.full(len(data.examples), data.offset), data.is_scored)
    is_clean = best.deviances.sum() < _CLEAN_LOSS * at_base_rate
    is_for_trees = training.is_table and len(data.examples) > _MOST_ON_A_TABLE
    if training.offset is None or not rbf_views or not is_clean or is_for_trees:
        return best
    view = max(rbf_views, key=lambda each: each.weight)
    # Relations seen along smooth directions need not hold for fine detail: trust R by half.
    weights = tuned.task_weights + tuned.task_weights[3] * np.array([0.5, 0, 0, -0.5])
    weights *= max(_SHARP_VARIANCE / weights.sum(), 1)
    for gamma in (each for each in _SHARP_GAMMAS if each > (view.gamma or 0) or each == 1):
        views = [replace(view, weight=1.0, gamma=gamma)]
        sharper = validate(replace(tuned, task_weights=weights, views=views, is_view_used=[True]))
        if not sharper.beats(best):
            break
        best = sharper
        if best.route.missed_variance > _MOST_MISSED:
            break
    return best
