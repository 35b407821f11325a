"""Lifelong multitask learning. Importing this package loads no numerical library."""

from typing import Any
lazy from importlib import import_module

from lmtl.errors import InputError
from lmtl.registry import make_learner
lazy from lmtl.checks import check_learner
lazy from lmtl.intervals.cross_validation import calibrate_intervals
lazy from lmtl.learners.base import Learner
lazy from lmtl.learners.online import OnlineLearner
lazy from lmtl.samples import Samples
lazy from lmtl.saving.model_file import load, load_with_extras, save
lazy from lmtl.task_data import TaskData
lazy from lmtl.task_ids import UNSEEN

__version__ = "0.1.0"
__all__ = [
    "UNSEEN",
    "InputError",
    "Learner",
    "MultitaskClassifier",
    "MultitaskRegressor",
    "OnlineLearner",
    "Samples",
    "TaskData",
    "calibrate_intervals",
    "check_learner",
    "load",
    "load_with_extras",
    "make_learner",
    "save",
]


def __getattr__(name: str) -> Any:
    """The estimators read tables, so they live a layer above this package's own modules."""
    if name not in ("MultitaskClassifier", "MultitaskRegressor"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("lmtl.data_loaders.estimators"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
