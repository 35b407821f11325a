"""A file, several files or a frame to one table."""

import hashlib
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import cast

import chardet

from lmtl.data_loaders.r_tables import RDA, RDS
from lmtl.data_loaders.user_files.cells.spelling import fold, show
from lmtl.data_loaders.user_files.cells.table import CellTable
from lmtl.data_loaders.user_files.formats import limits
from lmtl.data_loaders.user_files.formats.delimited import read_delimited
from lmtl.data_loaders.user_files.formats.expected import Expected
from lmtl.data_loaders.user_files.formats.finding import (
    Paths,
    are_several,
    as_paths,
    find_files,
    partitions,
    short_names,
)
from lmtl.data_loaders.user_files.formats.frames import Frame, is_frame, read_frame
from lmtl.data_loaders.user_files.formats.matrix_files import (
    is_svmlight,
    read_matlab,
    read_svmlight,
)
from lmtl.data_loaders.user_files.formats.packing import unpack
from lmtl.data_loaders.user_files.formats.side_by_side import find_keys, side_by_side
from lmtl.data_loaders.user_files.formats.stacking import stack
from lmtl.data_loaders.user_files.formats.typed_files import read_parquet, read_r, read_workbook
from lmtl.errors import InputError

type Source = Paths | Frame

#: Left free, the detector takes a Western file for Central European or Chinese.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"]
_OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"


def open_table(source: Source, expected: Expected) -> tuple[CellTable, dict[str, str]]:
    """The table, and the SHA-256 of each file or frame that was read, by its name."""
    if is_frame(source):
        table, sha256 = read_frame(source, expected.wanted)
        return table, {"frame": sha256}
    paths = as_paths(cast("Paths", source))
    files, name = find_files(paths), paths[0]
    folders = [partitions(file) for file in files]
    # A folder that all the files share says nothing, unless its column is asked for.
    wanted = set(map(fold, expected.wanted))
    keys = [
        key
        for key in {key: None for each in folders for key in each}
        if fold(key) in wanted or len({each.get(key) for each in folders}) > 1
    ]
    if not are_several(paths):
        table, sha256 = _open_file(files[0], expected)
        return _with_partitions(table, folders[0], keys), {files[0].name: sha256}
    name += f" and {len(paths) - 1:,} more" if len(paths) > 1 else ""
    limits.check_bytes(name, sum(file.stat().st_size for file in files if file.is_file()))
    tables, sources = {}, {}
    for file, short, values in zip(files, short_names(files), folders, strict=True):
        with suppress(limits.NoRows):
            table, sources[short] = _open_file(file, expected)
            tables[str(file)] = _with_partitions(table, values, keys)
    if not tables:
        raise InputError(f"no file in {name} has any rows")
    if expected.header is False and not expected.orders:
        _check_same_width(list(tables.values()))
    opened = list(tables.values())
    shared = find_keys(opened)
    table = side_by_side(name, opened, shared) if shared else stack(name, opened, list(tables))
    if empty := [str(file) for file in files if str(file) not in tables]:
        table.notes.append(f"Found no rows in {show(empty)}.")
    return table, sources


def _with_partitions(table: CellTable, values: dict[str, str], keys: list[str]) -> CellTable:
    added = {k: [values[k]] * len(table) for k in keys if k in values and not table.look_up(k)}
    return replace(table, columns={**table.columns, **added})


def _check_same_width(tables: list[CellTable]) -> None:
    first, *others = tables
    for other in (each for each in others if len(each.columns) != len(first.columns)):
        raise InputError(
            f"{other.source} has {len(other.columns)} columns and {first.source} has "
            f"{len(first.columns)}, but files with no header are joined by position"
        )


def _open_file(path: Path, expected: Expected) -> tuple[CellTable, str]:
    """The content decides the format, whatever the file's name."""
    encoding = expected.encoding
    source = str(path)
    try:
        limits.check_bytes(source, path.stat().st_size)
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {source}: {error.strerror}") from None
    sha256 = hashlib.sha256(content).hexdigest()
    content = unpack(source, content)
    if content.startswith(b"PK\x03\x04"):
        return read_workbook(source, content, expected), sha256
    if content.startswith(_OLD_WORKBOOK):
        raise InputError(f"{source} is an old or password-protected workbook; save it as .xlsx")
    if content.startswith((*RDA, RDS)):
        return read_r(source, content, expected), sha256
    if expected.sheet is not None:
        raise InputError(f"--sheet was given, but {source} is not an xlsx workbook")
    if content.startswith(b"PAR1\x15"):
        return read_parquet(source, content), sha256
    if content.startswith((b"MATLAB 5.0", b"MATLAB 7.3")):
        return read_matlab(source, content), sha256
    text, codec = _decode(source, content, encoding)
    del content
    if is_svmlight(text):
        return read_svmlight(source, text), sha256
    table = read_delimited(source, text, expected)
    if not (encoding or codec.lower().startswith("utf") or text.isascii()):
        table.notes.append(f"Read the text as {codec}; to name another encoding, pass --encoding.")
    return table, sha256


def _decode(source: str, content: bytes, encoding: str | None) -> tuple[str, str]:
    try:
        found = chardet.detect(content, max_bytes=limits.MOST_BYTES, include_encodings=_ENCODINGS)
        codec = encoding or found["encoding"] or "utf-8"
        return content.decode(codec).removeprefix("\ufeff"), codec
    except LookupError, UnicodeError:
        raise InputError(
            f"{source} is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}; name its "
            "encoding with --encoding, or save it as UTF-8 CSV, xlsx or Parquet"
        ) from None
