"""What every learner must do: one function a promise."""

import pickle
from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cloudpickle
import numpy as np
from scipy import sparse
from sklearn.base import clone

from lmtl.checks.assertions import require, require_refusal, require_same, require_same_future
from lmtl.checks.case import N_TASKS, Case
from lmtl.learners.online import OnlineLearner
from lmtl.saving.encoding import can_save
from lmtl.saving.model_file import load, save

type Check = Callable[[Case], None]

#: Each check, with the test of whether it applies to a learner and a problem.
CHECKS: dict[Check, Callable[[Case], bool]] = {}

#: Of the largest score: room for an iterative solver that adds in another order.
_SOLVER_TOLERANCE = 2e-3


def _when(applies: Callable[[Case], bool]) -> Callable[[Check], Check]:
    def register(check: Check) -> Check:
        CHECKS[check] = applies
        return check

    return register


_always = _when(lambda case: True)
_if_online = _when(lambda case: isinstance(case.learner, OnlineLearner))


@_always
def check_clone(case: Case) -> None:
    """Fitting leaves the parameters alone, and what it learns is named with a final underscore."""
    fresh, model = clone(case.learner), case.fit()
    require(repr(model) == repr(fresh), "fit changed a parameter")
    stray = sorted(name for name in set(vars(model)) - set(vars(fresh)) if not name.endswith("_"))
    require(not stray, f"the names of fitted attributes must end in an underscore: {stray}")


@_always
def check_seeding(case: Case) -> None:
    """The same seed and data give the same model, whatever was fitted before."""
    refitted = case.take(slice(50)).fit().fit(case.X, case.y, case.tasks)
    require_same(case.scores(refitted), case.scores(case.fit()), "two fits")


@_always
def check_predict_changes_nothing(case: Case) -> None:
    asked, left_alone = case.fit(), case.fit()
    first = case.scores(asked).copy()
    asked.predict(case.X)[:] = 0
    case.scores(asked)[:] = 0
    require_same(case.scores(asked), first, "two calls")
    require_same_future(case, asked, left_alone, "a model that has predicted and one that has not")


@_always
def check_rows_are_scored_alone(case: Case) -> None:
    """A row's score is the same in a batch, by itself and among the scores for all tasks."""
    model = case.fit()
    scores, table = case.scores(model), model.decision_function(case.X)
    require(table.shape == (len(scores), N_TASKS), f"all tasks' scores have shape {table.shape}")
    picked = table[np.arange(len(scores)), case.tasks]
    require_same(picked, scores, "scores with and without tasks", 1e-9)
    single = [model.decision_function(case.X[[row]], case.tasks[row])[0] for row in range(8)]
    require_same(np.array(single), scores[:8], "one row and a batch", 1e-9)


@_always
def check_input_is_not_modified_or_kept(case: Case) -> None:
    for X in _layouts(case, case.X) + _layouts(case, case.X * 100 + 500):
        X_given, y, tasks = X.copy(), case.y.copy(), case.tasks.copy()
        model = case.fit(X=X_given, y=y, tasks=tasks)
        scores = model.decision_function(X_given, tasks)
        is_intact = (X_given != X).sum() == 0 and (y == case.y).all()
        require(is_intact and (tasks == case.tasks).all(), "the input was modified")
        (X_given.data if sparse.issparse(X) else X_given)[:] = y[:] = tasks[:] = 0
        after = model.decision_function(X, case.tasks)
        require_same(after, scores, "scores before and after the caller reuses the input")


@_always
def check_read_only_input(case: Case) -> None:
    for X in _layouts(case, case.X.copy()):
        expected = case.fit(X=X).decision_function(X, case.tasks)
        y, tasks = case.y.copy(), case.tasks.copy()
        for array in [y, tasks, *([X.data, X.indices, X.indptr] if sparse.issparse(X) else [X])]:
            array.flags.writeable = False
        scores = case.fit(X=X, y=y, tasks=tasks).decision_function(X, tasks)
        require_same(scores, expected, "read-only and writable input")


