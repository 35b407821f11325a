"""The page's pictures, as SVG whose text the browser sets, in whatever script it is."""

import io
import math
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from lmtl.arrays import FloatArray
from lmtl.experiments.explanation.columns import BLANK
from lmtl.experiments.explanation.effects import Curve
from lmtl.experiments.explanation.subject import Subject
from lmtl.experiments.explanation.tasks import Comparison
from lmtl.experiments.render.figures import style

_PER_LINE, _MOST_LINES, _MOST_NAMED, _LONGEST_TICK = 3, 12, 24, 16
_GREY = "#6e7781"


@contextmanager
def drawing() -> Iterator[None]:
    with (
        style.house_style(),
        matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "lmtl"}),
    ):
        yield


def effects(subject: Subject, curves: list[Curve], outcome: str) -> str:
    """All on one scale, so that a slight effect looks slight."""
    figure, panels = _panels(len(curves), outcome)
    for axes, each in zip(panels, curves, strict=True):
        axes.set_title(style.label(each.column.name))
        if subject.has_many_classes:
            for place, name in enumerate(subject.classes[:_MOST_LINES]):
                _line(axes, each, each.mean[:, place], name, **style.line_style(place))
            continue
        common = [pair for pair in each.by_task.items() if pair[0] not in subject.units.own]
        for place, (task, mean) in enumerate(common):
            look: dict[str, Any] = style.line_style(place) | {
                "linewidth": 0.9,
                "markersize": 2.5,
                "alpha": 0.8,
            }
            _line(axes, each, mean[:, 0], str(subject.task_ids[task]), **look)
        if not (common and subject.are_rows_shared):
            band = None if each.by_task else each.band[..., 0]
            _line(
                axes,
                each,
                each.mean[:, 0],
                "All rows",
                band,
                color="black",
                linewidth=2,
                marker="o",
                markersize=3,
            )
    if subject.has_many_classes or curves[0].by_task:
        style.add_legend(figure)
    return _encoded(figure)


def own_effects(subject: Subject, curves: list[Curve], task: int) -> str:
    """Those of a task that has a unit of its own, in that unit."""
    figure, panels = _panels(len(curves), f"Prediction for {subject.task_ids[task]}")
    for axes, each in zip(panels, curves, strict=True):
        axes.set_title(style.label(each.column.name))
        _line(
            axes,
            each,
            subject.in_own_unit(each.by_task[task][:, 0], task),
            "",
            **style.line_style(0),
        )
    return _encoded(figure)


def contrasts(subject: Subject, found: list[tuple[int, Curve, Curve]], outcome: str) -> str:
    figure, panels = _panels(len(found), outcome)
    for axes, (task, own, usual) in zip(panels, found, strict=True):
        output = int(np.argmax(np.ptp(own.mean - usual.mean, axis=0)))
        of_class = f" ({subject.classes[output]})" if subject.has_many_classes else ""
        axes.set_title(style.label(f"{subject.task_ids[task]}: {own.column.name}{of_class}"))
        _line(
            axes,
            usual,
            usual.mean[:, output],
            "The usual tasks",
            color=_GREY,
            marker="s",
            markersize=3,
        )
        _line(
            axes,
            own,
            own.mean[:, output],
            "This task",
            color=style.COLOURS[1],
            marker="o",
            markersize=3,
        )
    style.add_legend(figure)
    return _encoded(figure)


def task_map(comparison: Comparison) -> str:
    figure, tasks, places = (
        Figure((6, 3.4), layout="constrained"),
        comparison.tasks,
        comparison.positions,
    )
    axes = figure.add_subplot(xticks=[], yticks=[], facecolor="#f6f8fa")
    axes.spines[:].set_visible(False)
    for place, (group, members) in enumerate(tasks.groupby("group")):
        look: dict[str, Any] = style.line_style(place) | {
            "linestyle": "",
            "markersize": 5,
            "alpha": 0.7,
        }
        name = f"Group {group}" if tasks.group.max() > 1 else None
        axes.plot(*places[members.index].T, gid=name, rasterized=len(tasks) > 500, **look)
    # Chance differences must not fill the picture.
    reach = max(np.abs(places).max(), comparison.spread) or 1
    axes.update_datalim([(-reach, -reach / 2), (reach, reach / 2)])
    axes.set_aspect("equal", "datalim")
    named = np.empty((0, 2))
    for task, at in zip(tasks.task[:_MOST_NAMED], places, strict=False):
        if not (np.abs(named - at) < [reach / 5, reach / 15]).all(axis=1).any():
            axes.annotate(style.label(str(task)), at, (4, 4), textcoords="offset points")
            named = np.vstack([named, at])
    style.add_legend(figure)
    return _encoded(figure)


def _panels(n: int, outcome: str) -> tuple[Figure, list[Axes]]:
    columns, lines = min(n, _PER_LINE), math.ceil(n / _PER_LINE)
    figure = Figure((3.2 * columns + 0.8, 2.3 * lines + 0.6), layout="constrained")
    panels: list[Axes] = []
    for place in range(n):
        panels.append(
            figure.add_subplot(lines, columns, place + 1, sharey=next(iter(panels), None))
        )
        panels[-1].locator_params(nbins=5)
    figure.supylabel(style.label(outcome), fontsize="medium")
    return figure, panels


def _line(
    axes: Axes, curve: Curve, y: FloatArray, name: str, band: FloatArray | None = None, **look: Any
) -> None:
    name, x = style.label(name), curve.values
    if curve.column.kind == "category":
        ticks = [
            style.label(v if len(v) <= _LONGEST_TICK else v[: _LONGEST_TICK - 1] + "…") for v in x
        ]
        is_crowded = len(x) * max(map(len, ticks)) > 36
        slant: dict[str, Any] = {
            "rotation": 50,
            "ha": "right",
            "rotation_mode": "anchor",
            "fontsize": "small",
        }
        axes.set_xticks(range(len(x)), ticks, **(slant if is_crowded else {}))
        axes.set_xlim(-0.5, len(x) - 0.5)
        look |= {"linestyle": "", "markersize": look["markersize"] + 2}
        axes.plot(y, gid=name, **look)
        if band is not None:
            axes.vlines(range(len(x)), *band, color=_GREY, alpha=0.4, linewidth=4)
        return
    is_gap = pd.isna(x)
    axes.plot(x[~is_gap], y[~is_gap], gid=name, **look)
    if band is not None:
        axes.fill_between(x[~is_gap], *band[:, ~is_gap], color=_GREY, alpha=0.2, linewidth=0)
    if is_gap.any():  # in the margin on the right
        beside = axes.get_yaxis_transform()
        axes.plot([1.06], y[is_gap], transform=beside, clip_on=False, **look)
        axes.update_datalim([(0, y[is_gap][0])], updatex=False)
        if not axes.texts:
            axes.text(
                1.06,
                0.01,
                BLANK,
                transform=axes.transAxes,
                ha="center",
                rotation=90,
                fontsize="small",
            )
    if curve.column.kind == "date":
        axes.xaxis.set_major_locator(locator := AutoDateLocator(minticks=2, maxticks=5))  # type: ignore[no-untyped-call]
        axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]


def _encoded(figure: Figure) -> str:
    text = io.BytesIO()
    figure.savefig(text, format="svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{b64encode(text.getvalue()).decode()}"
