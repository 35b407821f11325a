"""Keeps the arrays that a slow parser made, so that it runs once for the same files and code."""

import hashlib
import inspect
import zipfile
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from io import BytesIO
from pathlib import Path

import numpy as np

from lmtl.arrays import AnyArray
from lmtl.atomic import replacing
from lmtl.data_loaders.fetching import FetchedFile, digests
from lmtl.data_loaders.folders import cache_folder
from lmtl.errors import InputError

type Arrays = dict[str, AnyArray]
type Parser = Callable[[Sequence[Path]], Arrays]

#: Parsers share its code, so it is part of every key.
_SHARED_CODE = Path(__file__).with_name("corpus.py")


def parse_once(parse: Parser, files: Sequence[FetchedFile]) -> Arrays:
    """`parse` of the files' paths. A damaged or unwritable cache costs only time."""
    digest = hashlib.sha256(repr(digests(files)).encode())
    for code in (Path(inspect.getfile(parse)), _SHARED_CODE):
        digest.update(code.read_bytes())
    # One file a parser, with the key inside, so that outdated parses do not pile up.
    path = cache_folder() / "parsed" / f"{parse.__name__.strip('_')}.npz"
    # Damage to a zip file or an array's header can raise nearly anything.
    with suppress(Exception):
        return _read(path, digest.hexdigest())
    arrays = parse([each.path for each in files])
    with suppress(OSError, InputError):
        _write(path, digest.hexdigest(), arrays)
    return arrays


def _label(key: str, names: Iterable[str]) -> bytes:
    """Lists the arrays too, as damage to a zip's directory can hide one with no other sign."""
    return " ".join([key, *names]).encode()


def _read(path: Path, key: str) -> Arrays:
    with zipfile.ZipFile(path) as archive:
        if archive.comment != _label(key, archive.namelist()):
            raise LookupError(key)
        # ZipFile.read checks each member's CRC, which np.load can stop short of.
        return {name: np.load(BytesIO(archive.read(name))) for name in archive.namelist()}


def _write(path: Path, key: str, arrays: Arrays) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path, durable=False) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        archive.comment = _label(key, arrays)
        for name, array in arrays.items():
            with archive.open(name, "w") as member:
                np.save(member, array, allow_pickle=False)
