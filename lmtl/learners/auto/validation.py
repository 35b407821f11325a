"""Scores classifiers on held-out training examples, to calibrate them and to choose among them."""

from dataclasses import dataclass, replace

import numpy as np

from lmtl.learners.auto.calibration import Calibration, calibrate
from lmtl.learners.auto.posterior import classify
from lmtl.learners.auto.routes import Route
from lmtl.learners.auto.training import Training
from lmtl.learners.auto.tuning import Hyperparameters

_FOLDS = 5
#: No further fold is scored once this many examples have been.
_ENOUGH_HELD_OUT = 1000
#: Labels count as clean if the model leaves under this share of the base rate's log loss.
_CLEAN_LOSS = 0.7
_SHARP_GAMMAS = 1.0, 2.0, 4.0, 8.0
_SHARP_VARIANCE = 30.0
#: Landmarks that miss this much of a view's variance cannot carry a narrower one.
_MOST_MISSED = 0.05
#: How many standard errors a sharper model must win by.
_MARGIN = 2.0


@dataclass(frozen=True)
class Validated:
    hyperparameters: Hyperparameters
    route: Route
    calibration: Calibration

    def beats(self, other: Validated) -> bool:
        gains = other.calibration.losses - self.calibration.losses
        return bool(gains.sum() > _MARGIN * np.sqrt(np.sum((gains - gains.mean()) ** 2)))


def choose_classifier(training: Training, tuned: Hyperparameters, offset: float) -> Validated:
    """The tuned model, unless one with a single, narrower RBF view predicts better.

    Blocks hold too few rows of a task to show a finely curved boundary, so their evidence leans
    to smooth kernels. That costs accuracy only where labels are clean.
    """
    examples = training.examples
    fold_of = examples.deal(_FOLDS, training.rng)
    n_folds = 1 + np.searchsorted(np.cumsum(np.bincount(fold_of))[:-1], _ENOUGH_HELD_OUT)
    # With a single group there is nothing to hold out.
    folds = [fold_of == fold for fold in range(n_folds)] if fold_of.any() else []
    relations = [training.relate(~held) for held in folds]
    is_scored = fold_of < len(folds)

    def validate(chosen: Hyperparameters) -> Validated:
        route, latent, y = training.route(chosen), np.zeros(len(examples)), examples.y
        for held, related in zip(folds, relations, strict=True):
            scores, _ = classify(route, training.prior(chosen, related), y, offset, ~held)
            latent[held] = scores[held]
        return Validated(chosen, route, calibrate(latent[is_scored], y[is_scored], offset))

    best = validate(tuned)
    rbf_views = [view for view in tuned.views if view.gamma is not None]
    if not rbf_views or not best.calibration.loss_share < _CLEAN_LOSS:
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
