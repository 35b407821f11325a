"""The ways to put a learner through one split."""

import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from lmtl.arrays import FloatArray, Matrix
from lmtl.experiments.evaluate.measures import Measure, Scoring
from lmtl.experiments.evaluate.metrics import GroupScores
from lmtl.experiments.evaluate.outcomes import Curve
from lmtl.experiments.evaluate.splits import Split
from lmtl.experiments.evaluate.transfer import transfers
from lmtl.learners.base import Learner
from lmtl.learners.reference.trivial import Trivial
from lmtl.task_data import TaskData

CURVE_POINTS = 50
_USUAL = Scoring()
_NO_MODEL = "it has no model for a task that it never saw, and predicts the overall mean there"


@dataclass
class Fit:
    """A model's outputs for the split's `test_X`, and what was measured on the way."""

    outputs: FloatArray
    scores: dict[str, float]
    curves: list[Curve] = field(default_factory=list)
    #: For each metric, each task's score (columns) after each task was learned (rows).
    matrices: dict[str, FloatArray] = field(default_factory=dict)


def holdout(model: Learner, split: Split, scoring: Scoring = _USUAL) -> Fit:
    """One fit on the training rows, one scoring of the test rows."""
    train, _ = split.train, split.test_X  # prepared before the clock starts
    # A subclass with a `fit` of its own may not take groups.
    takes_groups = train.groups is not None and has_fit_parameter(model, "groups")
    grouped: dict[str, Any] = {"groups": train.groups} if takes_groups else {}
    start = time.process_time()
    model.fit(train.X, train.y, train.tasks, **train.fit_options, **grouped)
    fitted = time.process_time()
    outputs = outputs_of(model, split)
    times = {"fit_seconds": fitted - start, "seconds": time.process_time() - start}
    return Fit(outputs, times)


def sample_stream(model: Learner, split: Split, scoring: Scoring = _USUAL) -> Fit:
    """One pass over the shuffled examples, each predicted before it is learned."""
    fit = holdout(model, split)
    if (predictions := getattr(model, "round_predictions_", None)) is not None:
        y = split.train.y
        mistakes = np.cumsum(predictions != y[~np.isnan(y)])
        rounds = np.unique(np.ceil(np.linspace(0, len(mistakes), CURVE_POINTS + 1)[1:])).astype(int)
        rates = (mistakes[rounds - 1] / rounds).tolist()
        fit.curves.append(Curve("mistake_rate", "round", rounds.tolist(), rates))
        fit.scores["mistake_rate"] = rates[-1]
    return fit


def task_sequence(model: Learner, split: Split, scoring: Scoring = _USUAL) -> Fit:
    """Tasks arrive one by one, and all those seen so far are scored after each.

    A batch learner is refitted on all tasks so far. Transfer is the gain in a task's score:
    forward, from learning it alone to learning it in turn; backward, from then to the end.
    """
    train, blank, n = split.train, clone(model), split.n_trained
    answers, problem = split.answers.first(split.n_tasks), train.problem
    usual = ["relative_rmse"] if answers.is_regression else ["error", "auc"]
    measures = [*map(Measure.built_in, usual), *scoring.measures]
    lead = scoring.lead or measures[0]
    measures = list(
        {each.name: each for each in measures if each.can_score(model, problem)}.values()
    )
    kinds = {each.needs_probabilities for each in measures}
    outputs, outputs_alone = (
        {kind: np.zeros(answers.output_shape) for kind in kinds} for _ in range(2)
    )
    matrices = {each.name: np.full((n, n), np.nan) for each in measures}
    curves = {each.name: Curve(each.name, "task_position", [], []) for each in measures}
    seconds, converged = 0.0, True
    for place in range(n):
        newcomer, options = _examples(train, place, place + 1)
        start = time.process_time()
        if hasattr(model, "partial_fit"):
            model.partial_fit(*newcomer, **options)
        else:
            so_far, their_options = _examples(train, 0, place + 1)
            model.fit(*so_far, **their_options)
        seconds += time.process_time() - start
        converged &= model.converged_
        alone = clone(blank).fit(*newcomer, **options)
        n_scored = n if scoring.keeps_matrix and model.scores_unseen_tasks else place + 1
        for kind in kinds:
            _write_outputs(model, split, 0, place + 1, outputs[kind], kind)
            _write_unseen(model, split, place + 1, n_scored, outputs[kind], kind)
            _write_outputs(alone, split, place, place + 1, outputs_alone[kind], kind)
        scored, seen = answers.first(n_scored), answers.first(place + 1)
        picked = {kind: scored.pick(outputs[kind]) for kind in kinds}
        for each in measures:
            values = each.values(model, answers, picked[each.needs_probabilities])
            matrices[each.name][place] = by_task = each.by_group(scored, values)[:n]
            curves[each.name].x.append(place + 1)
            curves[each.name].values.append(
                each.overall(seen, values[: len(seen.y)], by_task[: place + 1])
            )
    model.converged_ = converged
    scores = {"fit_seconds": seconds}
    if lead.can_score(model, problem):
        values = lead.values(model, answers, answers.pick(outputs_alone[lead.needs_probabilities]))
        when_alone, sign = lead.by_group(answers, values)[:n], lead.metric.sign
        scores |= transfers(sign * matrices[lead.name], sign * when_alone)
    final = outputs[False] if n == split.n_tasks else outputs_of(model, split)
    return Fit(final, scores, list(curves.values()), matrices)


