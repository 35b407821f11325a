"""The one place that knows older formats, of model files and of run folders.

When what a release stored changes, raise the format's number and list the steps from the last one.
A step works on plain data and imports none of the classes, which will go on changing.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from lmtl import __version__
from lmtl.saving.encoding import Saved, mapped
from lmtl.saving.migrations import (
    auto_1,
    core_1,
    file_model_1,
    kernel_1,
    layout_1,
    lifelong_1,
    losses_1,
    names_1,
    reference_1,
    runs_1,
)

MODEL_FORMAT = 2
RUN_FORMAT = 2

#: The steps from each format to the next. Each sees every object, innermost first, and changes
#: its name or state in place.
_MODEL_STEPS: dict[int, list[Callable[[Saved], None]]] = {
    1: [
        names_1.upgrade,
        layout_1.upgrade,
        kernel_1.upgrade,
        losses_1.upgrade,
        core_1.upgrade,
        auto_1.upgrade,
        lifelong_1.upgrade,
        reference_1.upgrade,
        file_model_1.upgrade,
    ],
}
#: The same for run folders. A step changes the document of run.json in place.
_RUN_STEPS: dict[int, list[Callable[[dict[str, Any]], None]]] = {1: [runs_1.upgrade]}


class NewerFormat(ValueError):
    """A later lmtl wrote the file."""


def model_upgrade(document: dict[str, Any]) -> Callable[[Any], Any]:
    """What brings a decoded value of this model file to the present format."""
    steps = _steps(document, MODEL_FORMAT, _MODEL_STEPS)

    def apply(step: Callable[[Saved], None], saved: Saved) -> Saved:
        step(saved)
        return saved

    def upgrade(value: Any) -> Any:
        for step in steps:
            value = mapped(value, partial(apply, step))
        return value

    return upgrade


def upgrade_run(document: dict[str, Any]) -> None:
    """Bring the document of a run.json to the present format."""
    for step in _steps(document, RUN_FORMAT, _RUN_STEPS):
        step(document)
    document["format_version"] = RUN_FORMAT


def _steps[Step](
    document: dict[str, Any], present: int, steps: dict[int, list[Step]]
) -> list[Step]:
    found = document.get("format_version")
    if type(found) is not int or found < 1:
        raise ValueError(f"its format version is {found!r}")
    if found > present:
        writer = f" ({document['lmtl_version']})" if "lmtl_version" in document else ""
        raise NewerFormat(
            f"a newer lmtl{writer} wrote it, in format {found}, and lmtl {__version__} reads up "
            f"to format {present}; upgrade lmtl to read it"
        )
    return [step for older in range(found, present) for step in steps[older]]
