"""Fingerprints of data and libraries, for the keys of stored cells."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import fields
from functools import cache, partial
from importlib.metadata import version
from types import FunctionType
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from lmtl.experiments.execute.code_digests import module_digest
from lmtl.experiments.study.user_code import UserCode
from lmtl.task_data import TaskData

NUMERIC_LIBRARIES = ("numpy", "scipy", "scikit-learn", "pandas")


@cache
def library_versions() -> dict[str, str]:
    return {name: version(name) for name in NUMERIC_LIBRARIES}


def data_digest(data: TaskData) -> str:
    """Covers the content and the code that will preprocess or redraw it, but no file name."""
    digest = hashlib.sha256()
    _feed(data, digest.update)
    return digest.hexdigest()


def _feed(value: Any, update: Callable[[Any], None]) -> None:
    parts: Any = ()
    if isinstance(value, np.ndarray):
        update(f"{value.dtype}{value.shape}".encode())
        is_text = value.dtype.kind in "OT"
        update(repr(value.tolist()).encode() if is_text else value.ravel().view(np.uint8))
    elif sparse.issparse(value):
        parts = (value.shape, value.data, value.indices, value.indptr)
    elif isinstance(value, pd.DataFrame):
        parts = [(name, str(column.dtype), column.to_numpy()) for name, column in value.items()]
    elif isinstance(value, TaskData):
        parts = [getattr(value, each.name) for each in fields(value) if each.name != "sources"]
    elif isinstance(value, partial):
        parts = (value.func, value.args, value.keywords)
    elif isinstance(value, FunctionType | type):
        parts = (value.__qualname__, module_digest(value.__module__))
    elif isinstance(value, Mapping):
        parts = list(value.items())
    elif isinstance(value, list | tuple):
        parts = value
    elif isinstance(value, UserCode):
        parts = (value.digest,)
    elif hasattr(value, "__dict__"):
        parts = (type(value), vars(value))
    else:
        update(repr(value).encode())
    update(b"(")
    for part in parts:
        _feed(part, update)
    update(b")")
