"""The ways to put a learner through one split."""

import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from lmtl.arrays import FloatArray, Matrix
from lmtl.experiments.evaluate.metrics import GroupScores, mean_of_defined
from lmtl.experiments.evaluate.outcomes import Curve
from lmtl.experiments.evaluate.splits import Split
from lmtl.learners.base import Learner
from lmtl.learners.reference.trivial import Trivial
from lmtl.task_data import TaskData

CURVE_POINTS = 50
_NO_MODEL = "it has no model for a task that it never saw, and predicts the overall mean there"


@dataclass
class Fit:
    """A model's outputs for the split's `test_X`, and what was measured on the way."""

    outputs: FloatArray
    scores: dict[str, float]
    curves: list[Curve] = field(default_factory=list)


def holdout(model: Learner, split: Split) -> Fit:
    """One fit on the training rows, one scoring of the test rows."""
    train, _ = split.train, split.test_X  # prepared before the clock starts
    # A subclass with a `fit` of its own may not take groups.
    takes_groups = train.groups is not None and has_fit_parameter(model, "groups")
    grouped = {"groups": train.groups} if takes_groups else {}
    start = time.process_time()
    model.fit(train.X, train.y, train.tasks, classes=train.classes, **grouped)
    fitted = time.process_time()
    outputs = _outputs(model, split)
    times = {"fit_seconds": fitted - start, "seconds": time.process_time() - start}
    return Fit(outputs, times)


def sample_stream(model: Learner, split: Split) -> Fit:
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


def task_sequence(model: Learner, split: Split) -> Fit:
    """Tasks arrive one by one, and all those seen so far are scored after each.

    A batch learner is refitted on all tasks so far. Transfer is the drop in a task's loss:
    forward, from learning it alone to learning it in turn; backward, from then to the end.
    """
    train, blank = split.train, clone(model)
    loss = "error" if train.problem == "classification" else "relative_rmse"
    shape = (split.test_X.shape[0], split.n_tasks)[: train.y.ndim]
    outputs, outputs_alone = np.zeros(shape), np.zeros(shape)
    history, aucs, seconds, converged = [], [], 0.0, True
    for place in range(split.n_trained):
        newcomer = _examples(train, place, place + 1)
        start = time.process_time()
        if hasattr(model, "partial_fit"):
            model.partial_fit(*newcomer, classes=train.classes)
        else:
            model.fit(*_examples(train, 0, place + 1), classes=train.classes)
        seconds += time.process_time() - start
        converged &= model.converged_
        _write_outputs(model, split, 0, place + 1, outputs)
        scored = score_tasks(model, split, split.answers.pick(outputs))
        history.append(scored[loss][: place + 1])
        if "auc" in scored:
            aucs.append(mean_of_defined(scored["auc"][: place + 1]))
        alone = clone(blank).fit(*newcomer, classes=train.classes)
        _write_outputs(alone, split, place, place + 1, outputs_alone)
    model.converged_ = converged
    if split.n_trained < split.n_tasks:
        outputs = _outputs(model, split)
    on_arrival = np.array([losses[-1] for losses in history])
    when_alone = score_tasks(model, split, split.answers.pick(outputs_alone))[loss][: len(history)]
    scores = {
        "fit_seconds": seconds,
        "forward_transfer": mean_of_defined((when_alone - on_arrival)[1:]),
        "backward_transfer": mean_of_defined((on_arrival - history[-1])[:-1]),
    }
    positions = list(range(1, split.n_trained + 1))
    curve = Curve(loss, "task_position", positions, [mean_of_defined(each) for each in history])
    of_auc = [Curve("auc", "task_position", positions, aucs)] if aucs else []
    return Fit(outputs, scores, [curve, *of_auc])


PROTOCOLS: dict[str, Callable[[Learner, Split], Fit]] = {
    "holdout": holdout,
    "sample-stream": sample_stream,
    "task-sequence": task_sequence,
}


def score_tasks(model: Learner, split: Split, picked: FloatArray) -> GroupScores:
    if split.answers.is_regression:
        return split.answers.regression(picked)
    return split.answers.classification(picked, model.is_positive(picked))


def _outputs(model: Learner, split: Split) -> FloatArray:
    """For all test rows. With nothing to say of an unseen task, a learner guesses as `trivial`."""
    train, X, tasks = split.train, split.test_X, split.test_tasks
    if tasks is None or split.n_trained == split.n_tasks or model.scores_unseen_tasks:
        return model.decision_function(X, tasks)
    warnings.warn(_NO_MODEL, stacklevel=1)
    floor = Trivial(problem=train.problem).fit(train.X, train.y, train.tasks, classes=train.classes)
    outputs = floor.decision_function(X, tasks)
    _write_outputs(model, split, 0, split.n_trained, outputs)
    return outputs


def _examples(train: TaskData, first: int, stop: int) -> tuple[Matrix, FloatArray, object]:
    """The arguments of `fit` for the tasks in places `first` to `stop`."""
    if train.tasks is None:
        return train.X, train.y[:, first:stop], np.arange(first, stop)
    rows = np.flatnonzero((train.tasks >= first) & (train.tasks < stop))
    return train.X[rows], train.y[rows], train.tasks[rows]


def _write_outputs(model: Learner, split: Split, first: int, stop: int, into: FloatArray) -> None:
    """Write the model's outputs for the tasks in places `first` to `stop`, all that it knows."""
    if split.test_tasks is None:
        into[:, first:stop] = model.decision_function(split.test_X)
        return
    rows = slice(*np.searchsorted(split.test_tasks, [first, stop]))
    if rows.start < rows.stop:
        into[rows] = model.decision_function(split.test_X[rows], split.test_tasks[rows])
