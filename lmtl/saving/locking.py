"""One writer at a time for a model file."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from lmtl.errors import InputError


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Wait for other writers. The lock is beside the file, where all who can write it look."""
    target = path.resolve()
    if not target.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {path.parent}")
    lock_path = target.with_name(f".{target.name[-50:]}.lock")
    lock = FileLock(lock_path, mode=0o666, is_singleton=True)
    try:
        held = lock.acquire()
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    with held:
        try:
            yield
        finally:
            if lock.lock_counter == 1:
                with suppress(OSError):  # a waiter sees that the file has gone, and makes another
                    lock_path.unlink()
