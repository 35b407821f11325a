"""Saved models: a zip of one JSON document and its NumPy arrays. Loading one runs no code."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from zipfile import ZipFile, ZipInfo

import numpy as np

from lmtl import __version__
from lmtl.arrays import AnyArray
from lmtl.atomic import replacing
from lmtl.errors import InputError
from lmtl.learners.base import Learner
from lmtl.learners.restored import require
from lmtl.saving.encoding import Saved, decode, encode, mapped, restore
from lmtl.saving.migrations import MODEL_FORMAT, NewerFormat, model_upgrade
from lmtl.saving.names import UnknownClass

_DOCUMENT = "lmtl-model.json"
_NAME_OFFSET = 30  # where a zip file spells the name of its first member


def save(
    model: Learner, path: str | os.PathLike[str], *, extras: Mapping[str, Any] | None = None
) -> None:
    """Write a fitted model, and any `extras` to keep with it. A failure leaves `path` as it was."""
    if not isinstance(model, Learner):
        raise InputError(f"save takes an lmtl learner and then a path, not {type(model).__name__}")
    model._check_fitted()
    arrays: list[AnyArray] = []
    document = {"format_version": MODEL_FORMAT, "lmtl_version": __version__}
    for name, value in [("model", model), ("extras", dict(extras or {}))]:
        try:
            document[name] = encode(value, arrays, name)
        except RecursionError:
            raise InputError(f"cannot save {name}: it contains itself, or is too deep") from None
    # A bare ZipInfo has a fixed date, so the same model always gives the same bytes.
    with replacing(path) as temporary, ZipFile(temporary, "w") as archive:
        archive.writestr(ZipInfo(_DOCUMENT), json.dumps(document))
        for number, array in enumerate(arrays):
            with archive.open(ZipInfo(f"{number}.npy"), "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def load(path: str | os.PathLike[str]) -> Learner:
    """The model that `save` wrote. It predicts, and keeps learning, as the original would."""
    return load_with_extras(path)[0]


def load_with_extras(path: str | os.PathLike[str]) -> tuple[Learner, dict[str, Any]]:
    """The model, and the `extras` that were saved with it."""
    try:
        file = Path(path).open("rb")  # noqa: SIM115
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    with file:
        if not file.read(_NAME_OFFSET + len(_DOCUMENT)).endswith(_DOCUMENT.encode()):
            raise InputError(f"{path} is not an lmtl model file")
        try:
            with ZipFile(file) as archive:
                document = json.loads(archive.read(_DOCUMENT))
                return _contents(document, archive)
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


def _contents(document: dict[str, Any], archive: ZipFile) -> tuple[Learner, dict[str, Any]]:
    def read_array(number: int) -> AnyArray:
        with archive.open(f"{number}.npy") as member:
            array = np.lib.format.read_array(member, allow_pickle=False)
            member.read()  # only reaching a member's end verifies its checksum
        return array

    upgrade = model_upgrade(document)
    # As an object, each part lets a migration see all that was saved together.
    model, extras = (
        mapped(upgrade(Saved(part, decode(document[part], read_array))).state, restore)
        for part in ("model", "extras")
    )
    if not isinstance(model, Learner):
        raise ValueError("it holds no learner")
    model._check_fitted()
    require(list(model.task_index_.codes.values()) == list(range(len(model.tasks_))), "tasks")
    return model, dict(extras)
