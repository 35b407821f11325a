"""Keeps the arrays that a slow parser made, so that it runs once for the same files and code."""

import hashlib
import inspect
import zipfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeAlias

import numpy as np

from lmtl.arrays import AnyArray
from lmtl.data_loaders.fetching import FetchedFile, digests
from lmtl.data_loaders.folders import cache_folder

Arrays: TypeAlias = dict[str, AnyArray]
Parser: TypeAlias = Callable[[Sequence[Path]], Arrays]

#: Parsers share its code, so it is part of every key.
_SHARED_CODE = Path(__file__).with_name("corpus.py")


def parse_once(parse: Parser, files: Sequence[FetchedFile]) -> Arrays:
    """`parse` of the files' paths. A damaged or unwritable cache costs only time."""
    key = hashlib.sha256(repr(digests(files)).encode())
    for code in (Path(inspect.getfile(parse)), _SHARED_CODE):
        key.update(code.read_bytes())
    path = cache_folder() / "parsed" / f"{parse.__name__.strip('_')}-{key.hexdigest()[:32]}.npz"
    # Damage to a zip file or an array's header can raise nearly anything.
    with suppress(Exception):
        return _read(path)
    arrays = parse([each.path for each in files])
    with suppress(OSError):
        _write(path, arrays)
    return arrays


def _read(path: Path) -> Arrays:
    with zipfile.ZipFile(path) as archive:
        # A damaged header or directory can shorten an array or hide it with no other sign.
        if archive.testzip() or archive.comment != repr(archive.namelist()).encode():
            raise zipfile.BadZipFile(path)
        return {
            name: np.lib.format.read_array(archive.open(name), allow_pickle=False)
            for name in archive.namelist()
        }


def _write(path: Path, arrays: Arrays) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent) as folder:
        temporary = Path(folder) / path.name
        with zipfile.ZipFile(temporary, "w") as archive:
            archive.comment = repr(list(arrays)).encode()
            for name, array in arrays.items():
                with archive.open(name, "w") as member:
                    np.lib.format.write_array(member, array, allow_pickle=False)
        temporary.replace(path)