PROTOCOLS: dict[str, Callable[[Learner, Split, Scoring], Fit]] = {
    "holdout": holdout,
    "sample-stream": sample_stream,
    "task-sequence": task_sequence,
}


def score_tasks(model: Learner, split: Split, picked: FloatArray) -> GroupScores:
    if split.answers.is_regression:
        return split.answers.regression(picked)
    return split.answers.classification(picked, split.answers.decided(model, picked))


def outputs_of(model: Learner, split: Split, probabilities: bool = False) -> FloatArray:
    """For all test rows. With nothing to say of an unseen task, a learner guesses as `trivial`."""
    train, X, tasks = split.train, split.test_X, split.test_tasks
    if tasks is None or split.n_trained == split.n_tasks or model.scores_unseen_tasks:
        return _answer(model, X, tasks, probabilities)
    warnings.warn(_NO_MODEL, stacklevel=1)
    floor = Trivial(problem=train.problem).fit(train.X, train.y, train.tasks, **train.fit_options)
    outputs = _answer(floor, X, tasks, probabilities)
    _write_outputs(model, split, 0, split.n_trained, outputs, probabilities)
    return outputs


def _answer(model: Learner, X: Matrix, tasks: object, probabilities: bool) -> FloatArray:
    """Its scores, or its probabilities in the same shape."""
    if not probabilities:
        return model.decision_function(X, tasks)
    found = model.predict_proba(X, tasks)
    return found if tasks is None or model.problem_ == "multiclass" else found[:, 1]


def _examples(train: TaskData, first: int, stop: int) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """The arguments and keywords of `fit` for the tasks in places `first` to `stop`."""
    if train.tasks is None:
        return (train.X, train.y[:, first:stop], np.arange(first, stop)), train.fit_options
    part = train.take(np.flatnonzero((train.tasks >= first) & (train.tasks < stop)))
    return (part.X, part.y, part.tasks), part.fit_options


def _write_outputs(
    model: Learner, split: Split, first: int, stop: int, into: FloatArray, probabilities: bool
) -> None:
    """Write the model's outputs for the tasks in places `first` to `stop`, all that it knows."""
    if split.test_tasks is None:
        into[:, first:stop] = _answer(model, split.test_X, None, probabilities)
        return
    rows = slice(*np.searchsorted(split.test_tasks, [first, stop]))
    if rows.start < rows.stop:
        into[rows] = _answer(model, split.test_X[rows], split.test_tasks[rows], probabilities)


def _write_unseen(
    model: Learner, split: Split, first: int, stop: int, into: FloatArray, probabilities: bool
) -> None:
    """The same for tasks that are yet to come."""
    if split.test_tasks is not None:
        _write_outputs(model, split, first, stop, into, probabilities)
    elif first < stop:
        into[:, first:stop] = _answer(model, split.test_X, first, probabilities)[:, None]
