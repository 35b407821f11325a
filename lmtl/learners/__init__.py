"""Every learner under its class name, imported on first use."""

from typing import Any

from lmtl.registry import LEARNERS, Entry

_BY_CLASS_NAME = {entry.class_name: entry for entry in LEARNERS.values()}
# It needs an estimator, so it has no registry name.
_BY_CLASS_NAME["PerTask"] = Entry("reference.per_task:PerTask", (), "")

__all__ = list(_BY_CLASS_NAME)


def __getattr__(name: str) -> Any:
    if name not in _BY_CLASS_NAME:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return _BY_CLASS_NAME[name].load()


def __dir__() -> list[str]:
    return __all__
