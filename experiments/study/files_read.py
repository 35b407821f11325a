"""Notes which of the user's code a study loads, and which data files it opens."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from types import FrameType
from typing import Any

from lmtl.data_loaders.folders import cache_folder, data_folder
from lmtl.experiments.execute.code_digests import ModuleCode, is_installed

#: What these open is theirs, even when the user's code called them.
_OWN_READERS = ("importlib", "_frozen_importlib", "linecache", "lmtl.experiments")
_FETCHING = "lmtl.data_loaders.fetching"
#: What this opens is the user's, whoever called it.
_USER_FILES = "lmtl.data_loaders.user_files"
_SYSTEM = ("/proc", "/sys", "/dev", "/etc", "/usr/share", "/usr/lib")


@dataclass
class FilesRead:
    code: dict[str, bytes] = field(default_factory=dict)
    import_folders: dict[str, None] = field(default_factory=dict)
    opened: dict[str, None] = field(default_factory=dict)

    @property
    def data(self) -> list[Path]:
        others = [*map(Path, _SYSTEM), data_folder(), cache_folder()]
        return [
            path
            for path in map(Path, self.opened)
            if str(path) not in self.code and path.is_file() and not is_installed(str(path))
            if not any(path.is_relative_to(folder) for folder in others)
        ]


_READ: ContextVar[FilesRead | None] = ContextVar("read", default=None)


@contextmanager
def noting_files() -> Iterator[FilesRead]:
    _listen()
    with _READ.set(read := FilesRead()):
        yield read


def note_code(modules: Mapping[str, ModuleCode]) -> None:
    if (read := _READ.get()) is not None:
        for name, module in modules.items():
            if module.path:
                read.code[str(path := Path(module.path).absolute())] = module.content
                depth = name.count(".") + (module.folders is not None)
                read.import_folders[str(path.parents[depth])] = None


@cache
def _listen() -> None:
    sys.addaudithook(_note_opening)  # once, as a hook cannot be removed


def _note_opening(event: str, arguments: tuple[Any, ...]) -> None:
    if event != "open" or (read := _READ.get()) is None:
        return
    path, _, flags = arguments
    is_read = not isinstance(path, int) and not flags & (os.O_WRONLY | os.O_RDWR)
    if is_read and _is_for_the_user(sys._getframe().f_back):
        read.opened[os.path.abspath(os.fsdecode(path))] = None  # noqa: PTH100, as links must stay


def _is_for_the_user(frame: FrameType | None) -> bool:
    while frame is not None:
        module, file = str(frame.f_globals.get("__name__")), frame.f_code.co_filename
        if module.startswith((*_OWN_READERS, _FETCHING)):
            return False
        if module.startswith(_USER_FILES):
            return True
        if not (module.partition(".")[0] == "lmtl" or file.startswith("<") or is_installed(file)):
            return True
        frame = frame.f_back
    return False
