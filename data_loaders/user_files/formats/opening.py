"""A path to a table. The content decides the format, whatever the file's name."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path

import chardet

from lmtl.data_loaders.user_files.cells.table import CellTable
from lmtl.data_loaders.user_files.formats import limits
from lmtl.data_loaders.user_files.formats.delimited import read_delimited
from lmtl.data_loaders.user_files.formats.footer import Known
from lmtl.data_loaders.user_files.formats.frames import Frame, is_frame, read_frame
from lmtl.data_loaders.user_files.formats.matrix_files import (
    is_svmlight,
    read_matlab,
    read_svmlight,
)
from lmtl.data_loaders.user_files.formats.packing import unpack
from lmtl.data_loaders.user_files.formats.typed_files import read_parquet, read_workbook
from lmtl.errors import InputError

type Source = str | os.PathLike[str] | Frame

#: Left free, the detector takes a Western file for Central European or Chinese.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"]
_OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"


def open_table(
    source: Source,
    wanted: Sequence[str],
    sheet: str | None,
    encoding: str | None,
    known: Known | None = None,
) -> tuple[CellTable, dict[str, str]]:
    """The table whose header has the `wanted` names, and the SHA-256 of what was read, by name."""
    if is_frame(source):
        table, sha256 = read_frame(source, wanted)
        return table, {"frame": sha256}
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"data must be a file, or a pandas or Polars frame, not {type(source)}")
    table, sha256 = _open_file(Path(source), wanted, sheet, encoding, known)
    return table, {Path(source).name: sha256}


def _open_file(
    path: Path,
    wanted: Sequence[str],
    sheet: str | None,
    encoding: str | None,
    known: Known | None = None,
) -> tuple[CellTable, str]:
    source = str(path)
    try:
        limits.check_bytes(source, path.stat().st_size)
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {source}: {error.strerror}") from None
    sha256 = hashlib.sha256(content).hexdigest()
    content = unpack(source, content)
    if content.startswith(b"PK\x03\x04"):
        return read_workbook(source, content, wanted, known or {}, sheet), sha256
    if content.startswith(_OLD_WORKBOOK):
        raise InputError(f"{source} is an old or password-protected workbook; save it as .xlsx")
    if sheet is not None:
        raise InputError(f"--sheet was given, but {source} is not an xlsx workbook")
    if content.startswith(b"PAR1\x15"):
        return read_parquet(source, content), sha256
    if content.startswith((b"MATLAB 5.0", b"MATLAB 7.3")):
        return read_matlab(source, content), sha256
    text, codec = _decode(source, content, encoding)
    del content
    if is_svmlight(text):
        return read_svmlight(source, text), sha256
    table = read_delimited(source, text, wanted, known or {})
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