@_always
def check_input_forms_agree(case: Case, tolerance: float = _SOLVER_TOLERANCE) -> None:
    """Wide labels, with or without gaps, give the model of the same examples in the long form."""
    # A solver may take another path in each form, so it must go on until the paths meet.
    if "tol" in case.learner.get_params():
        case = replace(case, learner=clone(case.learner).set_params(tol=1e-12))
    X = case.X[:60]
    Y = np.tile(case.y[:60, None], N_TASKS)
    Y[:, -1] = 1 - Y[:, -1]
    wide = case.fit(X=X, y=Y, tasks=None).decision_function(case.X)
    tasks = np.tile(np.arange(N_TASKS), len(X))
    long = case.fit(X=X.repeat(N_TASKS, 0), y=Y.ravel(), tasks=tasks).decision_function(case.X)
    require_same(wide, long, "the wide and the long form", tolerance)
    Y = np.where(case.tasks[:, None] == np.arange(N_TASKS), case.y[:, None], np.nan)
    wide, long = case.scores(case.fit(y=Y, tasks=None)), case.scores(case.fit())
    require_same(wide, long, "gaps in a wide y and the long form", tolerance)


@_when(lambda case: case.learner.accepts_sparse)
def check_sparse_equals_dense(case: Case) -> None:
    dense = case.fit()
    expected = case.scores(dense)
    for index_type in (np.int32, np.int64):
        X = sparse.csr_array(case.X)
        X.indices, X.indptr = X.indices.astype(index_type), X.indptr.astype(index_type)
        model = case.fit(X=X)
        for scores in (
            model.decision_function(X, case.tasks),
            case.scores(model),
            dense.decision_function(X, case.tasks),
        ):
            require_same(scores, expected, "sparse and dense input", _SOLVER_TOLERANCE)


@_when(lambda case: case.problem == "classification")
def check_labels_come_back_as_given(case: Case) -> None:
    expected = case.fit().predict(case.X, case.tasks).astype(int)
    for classes in (np.array(pair) for pair in [("no", "yes"), (False, True), (1, 2), (-1, 1)]):
        predicted = case.fit(y=classes[case.y.astype(int)]).predict(case.X, case.tasks)
        is_same = predicted.dtype == classes.dtype and (predicted == classes[expected]).all()
        require(is_same, f"the labels {classes.tolist()} give other predictions than 0 and 1")


@_always
def check_task_ids_come_back_as_given(case: Case) -> None:
    ids = [-5, 7, "007", "Zürich"]
    tasks = [ids[code] for code in case.tasks]
    model = case.fit(tasks=tasks)
    require(model.tasks_ == ids, f"the tasks {ids} came back as {model.tasks_}")
    scores = model.decision_function(case.X, tasks)
    require_same(scores, case.scores(case.fit()), "named and numbered tasks")


@_always
def check_missing_labels(case: Case) -> None:
    """A row with no label is as good as absent."""
    is_missing = np.arange(len(case.y)) % 7 == 6
    y = np.where(is_missing, np.nan, case.y)
    expected = case.scores(case.take(~is_missing).fit())
    require_same(case.scores(case.fit(y=y)), expected, "unlabelled and absent rows")


@_always
def check_degenerate_tasks(case: Case) -> None:
    """Tasks with one label value, one row or none, and blank rows and columns, score finitely."""
    y = np.select([case.tasks == 0, case.tasks == 3], [1.0, case.y], np.nan)
    y[1] = case.y[1]
    X = case.X.copy()
    X[:, -1] = X[-8:] = 0
    Y = np.where(case.tasks[:, None] == np.arange(N_TASKS), y[:, None], np.nan)
    for model in (case.fit(X=X, y=y), case.fit(X=X, y=Y, tasks=None)):
        scores = model.decision_function(X)
        is_finite = scores.shape == (len(X), N_TASKS) and np.isfinite(scores).all()
        require(is_finite, "some task has no finite score")


