"""Lifelong multitask learning. Importing this package loads no numerical library."""

from lmtl.errors import InputError
from lmtl.registry import make_learner

__version__ = "0.1.0"
__all__ = ["InputError", "make_learner"]
