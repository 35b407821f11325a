"""source/ of a published run: the author's specs and code, from which anyone can check it."""

import hashlib
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import chdir, contextmanager, suppress
from dataclasses import dataclass
from os.path import commonpath
from pathlib import Path
from typing import Any, Self

import msgspec
from msgspec import Struct

from lmtl.errors import InputError
from lmtl.experiments.publish.places import Places, is_absolute_path
from lmtl.experiments.records import files as run_files
from lmtl.experiments.records.origin import Origin, absolute, sha256_of
from lmtl.experiments.records.run import RunInfo

FOLDER = "source"
MANIFEST = "source.json"
_PATH_KEYS = ("experiment", "params", "data", "file", "test")
_WORDS = ("title", "caption", "latex", "text")
#: In these, "mine.py::Mine" is a label, and the path to follow is in the entry's name.
_LABELS = (
    "rows",
    "columns",
    "extra_columns",
    "learners",
    "learner",
    "rivals",
    "datasets",
    "against",
)


class Manifest(Struct, kw_only=True):
    """Its paths start from source/, and files have their SHA-256."""

    #: The folder that the paths in run.json start from.
    working_folder: str = "."
    import_folders: list[str] = []
    files: dict[str, str] = {}
    data: dict[str, str] = {}
    #: Whether the data was published too.
    has_data: bool = False

    @classmethod
    def read(cls, folder: Path) -> Self | None:
        if not (folder / MANIFEST).exists():
            return None
        found = run_files.decode(folder / MANIFEST, cls)
        for name in (found.working_folder, *found.import_folders, *found.files, *found.data):
            if Path(name).is_absolute() or ".." in Path(name).parts:
                raise InputError(f"{folder / MANIFEST} names {name}, which is outside {FOLDER}/")
        return found

    @property
    def has_code(self) -> bool:
        return any(name.endswith(".py") for name in self.files)


@dataclass(frozen=True)
class Sources:
    manifest: Manifest
    contents: dict[str, bytes]
    #: Where each data file is now.
    data: dict[str, Path]
    #: The new name of each path that the records may hold.
    respellings: dict[str, str]

    @classmethod
    def of_run(cls, info: RunInfo, origin: Origin, folder: Path) -> Self | None:
        """None if all that it used is built in."""
        contents, working = origin.specs | origin.code, Path(origin.working_folder)
        if not (contents or origin.data):
            return None
        spec = msgspec.json.decode(run_files.encode(info.spec))
        spellings = list(dict.fromkeys([*_paths_in(origin.options), *_paths_in(spec)]))
        spellings += [*contents, *origin.data]
        # The project is where the spec is, or else the code; data can be anywhere.
        first = Path(min(spellings, key=lambda each: str(absolute(each, working)) not in contents))
        first = first.expanduser()
        is_inside = not first.is_absolute() and ".." not in first.parts
        project = working if is_inside else absolute(first, working).parent
        folders = list(map(Path, origin.import_folders))
        # The files of one dataset name its tasks, by their paths below the folder that they share.
        lists = [each.file for each in info.spec.datasets.values() if isinstance(each.file, list)]
        shared = [Path(commonpath(absolute(f, working).parent for f in each)) for each in lists]
        paths = (absolute(each, working) for each in spellings)
        places = Places(project, paths, [*folders, *shared])

        def place(path: str | Path) -> str:
            return places.of(Path(path)).as_posix()

        is_held = places.holds(working)
        start = places.of(working if is_held else project)
        contents |= {path: places.rewritten(Path(path), s) for path, s in origin.specs.items()}
        manifest = Manifest(
            working_folder=start.as_posix(),
            import_folders=[place(each) for each in folders],
            files={place(path): hashlib.sha256(c).hexdigest() for path, c in contents.items()},
            data={place(path): digest for path, digest in origin.data.items()},
        )
        respellings = {each: places.respelled(each, working, start) for each in spellings}
        return cls(
            manifest,
            {place(path): content for path, content in contents.items()},
            {place(path): _moved(Path(path), origin, folder) for path in origin.data},
            {old: new for old, new in respellings.items() if old != new},
        )

    @classmethod
    def of_published(cls, folder: Path) -> Self | None:
        if (manifest := Manifest.read(folder)) is None:
            return None
        if problems := changed_files(folder, manifest):
            raise InputError(f"{folder}: {problems[0]}")
        contents = {name: (folder / FOLDER / name).read_bytes() for name in manifest.files}
        return cls(manifest, contents, {name: folder / FOLDER / name for name in manifest.data}, {})

    def check_data(self) -> None:
        for name, path in self.data.items():
            if not path.is_file() or sha256_of(path) != self.manifest.data[name]:
                raise InputError(f"{path} is gone or has changed since the run; run it again")

    def write(self, folder: Path) -> None:
        for name, content in self.contents.items():
            _with_folder(folder / FOLDER / name).write_bytes(content)
        for name, path in self.data.items() if self.manifest.has_data else ():
            with suppress(shutil.SameFileError):
                shutil.copyfile(path, _with_folder(folder / FOLDER / name))

    def leaks(self) -> Iterator[str]:
        """The lines that still name a path of this machine. Only the author can mend code."""
        for name, content in self.contents.items():
            for number, line in enumerate(content.decode(errors="replace").splitlines(), 1):
                paths = re.findall(r"""(?<=["'\s=])/[^\s"']+""", line)
                if path := next(filter(is_absolute_path, paths), None):
                    yield f"{FOLDER}/{name}, line {number}, holds the absolute path {path}"


