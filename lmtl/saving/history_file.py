"""The second file, MODEL.history, which holds a model's training rows.

The model names its rows by their digest, so no others can be mistaken for them. Two files cannot
be replaced at once. So new rows first go to a pending file, where loading looks too; then the model
is replaced; and only then do they take the place of the old rows.
"""

import hashlib
import json
import os
import shutil
from contextlib import suppress
from functools import partial
from glob import escape
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np

from lmtl.arrays import AnyArray
from lmtl.atomic import flush_to_disk
from lmtl.errors import InputError
from lmtl.learners.history import AbsentRows, TrainingRows
from lmtl.saving.archive import read_array, starts_with, write_archive
from lmtl.saving.encoding import decode, encode, mapped, restore
from lmtl.saving.migrations import model_upgrade

_DOCUMENT = "lmtl-history.json"


def history_path(model: str | os.PathLike[str]) -> Path:
    """Beside the model itself, if its path is a link."""
    path = Path(model)
    return Path(f"{path.resolve() if path.is_symlink() else path}.history")


def is_history(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return starts_with(file, _DOCUMENT)
    return False


class HistoryWriter:
    """Collects the rows that encoding a model sets aside, and writes them."""

    def __init__(self, model: Path) -> None:
        self._model, self._path = model, history_path(model).resolve()
        self._pending = Path(f"{self._path}-{os.urandom(6).hex()}")
        self._nodes: dict[str, Any] = {}
        self._arrays: dict[str, list[AnyArray]] = {}
        self._names_absent_rows = False

    def set_aside(self, rows: TrainingRows | AbsentRows) -> str:
        if isinstance(rows, AbsentRows):
            self._names_absent_rows = True
            return rows.digest
        arrays: list[AnyArray] = []
        node = encode(rows, arrays, "the history")
        hashed = hashlib.sha256(
            json.dumps([node, [(a.dtype.str, a.shape) for a in arrays]]).encode()
        )
        for array in arrays:
            hashed.update(array.ravel().view(np.uint8).data)
        digest = hashed.hexdigest()
        self._nodes[digest], self._arrays[f"{digest}/"] = node, arrays
        return digest

    def prepare(self) -> None:
        """Before the model is replaced."""
        if not self._nodes:
            return
        if self._path.is_dir():
            raise InputError(f"cannot write {self._path}: it is a folder")
        try:
            self._pending.touch(exist_ok=False)
            # A first history is as private as its model.
            if like := next(filter(Path.exists, (self._path, self._model)), None):
                shutil.copymode(like, self._pending)
            write_archive(self._pending, _DOCUMENT, {"rows": self._nodes}, self._arrays)
            flush_to_disk(self._pending)
        except BaseException:
            self._pending.unlink(missing_ok=True)
            raise

    def finish(self) -> None:
        """After the model is replaced. No rows stay behind that it does not name."""
        if self._nodes:
            self._pending.replace(self._path)
        elif self._names_absent_rows:
            return
        elif is_history(self._path):
            self._path.unlink()
        for leftover in _pending_files(self._path):
            leftover.unlink()


def read_history(model: Path, digest: str) -> TrainingRows | AbsentRows:
    """A model without its rows still predicts, so a fault is kept until it is updated."""
    path = history_path(model)
    pending = _pending_files(path.resolve())
    for candidate in (*pending, Path(f"{model}.history"), path):  # the last one's fault is told
        try:
            return _read(candidate, digest)
        except InputError as error:
            fault = error
    return AbsentRows(
        digest,
        f"its training rows, and {path} {fault}; put the file that was saved with the model "
        "there, or fit it again on all rows",
    )


def _read(path: Path, digest: str) -> TrainingRows:
    try:
        file = path.open("rb")
    except FileNotFoundError:
        raise InputError("is missing") from None
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror})") from None
    with file:
        if not starts_with(file, _DOCUMENT):
            raise InputError("is not an lmtl history file")
        try:
            with ZipFile(file) as archive:
                document = json.loads(archive.read(_DOCUMENT))
                if digest in document["rows"]:
                    saved = decode(
                        document["rows"][digest], partial(read_array, archive, f"{digest}/")
                    )
                    rows: TrainingRows = mapped(model_upgrade(document)(saved), restore)
                    return rows
        except MemoryError:
            raise InputError("needs more memory than there is") from None
        except Exception as error:  # damage can surface in zip, JSON, NumPy or a class's own checks
            raise InputError("is cut or damaged") from error
    raise InputError("belongs to another model, or to another version of this one")


def _pending_files(path: Path) -> list[Path]:
    return list(path.parent.glob(f"{escape(path.name)}-{'[0-9a-f]' * 12}"))
