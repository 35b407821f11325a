"""A fingerprint of a split, by which two runs can tell that they were put to the same test."""

import hashlib

import numpy as np

from lmtl.experiments.evaluate.splits import Split


def split_digest(split: Split) -> str:
    """Covers which rows train and test, and their tasks and targets, but not their features."""
    digest, data = hashlib.sha256(), split.data
    for rows in map(np.sort, (split.train_rows, split.test_rows)):
        digest.update(rows.astype("<i8").tobytes())
        # In single precision, since computed targets round differently on other CPUs.
        with np.errstate(over="ignore"):
            digest.update(data.y[rows].astype("<f4").tobytes())
        if data.task_codes is not None:
            digest.update(data.task_codes[rows].astype("<i8").tobytes())
    return digest.hexdigest()[:16]
