"""How one table or figure is set: its own keys, over those of the spec's [presentation]."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Literal

from lmtl.experiments.analysis.lookup import Lookup
from lmtl.experiments.evaluate.metric_names import Metric
from lmtl.experiments.records.run import DatasetInfo
from lmtl.experiments.spec.schema import FloatSpec, Spec

#: The narrowest of the usual conference styles, so that type is not scaled down in any of them.
_INCHES = {"one-column": 3.25, "two-column": 6.75}
_WIDEST_COLUMN = 4.0
_ARROWS = {+1: " ↑", -1: " ↓", 0: ""}


@dataclass(frozen=True)
class Look:
    digits: int | dict[str, int] | None = None
    arrows: bool = False
    spread: bool = True
    show_published: bool = True
    notes: Literal["inside", "after", "none"] = "after"
    #: In inches. Without one, a table or figure takes the room that it needs.
    width: float | None = None
    caption: str = ""
    label: str = ""

    @property
    def is_for_paper(self) -> bool:
        """Whether it gets a LaTeX float in a file of its own."""
        return bool(self.width or self.caption or self.label)

    @property
    def spans_columns(self) -> bool:
        return (self.width or 0) > _WIDEST_COLUMN

    def digits_of(self, metric: str) -> int | None:
        return self.digits.get(metric) if isinstance(self.digits, dict) else self.digits

    def arrow(self, metric: Metric) -> str:
        return _ARROWS[metric.sign] if self.arrows else ""

    def heading(self, metric: Metric) -> str:
        return metric.title + self.arrow(metric)


def look_of(spec: Spec, item: FloatSpec) -> Look:
    given = {
        field.name: value
        for section in (spec.presentation, item)
        for field in fields(Look)
        if (value := getattr(section, field.name, None)) is not None
    }
    if "width" in given:
        given = {"notes": "inside"} | given | {"width": _INCHES.get(given["width"], given["width"])}
    return Look(**given)


def chosen_datasets(lookup: Lookup, rows: Sequence[str]) -> list[DatasetInfo]:
    """Those that `rows` names, in its order, or all. A sweep's name stands for all its values."""
    named = [each for row in rows for each in lookup.datasets if row in (each.entry, each.label)]
    return list({each.label: each for each in named}.values()) if rows else lookup.datasets


def chosen_columns(lookup: Lookup, columns: Sequence[str]) -> list[str]:
    """Those of `columns` that were run, in its order, or all."""
    run = lookup.spec.columns
    return [label for label in dict.fromkeys(columns or run) if label in run]
