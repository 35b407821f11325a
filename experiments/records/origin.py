"""origin.json: the options and the user's files that a run came from, as they were then.

From it, `lmtl plot` finds the spec again and `lmtl publish` takes the code that really ran.
"""

import hashlib
import os
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from lmtl.experiments.records import files as run_files

ORIGIN = "origin.json"


class Origin(Struct, kw_only=True):
    """Its paths are absolute, but for those among the options."""

    working_folder: str
    run_folder: str
    #: The fields of `Options` that were given.
    options: dict[str, Any]
    #: By path: the spec, those that it extends, and the file of parameters.
    specs: dict[str, bytes] = {}
    code: dict[str, bytes] = {}
    #: Where the code's modules are imported from.
    import_folders: list[str] = []
    #: The SHA-256 of each data file, by path.
    data: dict[str, str] = {}

    def write(self, folder: Path) -> None:
        (folder / ORIGIN).write_bytes(msgspec.json.encode(self))

    def working_folders(self, run_folder: Path) -> list[Path]:
        """Where it is if it moved with the run's folder, as a project does, and where it was."""
        way = os.path.relpath(self.working_folder, self.run_folder)
        return [(run_folder.resolve() / way).resolve(), Path(self.working_folder)]


def read_origin(folder: Path) -> Origin | None:
    """Published and older runs have none."""
    return run_files.decode(folder / ORIGIN, Origin) if (folder / ORIGIN).exists() else None


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def absolute(path: str | Path, folder: str | Path = "") -> Path:
    """Links are not followed, since code looks for a file where its link is."""
    return Path(os.path.normpath(Path(folder).absolute() / Path(path).expanduser()))
