"""How large a user's file may be, and the error for one that a library cannot read."""

from collections.abc import Iterator
from contextlib import contextmanager

from lmtl.errors import InputError

#: Of a file once it is unpacked.
MOST_BYTES = 10**9
MOST_CELLS = 10**8
MOST_FEATURES = 5 * 10**7

_MEMORY_PER_BYTE = 12
_MEMORY_PER_CELL = 100


class NoRows(InputError):
    """A file that has no data, as one among several may."""


def check_bytes(source: str, n_bytes: int) -> None:
    if n_bytes > MOST_BYTES:
        found = f"holds at least {n_bytes / 1e9:.1f} GB"
        raise _too_large(source, found, f"{MOST_BYTES / 1e9:g} GB", n_bytes * _MEMORY_PER_BYTE)


def check_cells(source: str, n_cells: int) -> None:
    if n_cells > MOST_CELLS:
        found = f"holds {n_cells:,} cells"
        raise _too_large(source, found, f"{MOST_CELLS:,}", n_cells * _MEMORY_PER_CELL)


@contextmanager
def reading(source: str, kind: str) -> Iterator[None]:
    """Libraries raise nearly anything on a cut or foreign file."""
    try:
        yield
    except InputError, MemoryError:
        raise
    except Exception as error:
        reason = " ".join(str(error).split()) or type(error).__name__
        raise InputError(f"{source} is cut, damaged or not {kind} ({reason})") from error


def _too_large(source: str, found: str, limit: str, memory: int) -> InputError:
    return InputError(
        f"{source} {found}, over the limit of {limit}, and would need about {memory / 1e9:,.0f} GB "
        "of memory; keep fewer rows or columns, or pass arrays to a learner in Python"
    )
