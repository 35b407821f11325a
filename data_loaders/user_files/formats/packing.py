"""Compressed files, and zip archives of one file."""

import bz2
import gzip
import lzma
from io import BytesIO
from pathlib import PurePosixPath
from typing import Any
from zipfile import ZipFile

from lmtl.data_loaders.user_files.cells.spelling import show
from lmtl.data_loaders.user_files.formats.limits import check_bytes, reading
from lmtl.errors import InputError

_COMPRESSED: dict[str, tuple[Any, tuple[bytes, ...]]] = {
    "a gzip file": (gzip, (b"\x1f\x8b",)),
    "a bzip2 file": (bz2, tuple(b"BZh%d1AY&SY" % level for level in range(1, 10))),
    "an xz file": (lzma, (b"\xfd7zXZ\0",)),
}
_ZIP = b"PK\x03\x04"


def unpack(source: str, content: bytes) -> bytes:
    """What the file holds. A workbook, which is a zip archive too, stays as it is."""
    for kind, (module, starts) in _COMPRESSED.items():
        if content.startswith(starts):
            with reading(source, kind), module.open(BytesIO(content)) as file:
                return _read(source, file)
    if not content.startswith(_ZIP):
        return content
    with reading(source, "an xlsx workbook or a zip archive"), ZipFile(BytesIO(content)) as archive:
        names = archive.namelist()
        if any(name.startswith("xl/") for name in names):
            return content
        if "mimetype" in names or "[Content_Types].xml" in names:
            raise InputError(
                f"{source} is an office document, but no xlsx workbook; save it as one"
            )
        # macOS adds hidden files of its own.
        files = [n for n in names if not (n.endswith("/") or PurePosixPath(n).name.startswith("."))]
        if len(files) != 1:
            raise InputError(
                f"{source} is a zip archive of {show(files) or 'no files'}; unpack it and name one"
            )
        with archive.open(files[0]) as file:
            return _read(source, file)


def _read(source: str, file: Any) -> bytes:
    unpacked = BytesIO()
    while chunk := file.read(1 << 24):
        unpacked.write(chunk)
        check_bytes(source, unpacked.tell())
    return unpacked.getvalue()
