"""`lmtl explain` from Python."""

import os
from collections.abc import Sequence
from typing import Any

from sklearn.utils.validation import check_is_fitted

from lmtl.data_loaders.estimators.base import MultitaskEstimator
from lmtl.data_loaders.file_model import FileModel
from lmtl.data_loaders.user_files.cells.spelling import as_names
from lmtl.data_loaders.user_files.formats.frames import is_frame
from lmtl.errors import InputError
from lmtl.experiments.explanation.explanation import Explanation
from lmtl.experiments.explanation.file_subject import estimator_subject, file_subject
from lmtl.experiments.explanation.learner_subject import learner_subject, table_subject
from lmtl.learners.base import Learner
from lmtl.saving.model_file import load_with_extras

type StrPath = str | os.PathLike[str]


def explain(
    model: Any,
    data: Any,
    y: Any = None,
    tasks: Any = None,
    *,
    out: StrPath | None = None,
    task: str | None = None,
    targets: Sequence[str] = (),
    accept_shift: bool = False,
    **file_format: Any,
) -> Explanation:
    """What the model does with these rows' columns and tasks. With `out`, it is saved there.

    `model` is a model file, a `FileModel`, a fitted `MultitaskClassifier` or `MultitaskRegressor`,
    or a fitted learner. `data` is a file or a frame, with or without the target. An estimator
    or a learner also takes the arguments of its `fit`, and a learner takes a table whose `task` and
    `targets` columns are named.
    """
    if isinstance(model, str | os.PathLike):
        loaded, extras = load_with_extras(model, history=False)
        model = FileModel._of_saved(model, loaded, extras) if "preprocessor" in extras else loaded
    targets = as_names(targets)
    if isinstance(model, FileModel | MultitaskEstimator) and (tasks is not None or task or targets):
        raise InputError("this model knows its task and target columns, so do not name them")
    if isinstance(model, MultitaskEstimator):
        check_is_fitted(model)
        is_by_name = _names_files(data) or (is_frame(data) and y is None)
        if is_by_name and model._reader_.names is not None:
            model = model.model_
        elif _names_files(data):
            raise InputError("this estimator was fitted on an array, so give explain() one too")
    if isinstance(model, MultitaskEstimator):
        subject = estimator_subject(model, data, y, accept_shift=accept_shift)
    elif isinstance(model, FileModel):
        if y is not None:
            raise InputError("this model knows its target, so give it as a column of the data")
        subject = file_subject(model, data, accept_shift=accept_shift, **file_format)
    elif not isinstance(model, Learner):
        raise InputError(f"explain takes a fitted model or its file, not {type(model).__name__}")
    elif task or targets or _names_files(data):
        if y is not None or tasks is not None:
            raise InputError(
                "give y and tasks as arrays, or name their columns in task= and targets="
            )
        subject = table_subject(model, data, task, targets, **file_format)
    else:
        subject = learner_subject(model, data, y, tasks)
    explanation = Explanation.of(subject)
    if out is not None:
        explanation.save(out)
    return explanation


def _names_files(data: Any) -> bool:
    first = data[0] if isinstance(data, list | tuple) and data else data
    return isinstance(first, str | os.PathLike)