@_always
def check_single_task(case: Case) -> None:
    scores = case.fit(tasks=None).decision_function(case.X)
    require(scores.shape == case.y.shape and np.isfinite(scores).all(), "no finite score a row")


@_always
def check_unseen_task(case: Case) -> None:
    """A task that was never seen is scored or refused, as the learner declares."""
    ask = partial(case.fit().decision_function, case.X, "unseen")
    if case.learner.scores_unseen_tasks:
        require(np.isfinite(ask()).all(), "an unseen task has no finite score")
    else:
        require_refusal(ask, "an unseen task")


@_always
def check_non_finite_input_is_refused(case: Case) -> None:
    model = case.fit()
    expected = case.scores(model)
    for value in (np.nan, np.inf):
        X = case.X.copy()
        X[3, 1] = value
        require_refusal(partial(model.fit, X, case.y, case.tasks), f"{value} in fit")
        require_refusal(partial(model.predict, X, case.tasks), f"{value} in predict")
    y = np.append(case.y[1:], np.inf)
    require_refusal(partial(model.fit, case.X, y, case.tasks), "an infinite label")
    require_same(case.scores(model), expected, "scores before and after a refused fit")


@_when(lambda case: case.learner.learns_from_features)
def check_learns_an_easy_problem(case: Case) -> None:
    test = Case.draw(case.learner, case.problem, seed=1)
    predicted = case.fit().predict(test.X, test.tasks)
    if case.problem == "classification":
        accuracy = np.mean(predicted == test.y)
        require(accuracy >= 0.8, f"accuracy is {accuracy:.2f} on well separated classes")
    else:
        explained = 1 - np.mean((predicted - test.y) ** 2) / np.var(test.y)
        require(explained >= 0.6, f"R² is {explained:.2f} on a nearly noiseless linear target")


@_when(lambda case: case.problem == "classification" and case.learner.gives_probabilities)
def check_probabilities(case: Case) -> None:
    model = case.fit()
    both = model.predict_proba(case.X, case.tasks)
    require(((both >= 0) & (both <= 1)).all(), "a probability is outside [0, 1]")
    positive = model.predict_proba(case.X)[np.arange(len(both)), case.tasks]
    require_same(positive, both[:, 1], "probabilities with and without tasks", 1e-9)
    agreement = np.mean((positive > 0.5) == model.predict(case.X, case.tasks))
    require(agreement >= 0.9, f"only {agreement:.0%} of predictions are the likelier class")


@_when(lambda case: case.problem == "classification")
def check_many_classes(case: Case) -> None:
    """Three classes are learned though a task lacks one, and an update may bring a fourth."""
    classes = np.array(["a", "b", "c"])
    y = classes[np.where(case.y > 0, 0, 1 + (case.X[:, 4] > 0))]
    case = replace(case, y=y).take((case.tasks > 0) | (y != "c"))
    model = case.fit()
    scores = case.scores(model)
    require(scores.shape == (len(case.y), 3), f"three classes' scores have shape {scores.shape}")
    accuracy = np.mean(model.predict(case.X, case.tasks) == case.y)
    is_learned = accuracy >= 0.7 or not case.learner.learns_from_features
    require(is_learned, f"accuracy is {accuracy:.2f} on three classes")
    if model.gives_probabilities:
        shares = model.predict_proba(case.X, case.tasks)
        require_same(shares.sum(axis=1), np.ones(len(shares)), "the probabilities' sums", 1e-9)
    if can_save(model):
        require_same(case.scores(_reloaded(model)), scores, "a loaded model and its original")
    if isinstance(model, OnlineLearner):
        model.partial_fit(case.X[:2], ["d", "a"], case.tasks[:2])
        require(case.scores(model).shape[1] == 4, "a new class has no scores")