def remove_sources(folder: Path, old: Manifest, new: Manifest) -> None:
    """Those that an earlier publication wrote and this one does not. A reviewer's data stays."""
    kept = new.files | (new.data if new.has_data else {})
    for name in (old.files | (old.data if old.has_data else {})).keys() - kept:
        (folder / FOLDER / name).unlink(missing_ok=True)
        for parent in Path(FOLDER, name).parents[:-1]:
            with suppress(OSError):  # not empty
                (folder / parent).rmdir()


def changed_files(folder: Path, manifest: Manifest) -> list[str]:
    return [
        f"{FOLDER}/{name} is {'not the file that was published' if path.exists() else 'missing'}"
        for name, digest in manifest.files.items()
        if not (path := folder / FOLDER / name).is_file() or sha256_of(path) != digest
    ]


@contextmanager
def working_in(folder: Path, manifest: Manifest) -> Iterator[None]:
    """Paths and imports lead to the published files, as they led to the author's."""
    source, earlier = (folder / FOLDER).resolve(), list(sys.path)
    sys.path[:0] = [str(source / each) for each in manifest.import_folders]
    # Version control keeps no empty folder.
    (source / manifest.working_folder).mkdir(parents=True, exist_ok=True)
    try:
        with chdir(source / manifest.working_folder):
            yield
    finally:
        sys.path[:] = earlier
        for name, module in list(sys.modules.items()):  # the next run may have its own
            if str(getattr(module, "__dict__", {}).get("__file__")).startswith(str(source)):
                del sys.modules[name]


def _paths_in(value: Any, key: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for name, each in value.items():
            yield from _paths_in(each, name)
    elif isinstance(value, list):
        for each in value:
            yield from _paths_in(each, key)
    elif isinstance(value, str) and key not in _WORDS:
        if ".py::" in value and (key not in _LABELS or is_absolute_path(value)):
            yield value.partition("::")[0]
        elif is_absolute_path(value) or (key in _PATH_KEYS and set(value) & set("./")):
            yield value


def _moved(path: Path, origin: Origin, run_folder: Path) -> Path:
    if path.exists() or not path.is_relative_to(origin.working_folder):
        return path
    return origin.working_folders(run_folder)[0] / path.relative_to(origin.working_folder)


def _with_folder(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path
