"""A zip of one JSON document and its NumPy arrays, as a model and its history each are."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO
from zipfile import ZipFile, ZipInfo

import numpy as np

from lmtl import __version__
from lmtl.arrays import AnyArray
from lmtl.saving.migrations import MODEL_FORMAT

_NAME_OFFSET = 30  # where a zip file spells the name of its first member


def write_archive(
    path: Path, name: str, document: dict[str, Any], arrays: Mapping[str, Sequence[AnyArray]]
) -> None:
    """`arrays` holds those of each folder."""
    versions = {"format_version": MODEL_FORMAT, "lmtl_version": __version__}
    # A bare ZipInfo has a fixed date, so the same model always gives the same bytes.
    with ZipFile(path, "w") as archive:
        archive.writestr(ZipInfo(name), json.dumps(versions | document))
        for folder, each in arrays.items():
            for number, array in enumerate(each):
                info = ZipInfo(f"{folder}{number}.npy")
                with archive.open(info, "w", force_zip64=True) as member:
                    np.save(member, array, allow_pickle=False)


def starts_with(file: BinaryIO, name: str) -> bool:
    """Whether the file is a zip whose first member has this name, even if it is cut."""
    return file.read(_NAME_OFFSET + len(name)).endswith(name.encode())


def read_array(archive: ZipFile, folder: str, number: int) -> AnyArray:
    with archive.open(f"{folder}{number}.npy") as member:
        array = np.lib.format.read_array(member, allow_pickle=False)
        member.read()  # only reaching a member's end verifies its checksum
    return array
