"""The files that paths, globs and folders stand for, and what their paths say about them."""

import glob
import os
import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, Literal
from urllib.parse import unquote

from lmtl.errors import InputError

type StrPath = str | os.PathLike[str]
type Paths = StrPath | Sequence[StrPath]
type PathPart = Literal["file", "folder"]

#: What lies beside data: hidden files, Spark's _SUCCESS, Excel's locks, documents and models.
_NO_DATA = re.compile(
    r"[._].*|~\$.*|(?:readme|licen[cs]e|sha\d+sums)(?:\..*)?|thumbs\.db|desktop\.ini"
    r"|.*\.(?:md|pdf|html|lmtl)",
    re.IGNORECASE,
)
_ENDING = re.compile(r"(?<=.)(?:\.[a-z]{2,8})?(?:\.(?:gz|bz2|xz|zip))?$", re.IGNORECASE)
_TRAIN = "train(?:ing)?"
_ANY_PART = rf"{_TRAIN}|test(?:ing)?|dev|val|valid|validation"
_SHARD = re.compile(r"part[-_.]?\d.*|.*\d-of-\d+", re.IGNORECASE)
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def as_paths(paths: Paths) -> list[str]:
    listed: Sequence[Any] = paths if isinstance(paths, list | tuple) else [paths]
    for each in listed:
        if not isinstance(each, str | os.PathLike):
            raise InputError(
                f"the data must be files, or one pandas or Polars frame, not {type(each).__name__}"
            )
    if not listed:
        raise InputError("the list of data files is empty")
    return [os.fspath(each) for each in listed]


def are_several(paths: Paths) -> bool:
    """A folder or a glob is, even while it has one file."""
    first, *others = as_paths(paths)
    return bool(others) or Path(first).is_dir() or _is_glob(first)


def find_files(paths: Paths) -> list[Path]:
    """Each file once: in the order given, and by name within a folder or a glob."""
    found: dict[Path, Path] = {}
    for text in as_paths(paths):
        if not are_several(text):
            files = [Path(text)]
        else:
            matches = glob.glob(text, recursive=True) if _is_glob(text) else []  # noqa: PTH207
            files = sorted(
                [file for match in map(Path, matches) for file in _data_at(match)]
                if _is_glob(text)
                else _data_in(Path(text))
            )
        if not files:
            raise InputError(f"found no data file in {text}")
        for file in files:
            found.setdefault(file.resolve(), file)
    return list(found.values())


def short_names(files: Sequence[Path]) -> list[str]:
    """The paths below the folder that they share."""
    whole = [Path(os.path.abspath(file)) for file in files]  # noqa: PTH100 (links keep their names)
    shared = os.path.commonpath([each.parent for each in whole])
    return [each.relative_to(shared).as_posix() for each in whole]


def partitions(file: Path) -> dict[str, str]:
    """The columns that Spark, Hive and pyarrow write as folders, such as year=2024."""
    pairs = (part.partition("=") for part in file.parent.parts)
    return {
        unquote(name): "" if value == _NULL_PARTITION else unquote(value)
        for name, sign, value in pairs
        if name and sign
    }


def naming_part(files: Sequence[Path]) -> PathPart | None:
    """What tells tasks apart: books.tsv from dvd.tsv, or books/train.tsv from dvd/train.tsv.

    None for the pieces of one table.
    """
    names = {_without_parts(_stem(file)) for file in files}
    is_partitioned = len({repr(partitions(file)) for file in files}) > 1
    if is_partitioned:
        return None
    are_shards = all(map(_SHARD.fullmatch, names))
    if (len(names) == 1 or are_shards) and len({file.absolute().parent for file in files}) > 1:
        return "folder"
    return None if are_shards else "file"


def task_names(files: Sequence[Path], part: PathPart, known: Collection[str] = ()) -> list[str]:
    """books_train and books_test are one task, but blood_test alone keeps its name."""
    if part == "folder":
        return [file.absolute().parent.name for file in files]
    stems = list(map(_stem, files))
    has_parts = any(_without_parts(stem, _TRAIN) != stem for stem in stems)
    return [
        short if short and stem not in known and (has_parts or short in known) else stem
        for stem, short in zip(stems, map(_without_parts, stems), strict=True)
    ]


def _is_glob(text: str) -> bool:
    return bool(re.search(r"[*?]|\[.+\]", text)) and not Path(text).exists()


def _data_at(path: Path) -> list[Path]:
    if _NO_DATA.fullmatch(path.name):
        return []
    return _data_in(path) if path.is_dir() else [path]


def _data_in(folder: Path) -> list[Path]:
    if (folder / "_delta_log").is_dir():
        raise InputError(
            f"{folder} is a Delta table, whose files hold deleted rows too; pass it as a frame"
        )
    try:
        return [file for each in folder.iterdir() for file in _data_at(each)]
    except OSError as error:
        raise InputError(f"cannot read {folder}: {error.strerror}") from None


def _stem(file: Path) -> str:
    return _ENDING.sub("", file.name, count=1)


def _without_parts(stem: str, words: str = _ANY_PART) -> str:
    return re.sub(rf"(?i)^(?:{words})(?:[-_. ]|$)|[-_. ](?:{words})(?=[-_. ]|$)", "", stem)
