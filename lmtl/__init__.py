"""Lifelong multitask learning. Importing this package loads no numerical library."""

from lmtl.errors import InputError
from lmtl.registry import make_learner
lazy from lmtl.checks import check_learner
lazy from lmtl.intervals.cross_validation import calibrate_intervals
lazy from lmtl.saving.model_file import load, load_with_extras, save

__version__ = "0.1.0"
__all__ = [
    "InputError",
    "calibrate_intervals",
    "check_learner",
    "load",
    "load_with_extras",
    "make_learner",
    "save",
]
