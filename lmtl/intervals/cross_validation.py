"""Intervals for a learner that holds no rows out itself: copies of it learn from most of them."""

from collections.abc import Iterator
from contextlib import suppress
from copy import copy, deepcopy
from dataclasses import replace
from typing import Any, cast

import numpy as np
from sklearn.base import clone

from lmtl.arrays import BoolArray, IndexArray
from lmtl.errors import InputError
from lmtl.intervals.held_out import HeldOut
from lmtl.intervals.intervals import Intervals
from lmtl.learners.base import Learner
from lmtl.samples import Samples
from lmtl.targets.units import TargetUnits

_N_FOLDS = 5
#: No further fold is fitted after this many held-out rows, which settle a coverage to 0.6%.
_ENOUGH_ROWS = 3000
_FEWEST_ERRORS, _MOST_ERRORS = 5, 50_000
_UNSEEN_ID = "\0unseen"


def calibrate_intervals(
    model: Learner,
    X: Any,
    y: Any,
    tasks: Any = None,
    *,
    groups: Any = None,
    sample_weight: Any = None,
    chronological: bool = False,
    before: Learner | None = None,
) -> None:
    """Ready a regression model for `predict_interval`, given the arguments of its `fit`.

    It takes up to five more fits, and one from 15,000 rows on. `chronological` rows are predicted
    from earlier ones only. After `partial_fit`, give that call's arguments, and as `before` a
    `copy.deepcopy` of the model from before it.
    """
    model._check_fitted()
    if model.classes_ is not None:
        raise InputError("intervals are for regression, and this model has classes")
    reader = copy(model)
    reader.task_index_ = deepcopy(model.task_index_)
    samples = reader._samples(model._same_features(X), y, tasks, groups, sample_weight)
    if new := reader.tasks_[len(model.tasks_) :]:
        raise InputError(f"the model never learned the task {new[0]!r}; pass the rows of its fit")
    earlier = None if before is None else before.intervals_
    known = np.ones(0 if before is None else len(before.tasks_), np.intp)
    if earlier is not None:
        known[: len(earlier.task_sizes)] = earlier.task_sizes
    known = np.pad(known, (0, samples.n_tasks - len(known)))
    parts = [HeldOut(*np.empty((2, 0)), *np.empty((2, 0), np.intp))]
    for is_learned, is_held in _folds(samples, chronological):
        with suppress(InputError):  # a learner may refuse fewer rows or tasks than it had
            rest = samples.take(is_learned[samples.rows])
            sizes = known + np.bincount(rest.tasks, minlength=len(known))
            parts.append(
                _held_out(_taught(model, before, rest), samples, is_held, sizes, model.tasks_)
            )
    held = HeldOut.joined(parts[1:] or parts)
    sizes = known + np.bincount(samples.tasks, minlength=samples.n_tasks)
    units = vars(model).get("target_units_") or (
        earlier.units if earlier else TargetUnits.learn(samples, "auto", centre=True)[0]
    )
    if earlier is not None:
        model.intervals_ = earlier.updated(held, sizes, units)
    elif len(held) >= _FEWEST_ERRORS:
        model.intervals_ = Intervals.calibrate(held, sizes, units, counts=model.problem_ == "count")


def _folds(samples: Samples, chronological: bool) -> Iterator[tuple[BoolArray, BoolArray]]:
    """The rows of X that each fold learns from, and those that it holds out."""
    n_rows, rng = samples.X.shape[0], np.random.default_rng(0)
    if chronological:
        # The latest fifth first. The first two have too little past to stand for the whole model.
        folds, n_folds = np.arange(n_rows)[::-1] * _N_FOLDS // n_rows, _N_FOLDS - 2
    else:
        groups = np.arange(n_rows) if samples.groups is None else samples.groups
        task_of_group = np.zeros(groups.max() + 1, np.intp)
        task_of_group[groups[samples.rows]] = 0 if samples.shared else samples.tasks
        # Dealing the groups out task by task leaves each task as many of its rows as can be.
        order = np.lexsort([rng.random(len(task_of_group)), task_of_group])
        folds, n_folds = (np.argsort(order) % _N_FOLDS)[groups], _N_FOLDS
    for fold in range(n_folds):
        if np.sum(folds < fold) < _ENOUGH_ROWS and fold in folds:
            yield folds > fold if chronological else folds != fold, folds == fold


def _taught(model: Learner, before: Learner | None, rest: Samples) -> Learner:
    """What the model would have been, had it been given only these samples."""
    ids = np.array(model.tasks_, dtype=object)
    labels = (rest.label_matrix(np.nan), ids) if rest.shared else (rest.y, ids[rest.tasks])
    options: dict[str, Any] = {} if rest.groups is None else {"groups": rest.groups}
    if rest.weights is not None:
        weights = replace(rest, y=rest.weights)
        options["sample_weight"] = weights.label_matrix() if rest.shared else rest.weights
    learner: Any = clone(model) if before is None else deepcopy(before)
    if before is None:
        if "problem" in learner.get_params():  # fewer rows may show only two values
            learner.set_params(problem=model.problem_)
        learner.fit(rest.X, *labels, **options)
    elif len(rest.y):
        learner.partial_fit(rest.X, *labels, **options)
    return cast(Learner, learner)


def _held_out(
    learner: Learner, samples: Samples, is_held: BoolArray, sizes: IndexArray, ids: list[Any]
) -> HeldOut:
    can_score = (sizes[samples.tasks] > 0) | learner.scores_unseen_tasks
    at = np.flatnonzero(is_held[samples.rows] & can_score)
    at = np.random.default_rng(0).permutation(at)[:_MOST_ERRORS]
    X, tasks = samples.X[samples.rows[at]], samples.tasks[at]
    has_unseen = learner.scores_unseen_tasks and not samples.shared
    return HeldOut(
        samples.y[at],
        learner.predict(X, np.array(ids, dtype=object)[tasks]),
        tasks,
        sizes[tasks],
        learner.predict(X, _UNSEEN_ID) if has_unseen else None,
        None if samples.weights is None else samples.weights[at],
    )
