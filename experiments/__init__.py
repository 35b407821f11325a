"""The harness: task data and learners to records, tables and figures.

Importing this package loads no numerical library.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lmtl.experiments.api import run, tune
    from lmtl.experiments.records.folder import read_run

__all__ = ["read_run", "run", "tune"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = "records.folder" if name == "read_run" else "api"
    return getattr(import_module(f"{__name__}.{module}"), name)