@_when(lambda case: case.problem == "regression")
def check_counts_are_not_negative(case: Case) -> None:
    counts = np.round(np.exp(case.y))
    model = clone(case.learner).fit(case.X, counts, case.tasks, problem="count")
    require(model.predict(3 * case.X).min() >= 0, "a predicted count is negative")


@_always
def check_weights(case: Case) -> None:
    """Weights are heeded or refused, as the learner declares."""
    # A row comes once rightly and twice wrongly, so even a learner that memorises must choose.
    thrice = case.take(np.arange(len(case.y)).repeat(3))
    is_wrong = np.arange(len(thrice.y)) % 3 > 0
    y, weights = np.where(is_wrong, 1 - thrice.y, thrice.y), np.where(is_wrong, 0.01, 2)
    fit = partial(clone(case.learner).fit, thrice.X, y, thrice.tasks, sample_weight=weights)
    if not case.learner.takes_weights:
        require_refusal(fit, "a weight")
    elif case.learner.learns_from_features:
        weighted, plain = (m.predict(case.X, case.tasks) for m in (fit(), thrice.fit(y=y)))
        is_nearer = np.abs(weighted - case.y).mean() < 0.8 * np.abs(plain - case.y).mean()
        require(is_nearer, "wrong labels of little weight do as much harm as with none")


@_if_online
def check_partial_fit_takes_new_tasks(case: Case) -> None:
    model = clone(case.learner)
    for rows in (case.tasks < 2, case.tasks == 3, [2], (case.tasks == 0) | (case.tasks == 2)):
        part = case.take(rows)
        model.partial_fit(part.X, part.y, part.tasks)
        require(np.isfinite(part.scores(model)).all(), "a new task has no finite score")
    model.partial_fit(case.X[:1], [np.nan], "unlabelled")
    require(model.tasks_ == [0, 1, 3, 2, "unlabelled"], f"tasks_ is {model.tasks_}")
    scores = model.decision_function(case.X)
    is_finite = scores.shape == (len(case.y), N_TASKS + 1) and np.isfinite(scores).all()
    require(is_finite, "some task has no finite score")


@_if_online
def check_refused_partial_fit_changes_nothing(case: Case) -> None:
    model = case.fit()
    y = np.append(case.y[1:], np.inf)
    require_refusal(partial(model.partial_fit, case.X, y, case.tasks + 1), "an infinite label")
    require_same_future(case, model, case.fit(), "models with and without a refused call")


@_always
def check_pickle_and_copy(case: Case) -> None:
    require_same_future(case, pickle.loads(cloudpickle.dumps(case.fit())), case.fit(), "a pickle")
    original = case.fit()
    require_same_future(case, deepcopy(original), original, "a copy and its original")


@_when(lambda case: can_save(case.learner))
def check_save_and_load(case: Case) -> None:
    for X in _layouts(case, case.X):
        model = case.fit(X=X)
        require_same_future(case, _reloaded(model), model, "a loaded model and its original")


@_always
def check_grid(case: Case) -> None:
    """Each grid entry names a parameter, and each of its values gives a finite fit."""
    few = case.take(slice(60))
    for name, values in case.learner.tuning_grid(N_TASKS).items():
        require(name in case.learner.get_params(), f"the grid's {name!r} is not a parameter")
        require(len(values) > 0, f"the grid has no value for {name!r}")
        for value in values:
            model = clone(case.learner).set_params(**{name: value}).fit(few.X, few.y, few.tasks)
            require(np.isfinite(few.scores(model)).all(), f"{name}={value!r} is not finite")


def _reloaded(model: Any) -> Any:
    with TemporaryDirectory() as folder:
        save(model, path := Path(folder) / "model.lmtl")
        return load(path)


def _layouts(case: Case, X: Any) -> list[Any]:
    return [X, sparse.csr_array(X)] if case.learner.accepts_sparse else [X]
