"""The user's own dataset as a function, which is called afresh in every run."""

import inspect
import sys
from collections.abc import Mapping
from contextlib import redirect_stdout
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from lmtl.arrays import Matrix, as_array
from lmtl.errors import InputError, unknown_name
from lmtl.experiments.evaluate.failures import IS_DEBUGGING, describe_failure
from lmtl.experiments.execute.data_digests import data_digest
from lmtl.experiments.spec.schema import Params
from lmtl.experiments.spec.settings import revive
from lmtl.experiments.study.given_data import checked
from lmtl.experiments.study.user_code import UserCode
from lmtl.labels import encode_labels, find_problem, is_labelled
from lmtl.task_data import Preprocessor, TaskData

_EXPECTED = "return (X, y, tasks), a lmtl.TaskData, or a pair (train, test) of either"


def own_dataset(name: str, arguments: Params, objects: Mapping[str, Any]) -> TaskData:
    """Cells' keys cover what the function returns, so they notice any edit that matters."""
    code, short = UserCode.of(name, "dataset", objects.get(name)), name.rpartition("/")[2]
    if not callable(function := code.load()):
        raise InputError(f"{short} must be a function, and is a {type(function).__name__}")
    arguments = {key: revive(value) for key, value in arguments.items()}
    _check_arguments(short, inspect.signature(function), arguments)
    try:
        with redirect_stdout(sys.stdout if IS_DEBUGGING.get() else sys.stderr):
            returned = function(**arguments)
    except (Exception, SystemExit) as error:
        raise InputError(f"{short} failed: {describe_failure(error)}") from error
    try:
        data = checked(_task_data(returned))
    except InputError as error:
        raise InputError(f"what {short} returned: {error}") from None
    data = _carrying(code, data)
    # A dataset with no source counts as made afresh for each split, if it can be redrawn.
    content = data_digest(replace(data, preprocessor=None, redraw=None))
    return data if data.redraw else replace(data, sources={**data.sources, short: content})


def _check_arguments(short: str, signature: inspect.Signature, arguments: Params) -> None:
    if all(each.kind != each.VAR_KEYWORD for each in signature.parameters.values()):
        for key in arguments.keys() - signature.parameters.keys():
            raise unknown_name(f"argument of {short}:", key, signature.parameters)
    try:
        signature.bind(**arguments)
    except TypeError as error:
        raise InputError(f"{short}: {error}; give it as {short}:KEY=VALUE") from None


def _task_data(returned: Any) -> TaskData:
    match returned:
        case TaskData():
            return returned
        case object(data=TaskData() as data):  # as `read_task_data` gives it
            return data
        case (TaskData() as train, TaskData() as test):
            return _joined(train, test)
        case (tuple() as train, tuple() as test) if len(train) == len(test) in (2, 3):
            parts = [_stacked(*each) for each in zip(train, test, strict=True)]
            return replace(_from_arrays(*parts), held_out=_last(len(train[1]), len(test[1])))
        case (_, _) | (_, _, _):
            return _from_arrays(*returned)
        case pd.DataFrame():
            raise InputError(
                "a frame does not say which column is what; return "
                "lmtl.data_loaders.user_files.read_task_data(frame, task=..., targets=[...])"
            )
    size = f" of {len(returned)}" if isinstance(returned, tuple | list) else ""
    raise InputError(f"it is a {type(returned).__name__}{size}; {_EXPECTED}")


def _from_arrays(X: Any, y: Any, tasks: Any = None) -> TaskData:
    """Labels are read as a learner's `fit` reads them."""
    labels = as_array(y, "y")
    known = labels[present := is_labelled(labels)]
    if len(pd.unique(known)) < 2:
        raise InputError("y must hold two distinct values at least")
    problem, classes = find_problem(known, ("classification", "regression"))
    targets = np.full(labels.shape, np.nan)
    encoded = encode_labels(known, problem, classes)
    targets[present] = encoded > 0 if problem == "classification" else encoded
    data: dict[str, Any] = {"problem": problem}
    if classes is not None and problem == "multiclass":
        data["class_names"] = tuple(classes.tolist())
    if labels.ndim == 2:  # wide: `tasks` names the columns
        names = getattr(y, "columns", ()) if tasks is None else tasks
        if len(names) not in (0, labels.shape[1]):
            raise InputError(f"y has {labels.shape[1]} columns, and tasks must name just those")
        tasks, data["task_names"] = None, tuple(np.asarray(names).tolist())
    return TaskData(X, targets, tasks, **data)


def _joined(train: TaskData, test: TaskData) -> TaskData:
    for name in ("problem", "class_names", *(["task_names"] if train.tasks is None else [])):
        if getattr(train, name) != getattr(test, name):
            raise InputError(f"the training and test parts differ in their {name}")
    by_row = {"inputs", "y", "tasks", "groups", "time", "weights"}
    joined = {
        each.name: _stacked(getattr(train, each.name), getattr(test, each.name))
        for each in fields(TaskData)
        if each.name in by_row
    }
    is_same = set(test.task_names) <= set(train.task_names)
    joined |= {} if is_same else {"task_names": (), "truth": {}}
    return replace(train, **joined, held_out=_last(train.n_rows, test.n_rows))


def _stacked(train: Any, test: Any) -> Any:
    if train is None and test is None:
        return None
    try:
        if sparse.issparse(train) or sparse.issparse(test):
            return sparse.vstack([sparse.csr_array(train), sparse.csr_array(test)], "csr")
        if isinstance(train, pd.DataFrame) and isinstance(test, pd.DataFrame):
            if odd := set(train.columns) ^ set(test.columns):
                raise ValueError(f"only one has the column {odd.pop()!r}")
            return pd.concat([train, test], ignore_index=True)
        return np.concatenate([as_array(train, "a part"), as_array(test, "a part")])
    except ValueError as error:
        raise InputError(f"the training and test parts do not fit together: {error}") from None


def _last(n_train: int, n_test: int) -> Any:
    return np.arange(n_train + n_test) >= n_train


def _carrying(code: UserCode, data: TaskData) -> TaskData:
    """With the user's code inside it, since a worker could not import that by name."""
    if (preprocessor := data.preprocessor) is not None:
        is_ours = type(preprocessor).__module__.startswith("lmtl.")
        preprocessor = preprocessor if is_ours else _Preprocessor(code.holding(preprocessor))
    redraw = data.redraw and _Redraw(code.holding(data.redraw))
    return replace(data, preprocessor=preprocessor, redraw=redraw)


@dataclass(frozen=True)
class _Redraw:
    code: UserCode

    def __call__(self, seed: int) -> TaskData:
        with self.code.in_use():
            return checked(_task_data(self.code.load()(seed)))


@dataclass
class _Preprocessor:
    code: UserCode
    fitted: Preprocessor | None = None

    def fit(self, inputs: Any) -> _Preprocessor:
        with self.code.in_use():
            return _Preprocessor(self.code, self.code.load().fit(inputs))

    def transform(self, inputs: Any) -> Matrix:
        assert self.fitted is not None
        with self.code.in_use():
            return self.fitted.transform(inputs)
