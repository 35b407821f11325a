"""How much memory this process can still take, and the refusal of a job that needs more."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from lmtl.errors import InputError

#: A smaller need is not checked: reading the limits takes longer than a stream's whole call.
_NEGLIGIBLE = 2**24
_MEMBERSHIPS, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
#: By controller (none in cgroup v2): the limit's file, the usage's, and the statistics that count
#: cached files, which the kernel frees on demand.
_GROUP_FILES = {
    "": ("memory.max", "memory.current", ("active_file", "inactive_file")),
    "memory": (
        "memory.limit_in_bytes",
        "memory.usage_in_bytes",
        ("total_active_file", "total_inactive_file"),
    ),
}


def check_memory(n_bytes: float, who: str, purpose: str, advice: str) -> None:
    """Refuse to take `n_bytes` beyond what is held already, if they are not available."""
    if n_bytes > _NEGLIGIBLE and n_bytes > (available := available_memory()):
        raise InputError(
            f"{who} would need about {_in_words(n_bytes)} of memory for {purpose}, but "
            f"{_in_words(available)} is available; {advice}"
        )


def available_memory() -> int:
    """In bytes, within the limits of a container, a batch job and `ulimit -v`."""
    rooms = [psutil.virtual_memory().available]
    if sys.platform == "linux":
        process = psutil.Process()
        limit, _ = process.rlimit(psutil.RLIMIT_AS)
        if limit != psutil.RLIM_INFINITY:
            rooms.append(limit - process.memory_info().vms)
        with suppress(OSError):  # a kernel without control groups
            rooms += _rooms_in_groups()
    return max(0, min(rooms))


def _rooms_in_groups() -> Iterator[int]:
    """What is left under the limit of this process's control group, and of each one above it."""
    for line in _MEMBERSHIPS.read_text().splitlines():
        _, controller, group = line.split(":", 2)
        if controller not in _GROUP_FILES:
            continue
        limit, usage, cached = _GROUP_FILES[controller]
        for path in (Path(group), *Path(group).parents):
            folder = _GROUPS / controller / path.relative_to("/")
            with suppress(OSError, ValueError):  # hidden from a container, or the limit "max"
                room = int((folder / limit).read_text()) - int((folder / usage).read_text())
                statistics = map(str.split, (folder / "memory.stat").read_text().splitlines())
                yield room + sum(int(size) for name, size in statistics if name in cached)


def _in_words(n_bytes: float) -> str:
    return f"{n_bytes / 1e9:,.1f} GB" if n_bytes >= 1e9 else f"{n_bytes / 1e6:.0f} MB"
