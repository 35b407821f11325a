"""Spam or not, in the inboxes of fifteen users."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy import sparse
lazy from sklearn.datasets import load_svmlight_files

from lmtl.data_loaders.corpus import pack_counts, unpack_counts
from lmtl.data_loaders.fetching import digests, fetch
from lmtl.data_loaders.parse_cache import Arrays, parse_once
from lmtl.data_loaders.tf_idf import TextFeatures, preprocessor_for
from lmtl.task_data import TaskData


def spam(*, features: TextFeatures = "counts") -> TaskData:
    files = fetch("spam")
    arrays = parse_once(_spam_inboxes, files)
    return TaskData(
        unpack_counts(arrays),
        arrays["y"],
        arrays["tasks"],
        preprocessor=preprocessor_for(features),
        sources=digests(files),
    )


def _spam_inboxes(paths: Sequence[Path]) -> Arrays:
    parts = load_svmlight_files(paths, zero_based=False)
    counts, labels = parts[::2], parts[1::2]
    inboxes = [path.name.split("_")[2] for path in paths]
    return pack_counts(sparse.vstack(counts)) | {
        "y": (np.concatenate(labels) > 0).astype(np.float64),
        "tasks": np.repeat(inboxes, [len(each) for each in labels]),
    }
