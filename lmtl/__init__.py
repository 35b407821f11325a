"""Lifelong multitask learning. Importing this package loads no numerical library."""

from importlib import import_module
from typing import TYPE_CHECKING

from lmtl.errors import InputError
from lmtl.registry import make_learner

__version__ = "0.1.0"
__all__ = ["InputError", "check_learner", "load", "load_with_extras", "make_learner", "save"]

_MODULE_OF = {
    "check_learner": "lmtl.checks",
    "load": "lmtl.saving.model_file",
    "load_with_extras": "lmtl.saving.model_file",
    "save": "lmtl.saving.model_file",
}

if TYPE_CHECKING:
    from lmtl.checks import check_learner
    from lmtl.saving.model_file import load, load_with_extras, save
else:

    def __getattr__(name: str) -> object:
        if name not in _MODULE_OF:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_MODULE_OF[name]), name)

    def __dir__() -> list[str]:
        return __all__
