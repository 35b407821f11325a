"""Writing a file so that a reader finds the old one or the new one, never a part."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from glob import escape
from pathlib import Path

from lmtl.errors import InputError

_NAME_KEPT = 50  # characters; leaves room for the prefix within any file system's limit


@contextmanager
def replacing(path: str | os.PathLike[str], *, durable: bool = True) -> Iterator[Path]:
    """A temporary path to write to, which becomes `path` if the block ends without an error.

    It ends as `path` does, for writers that read the format from the suffix. A new file gets
    ordinary permissions, a replaced file keeps its own, and a symbolic link is written through.
    Unless `durable`, a power cut may leave the file empty.
    """
    given = target = Path(path)
    if os.path.lexists(given):
        if given.is_dir():
            raise InputError(f"cannot write {given}: it is a folder")
        if given.exists() and not given.is_file():
            yield given  # a pipe or a device must not be replaced by a file
            return
        target = given.resolve()
    temporary = target.with_name(f".{os.urandom(6).hex()}-{given.name[-_NAME_KEPT:]}")
    try:
        temporary.touch(exist_ok=False)
    except OSError as error:
        raise InputError(f"cannot write {given}: {error.strerror}") from None
    try:
        if target.exists():
            shutil.copymode(target, temporary)
        yield temporary
        if durable:
            flush_to_disk(temporary)
        temporary.replace(target)
    except BaseException:
        temporary.unlink(missing_ok=True)
        raise


def remove_leftovers(path: Path) -> None:
    """The temporary files of writers that were killed. No other writer may be at work."""
    for each in path.resolve().parent.glob(f".{'[0-9a-f]' * 12}-{escape(path.name[-_NAME_KEPT:])}"):
        each.unlink(missing_ok=True)


def flush_to_disk(path: Path) -> None:
    with path.open("r+b") as file:
        os.fsync(file.fileno())
