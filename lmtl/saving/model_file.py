"""Saved models: a zip of one JSON document and its NumPy arrays. Loading one runs no code."""

import json
import os
from collections.abc import Callable, Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from lmtl import __version__
from lmtl.arrays import AnyArray
from lmtl.atomic import remove_leftovers, replacing
from lmtl.errors import InputError
from lmtl.learners.base import Learner
from lmtl.learners.history import AbsentRows
from lmtl.learners.restored import require
from lmtl.saving.archive import read_array, starts_with, write_archive
from lmtl.saving.encoding import Saved, decode, encode, mapped, restore
from lmtl.saving.history_file import HistoryWriter, history_path, read_history
from lmtl.saving.locking import locked
from lmtl.saving.migrations import NewerFormat, model_upgrade
from lmtl.saving.names import UnknownClass

_DOCUMENT = "lmtl-model.json"


def save(
    model: Any, path: str | os.PathLike[str], *, extras: Mapping[str, Any] | None = None
) -> None:
    """Write a fitted learner or estimator, and any `extras` to keep with it.

    Rows that it keeps for updates go to a second file, PATH.history. A failure or a kill leaves
    the old model or the new one, each with its rows.
    """
    if not isinstance(model, BaseEstimator):
        raise InputError(f"save takes an lmtl learner and then a path, not {type(model).__name__}")
    check_is_fitted(model)
    path = Path(path)
    arrays: list[AnyArray] = []
    document, history = {}, HistoryWriter(path)
    for name, value in [("model", model), ("extras", dict(extras or {}))]:
        try:
            document[name] = encode(value, arrays, name, history.set_aside)
        except RecursionError:
            raise InputError(f"cannot save {name}: it contains itself, or is too deep") from None
    if path.exists() and not path.is_file():  # a pipe has nothing beside it
        with replacing(path) as stream:
            return write_archive(stream, _DOCUMENT, document, {"": arrays})
    with locked(path):
        remove_leftovers(path)
        with replacing(path) as temporary:
            write_archive(temporary, _DOCUMENT, document, {"": arrays})
            history.prepare()
        history.finish()


def load(path: str | os.PathLike[str], *, history: bool = True) -> Any:
    """The model that `save` wrote. It predicts, and keeps learning, as the original would.

    With `history=False`, PATH.history is not read: predicting does not need it.
    """
    return load_with_extras(path, history=history)[0]


def load_with_extras(
    path: str | os.PathLike[str], *, history: bool = True
) -> tuple[Any, dict[str, Any]]:
    """The model, and the `extras` that were saved with it."""
    try:
        file = Path(path).open("rb")  # noqa: SIM115
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    unread = partial(AbsentRows, reason=f"{history_path(path)}; load it without history=False")
    read_rows = cache(partial(read_history, Path(path))) if history else unread
    with file:
        if not starts_with(file, _DOCUMENT):
            raise InputError(f"{path} is not an lmtl model file")
        try:
            with ZipFile(file) as archive:
                document = json.loads(archive.read(_DOCUMENT))
                return _contents(document, archive, read_rows)
        except NewerFormat as error:
            raise InputError(f"cannot read {path}: {error}") from None
        except UnknownClass as error:
            raise InputError(
                f"{path} holds a {error.args[0]!r}, which lmtl {__version__} does not have; it "
                f"was written by lmtl {document.get('lmtl_version')}: upgrade lmtl to read it"
            ) from None
        except MemoryError:
            raise InputError(f"{path} needs more memory than there is, or is damaged") from None
        except Exception as error:  # damage can surface in zip, JSON, NumPy or a class's own checks
            reason = " ".join(str(error).split())
            raise InputError(f"{path} is a cut or damaged model file ({reason})") from error


def _contents(
    document: dict[str, Any], archive: ZipFile, read_rows: Callable[[str], Any]
) -> tuple[Any, dict[str, Any]]:
    upgrade = model_upgrade(document)
    decoded = partial(decode, read_array=partial(read_array, archive, ""), read_rows=read_rows)
    # As an object, each part lets a migration see all that was saved together.
    model, extras = (
        mapped(upgrade(Saved(part, decoded(document[part]))).state, restore)
        for part in ("model", "extras")
    )
    _check_learner(getattr(model, "learner_", model))
    return model, dict(extras)


def _check_learner(model: Any) -> None:
    if not isinstance(model, Learner):
        raise ValueError("it holds no learner")
    model._check_fitted()
    require(list(model.task_index_.codes.values()) == list(range(len(model.tasks_))), "tasks")
