"""Figures that are drawn at the size at which a paper prints them."""

import math
import re
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator

#: Times-like, as most papers are. Relative sizes such as "small" stay at 7 points or more.
SETTINGS: Any = {
    "font.family": ["STIXGeneral", "DejaVu Sans"],
    "mathtext.fontset": "stix",
    "font.size": 8.5,
    "axes.titlesize": 8.5,
    "axes.titlepad": 4,
    "axes.labelpad": 2.5,
    "axes.linewidth": 0.6,
    "xtick.labelsize": 8,
    "ytick.labelsize": 8,
    "xtick.major.size": 2.5,
    "ytick.major.size": 2.5,
    "xtick.major.pad": 2,
    "ytick.major.pad": 2,
    "legend.fontsize": 8,
    "legend.columnspacing": 1.2,
    "legend.handletextpad": 0.5,
    "legend.labelspacing": 0.3,
    "legend.borderaxespad": 0.1,
}

_TALLEST = 7.5
#: The shares of its size on a screen to which a panel can shrink.
_NARROWEST, _LOWER = 0.38, 0.72


def grid(
    n: int, size: tuple[float, float], per_line: int, width: float, *, keeps_shape: bool
) -> tuple[int, int, float]:
    """Lines, columns and the height of all, for panels that would have `size` on a screen."""
    most = max(1, int(width / (_NARROWEST * size[0])))
    lines = math.ceil(n / min(most, per_line if per_line < 3 else most))
    columns = math.ceil(n / lines)
    height = min(0.4 * width / columns + 0.95, 2.2) if keeps_shape else _LOWER * size[1]
    return lines, columns, min(lines * height, _TALLEST)


def tighten(figure: Figure) -> None:
    """Say once what neighbouring panels share, and break the labels that overrun their panel."""
    panels = [axes for axes in figure.axes if axes.get_label() != "<colorbar>"]
    rows = [
        (axes.get_ylim(), [each.get_text() for each in axes.get_yticklabels()]) for axes in panels
    ]
    labels = [axes.get_ylabel() for axes in panels]
    for at, axes in enumerate(panels):
        if (place := axes.get_subplotspec()) and not place.is_first_col():
            if rows[at] == rows[at - 1]:
                axes.tick_params(labelleft=False)
            if labels[at] == labels[at - 1]:
                axes.set_ylabel("")
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    for axes in figure.axes:
        _break_labels(axes, figure)
        _thin_ticks(axes, figure)


def _thin_ticks(axes: Axes, figure: Figure) -> None:
    """No more numbers along the bottom than have room."""
    if type(locator := axes.xaxis.get_major_locator()) is MaxNLocator:
        widest = max(each.get_window_extent().width for each in axes.get_xticklabels())
        if (room := int(axes.bbox.width / (widest + 0.1 * figure.dpi))) < len(
            axes.get_xticks()
        ) - 2:
            locator.set_params(nbins=max(room, 2))


def _break_labels(axes: Axes, figure: Figure) -> None:
    box, slack = axes.get_window_extent(), 0.1 * figure.dpi
    for text in (axes.title, axes.xaxis.label):
        _break(text, text.get_window_extent().width, box.width + slack)
    _break(axes.yaxis.label, axes.yaxis.label.get_window_extent().height, box.height + 2 * slack)


def _break(text: Text, length: float, room: float) -> None:
    """At the spaces outside maths that are nearest to even shares of it."""
    source = text.get_text()
    spaces = [m.start() for m in re.finditer(r"\\.|\$[^$]*\$| ", source) if m[0] == " "]
    n_lines = math.ceil(length / room)
    for line in range(1, n_lines) if spaces else ():
        at = min(spaces, key=lambda space: abs(space - line * len(source) / n_lines))
        source = f"{source[:at]}\n{source[at + 1 :]}"
    text.set(text=source, linespacing=1.0)
