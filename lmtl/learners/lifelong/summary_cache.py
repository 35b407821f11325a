"""The summaries that tuning candidates share, within a fixed amount of memory."""

from collections.abc import Callable, Hashable
from typing import Any, Protocol, TypeVar

MOST_BYTES = 2**29


class Measured(Protocol):
    @property
    def n_bytes(self) -> int: ...


T = TypeVar("T", bound=Measured)


class SummaryCache:
    """Forgets what was used longest ago."""

    def __init__(self) -> None:
        self._entries: dict[Hashable, Any] = {}
        self.n_bytes = 0

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        if key in self._entries:
            value: T = self._entries.pop(key)
        else:
            value = compute()
            self.n_bytes += value.n_bytes
        self._entries[key] = value
        while self.n_bytes > MOST_BYTES:
            self.n_bytes -= self._entries.pop(next(iter(self._entries))).n_bytes
        return value
