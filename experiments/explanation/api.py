"""`lmtl explain` from Python."""

import os
from collections.abc import Sequence
from typing import Any

from lmtl.data_loaders.file_model import FileModel
from lmtl.data_loaders.user_files.cells.spelling import as_names
from lmtl.errors import InputError
from lmtl.experiments.explanation.explanation import Explanation
from lmtl.experiments.explanation.file_subject import file_subject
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
    or a fitted learner. `data` is a file or a frame, with or without the target. A bare learner
    takes `X, y, tasks` as in its `fit`, or a table whose `task` and `targets` columns are named.
    """
    if isinstance(model, str | os.PathLike):
        learner, extras = load_with_extras(model, history=False)
        model = FileModel.load(model, history=False) if "layout" in extras else learner
    targets = as_names(targets)
    if isinstance(model, FileModel):
        if y is not None or tasks is not None or task or targets:
            raise InputError(
                "this model knows its task and target columns, so give only the data that has them"
            )
        subject = file_subject(model, data, accept_shift=accept_shift, **file_format)
    elif not isinstance(model, Learner):
        raise InputError(f"explain takes a fitted model or its file, not {type(model).__name__}")
    elif task or targets or _names_files(data):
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
