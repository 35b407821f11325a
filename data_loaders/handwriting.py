"""Handwritten digits. Each class is a task, against the other nine, on the same rows."""

import gzip
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np
from scipy.io import loadmat
lazy from sklearn.datasets import load_digits

from lmtl.arrays import AnyArray
from lmtl.data_loaders.fetching import FetchedFile, digests, fetch
from lmtl.task_data import TaskData


def mnist(*, pixels: Literal["unit", "raw"] = "unit") -> TaskData:
    files = fetch("mnist")
    images, labels = (_read_idx(each.path) for each in files)
    X = images.reshape(len(images), -1)
    return _one_against_rest(X / 255 if pixels == "unit" else X, labels, files)


def small_mnist() -> TaskData:
    return _pool_kang_splits(fetch("small-mnist"))


def usps() -> TaskData:
    return _pool_kang_splits(fetch("usps"))


def usps_raw() -> TaskData:
    test, train = files = fetch("usps-raw")
    table = np.vstack([np.loadtxt(each.path, ndmin=2) for each in (train, test)])
    return _one_against_rest(table[:, 1:], table[:, 0], files)


def digits() -> TaskData:
    X, labels = load_digits(return_X_y=True)
    return _one_against_rest(X / 16, labels, [])


def _read_idx(path: Path) -> AnyArray:
    """An IDX file of bytes: its fourth byte counts the dimensions, whose sizes follow."""
    content = gzip.decompress(path.read_bytes())
    shape = np.frombuffer(content, ">u4", count=content[3], offset=4)
    return np.frombuffer(content, np.uint8, offset=4 + shape.nbytes).reshape(shape.tolist())


def _pool_kang_splits(files: Sequence[FetchedFile]) -> TaskData:
    variables = loadmat(files[0].path)
    X, labels = (
        np.vstack([variables[f"digit_{part}{kind}"] for part in ("train", "valid", "test")])
        for kind in "xy"
    )
    return _one_against_rest(X, labels.ravel(), files)


def _one_against_rest(X: AnyArray, labels: AnyArray, files: Sequence[FetchedFile]) -> TaskData:
    classes = np.unique(labels)
    return TaskData(
        np.ascontiguousarray(X, np.float64),
        (labels[:, None] == classes).astype(np.float64),
        task_names=tuple(int(each) for each in classes),
        sources=digests(files),
    )
