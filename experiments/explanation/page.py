"""An explanation in words and pictures: report.html, or a notebook's cell."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, StrictUndefined

from lmtl.data_loaders.user_files.cells.spelling import counted, show
from lmtl.experiments.explanation.columns import natural_order
from lmtl.experiments.explanation.effects import Curve
from lmtl.experiments.explanation.subject import Subject
from lmtl.experiments.explanation.tasks import Comparison
from lmtl.terminal_text import printable
lazy from lmtl.experiments.explanation import figures

_MOST_DRAWN, _MOST_OWN, _MOST_LINES = 12, 6, 25
#: The summary names the columns that make up this share of the importance.
_MOST_OF_IT = 0.9


@dataclass(frozen=True)
class Page:
    subject: Subject
    columns: pd.DataFrame
    curves: list[Curve]
    words: pd.DataFrame
    comparison: Comparison | None
    weights: pd.DataFrame

    @property
    def outcome(self) -> str:
        """What the numbers on the page are."""
        subject = self.subject
        if subject.scale == "target":
            return f"Prediction of {subject.target}"
        of = "each class" if subject.has_many_classes else subject.classes[1]
        return f"{subject.scale.capitalize()} of {of} ({subject.target})"

    def summary(self) -> list[str]:
        shares = self.columns.importance
        leading = self.columns[shares.cumsum() - shares < _MOST_OF_IT]
        lines = [
            f"Of the importance, {leading.importance.sum():.0%} is in {show(leading.column)}."
            if shares.any()
            else "No column moves the predictions for these rows."
        ]
        if self.comparison is not None:
            tasks = self.comparison.tasks
            odd = tasks.task[tasks.differs]
            lines.append(
                f"{len(odd):,} of {len(tasks):,} tasks {'differs' if len(odd) == 1 else 'differ'} "
                f"from the typical one: {show(odd)}."
                if len(odd)
                else f"None of the {len(tasks):,} tasks is clearly different from the rest."
            )
            if (sizes := tasks.group.value_counts()).gt(1).sum() > 1:
                lines.append(
                    f"The tasks form {len(sizes)} groups; the largest has {sizes.max():,}."
                )
        return lines

    def html(self, *, is_whole: bool) -> str:
        """A whole document, or else a part whose style leaves the page around it alone."""
        environment = Environment(
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            finalize=lambda value: printable(value) if type(value) is str else value,
        )
        environment.filters |= {"number": _number, "counted": counted}
        source = Path(__file__).with_name("report.html.jinja").read_text(encoding="utf-8")
        return environment.from_string(source).render(
            page=self,
            subject=self.subject,
            learner=type(self.subject.learner).__name__,
            has_labels=bool(self.columns.loss_rise.notna().any()),
            is_whole=is_whole,
            most=_MOST_LINES,
        )

    @cached_property
    def pictures(self) -> dict[str, Any]:
        pictures: dict[str, Any] = {}
        with figures.drawing():
            if self.curves:
                drawn = self.curves[:_MOST_DRAWN]
                pictures["effects"] = figures.effects(self.subject, drawn, self.outcome)
                own = [task for task in drawn[0].by_task if task in self.subject.units.own]
                pictures["own"] = [
                    figures.own_effects(self.subject, drawn[:_MOST_OWN], task)
                    for task in own[:_MOST_OWN]
                ]
            if self.comparison is not None:
                pictures["map"] = figures.task_map(self.comparison)
                if found := self.comparison.contrasts:
                    pictures["contrasts"] = figures.contrasts(self.subject, found, self.outcome)
        return pictures

    def described(self, difference: dict[str, Any]) -> str:
        own, typical = _number(difference["own"]), _number(difference["typical"])
        where = f"For {difference['class']}, its" if difference.get("class") else "Its"
        if difference["aspect"] == "unit":
            return f"Its targets have a unit of their own: a spread of {own}, against {typical}."
        if difference["aspect"] == "level":
            return f"{where} level is {own}, against {typical}."
        if self.columns.kind[self.columns.column == difference["column"]].iloc[0] == "number":
            return f"{where} slope is {own} a unit, against {typical}."
        way = ", and runs the other way" if difference["own"] < 0 else ""
        return f"{where} effect has a size of {own.removeprefix('-')}, against {typical}{way}."

    def in_order(self, names: pd.Series) -> list[Any]:
        return sorted(names, key=natural_order)

    def usual_weights(self) -> list[dict[str, Any]]:
        """The lowest, median and highest over the tasks, for the leading columns' terms."""
        place = pd.Series(self.columns.index, self.columns.column).groupby(level=0).min()
        keys = [name for name in ("column", "term", "class") if name in self.weights]
        table = (
            self.weights.groupby(keys, sort=False)
            .weight.agg(["min", "median", "max"])
            .reset_index()
        )
        table = table.assign(place=table.column.map(place), size=-table["median"].abs())
        table = table.sort_values(["place", "size"]).groupby("column", sort=False).head(8)
        return list(table.head(_MOST_LINES).to_dict("records"))


def _number(value: float) -> str:
    if np.isnan(value):
        return ""
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value + 0.0:.3g}"
