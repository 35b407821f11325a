"""Where each of the author's files goes in a published run, with no trace of where it was."""

import os
import re
from collections.abc import Iterable
from itertools import takewhile
from pathlib import Path

from lmtl.experiments.records.origin import absolute

_TOML_STRING = re.compile(r"""(["'])((?:(?!\1)[^\n\\])*)\1""")


class Places:
    """Files in and beside the project keep their layout. Any others go to outside/N."""

    def __init__(self, project: Path, paths: Iterable[Path], folders: Iterable[Path]) -> None:
        """Files that share one of `folders` stay together."""
        self._named, self._project = project, project.resolve()
        self._paths = dict.fromkeys(map(self._canonical, paths))
        reach = self._project if _names_a_user(self._project.parent) else self._project.parent
        near = [path.parent for path in self._paths if path.is_relative_to(reach)]
        self._root = Path(os.path.commonpath([self._project, *near]))
        homes = [*map(self._canonical, folders), *map(_plain_folder, self._paths)]
        self._homes = sorted(set(homes), key=lambda home: (len(home.parts), home))
        self._outside: dict[Path, Path] = {}

    def of(self, path: Path) -> Path:
        if (path := self._canonical(path)).is_relative_to(self._root):
            return path.relative_to(self._root)
        homes = (h for h in self._homes if path.is_relative_to(h) and not _names_a_user(h))
        home = next(homes, path.parent)
        place = self._outside.setdefault(home, Path("outside", str(len(self._outside) + 1)))
        return place / path.relative_to(home)

    def holds(self, folder: Path) -> bool:
        return self._canonical(folder).is_relative_to(self._root)

    def respelled(self, spelling: str, folder: Path, new_folder: Path) -> str:
        """How to name, from the place `new_folder`, what `spelling` named from `folder`."""
        place = self.of(absolute(spelling, folder))
        if Path(os.path.normpath(new_folder / Path(spelling).expanduser())) == place:
            return spelling
        return Path(os.path.relpath(place, new_folder)).as_posix()

    def rewritten(self, spec: Path, content: bytes) -> bytes:
        """A TOML file with its paths leading to the new places, and its comments kept."""

        def respelled(string: re.Match[str]) -> str:
            spelling, separator, rest = string[2].partition("::")
            is_known = self._canonical(absolute(spelling, spec.parent)) in self._paths
            if spelling and (is_known or is_absolute_path(string[2])):
                spelling = self.respelled(spelling, spec.parent, self.of(spec).parent)
            return f"{string[1]}{spelling}{separator}{rest}{string[1]}"

        return _TOML_STRING.sub(respelled, content.decode()).encode()

    def _canonical(self, path: Path) -> Path:
        """Code is known by its real path, and a spec by the one that was typed."""
        if path.is_relative_to(self._named):
            return self._project / path.relative_to(self._named)
        return path.resolve() if path.suffix == ".py" else path


def is_absolute_path(text: str) -> bool:
    """Whether it leads into a folder of this machine, and so is no mere text with slashes."""
    top = re.match(r"(/[^/]+|~)/.", text)
    return top is not None and os.path.isdir(Path(top[1]).expanduser())  # noqa: PTH112


def _names_a_user(folder: Path) -> bool:
    """Whether the paths inside it can hold the name of the home folder."""
    return Path.home().parent.is_relative_to(folder)


def _plain_folder(path: Path) -> Path:
    """Its folder, or for a pattern, the one that holds all its matches."""
    return Path(*takewhile(lambda part: not set(part) & set("*?["), path.parent.parts))
