"""What the text parsers share: archives, and word counts as cacheable arrays."""

import re
import tarfile
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
from scipy import sparse

from lmtl.arrays import AnyArray, Matrix


def archive_texts(path: Path, pattern: str) -> Iterator[tuple[tuple[str, ...], str]]:
    """For each file whose name ends in `pattern`, the pattern's groups and the Latin-1 text.

    The archive is read as a stream, so none of its members is ever written anywhere.
    """
    with tarfile.open(path, "r|gz") as archive:
        for member in archive:
            match = re.search(f"(?:^|/){pattern}$", member.name)
            if match and member.isfile() and (file := archive.extractfile(member)):
                yield match.groups(), file.read().decode("latin-1")


def pack_counts(counts: Matrix) -> dict[str, AnyArray]:
    counts = sparse.csr_array(counts)
    counts.sum_duplicates()
    counts.eliminate_zeros()
    return {
        "counts": counts.data.astype(np.float32),  # whole numbers far below 2**24
        "indices": counts.indices.astype(np.int32),
        "indptr": counts.indptr.astype(np.int32),
        "shape": np.array(counts.shape),
    }


def unpack_counts(arrays: Mapping[str, AnyArray]) -> Matrix:
    parts = arrays["counts"].astype(np.float64), arrays["indices"], arrays["indptr"]
    return sparse.csr_array(parts, shape=tuple(arrays["shape"]))
