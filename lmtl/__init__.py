"""Lifelong multitask learning. Importing this package loads no numerical library."""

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
