"""One look for all figures: colour-blind-safe, and legible in grey through markers and dashes."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from lmtl.experiments.render.figures import paper
from lmtl.experiments.render.figures.labels import label as label

#: Okabe and Ito's palette, less its yellow.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
DIVERGING = "RdBu"
_MARKERS = "osD^vPX<>"
_DASHES = ("-", "--", "-.", ":")
#: In inches, while a figure is drawn for a paper.
_WIDTH: ContextVar[float | None] = ContextVar("width", default=None)

_SETTINGS: Any = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "text.usetex": False,
}


@contextmanager
def house_style(width: float | None = None, *, maths: bool = False) -> Iterator[None]:
    """With `maths`, all text must pass through `label`, or a task called $x_1$ loses its name."""
    settings = _SETTINGS | {"text.parse_math": maths} | (paper.SETTINGS if width else {})
    with matplotlib.rc_context(settings), warnings.catch_warnings(), _WIDTH.set(width):
        warnings.filterwarnings("ignore", "Glyph .* missing from")  # the tables hold the full names
        yield


def save(figure: Figure, stem: Path) -> Path:
    """As PNG and PDF, with no time stamp, so that the same records give the same bytes."""
    png = stem.with_suffix(".png")
    figure.savefig(png, dpi=300 if _WIDTH.get() else 150, metadata={"Software": None})
    figure.set_layout_engine("none")  # laying out again would cost as much as drawing
    figure.savefig(stem.with_suffix(".pdf"), metadata={"CreationDate": None, "Producer": None})
    return png


def panel_grid(
    n: int, size: tuple[float, float], per_line: int = 3, *, keeps_shape: bool = False
) -> tuple[Figure, list[Axes]]:
    """`size` is a panel's on a screen. With `keeps_shape`, a narrower panel is lower too."""
    if width := _WIDTH.get():
        lines, columns, height = paper.grid(n, size, per_line, width, keeps_shape=keeps_shape)
    else:
        columns = 2 if n == 4 and per_line == 3 else min(n, per_line)
        lines = math.ceil(n / columns)
        width, height = max(5.0, size[0] * columns), size[1] * lines + 0.6
    figure = Figure(figsize=(width, height), layout="constrained")
    return figure, [figure.add_subplot(lines, columns, place + 1) for place in range(n)]


def line_style(position: int) -> dict[str, Any]:
    return {
        "color": COLOURS[position % len(COLOURS)],
        "marker": _MARKERS[position % len(_MARKERS)],
        "linestyle": _DASHES[position // len(COLOURS) % len(_DASHES)],
        "markersize": 2.6 if _WIDTH.get() else 3.5,
        "linewidth": 0.9 if _WIDTH.get() else 1.2,
    }


def add_legend(figure: Figure) -> None:
    """One legend below all panels. Labels are read from `gid`, as matplotlib hides "_name"."""
    handles = {
        artist.get_gid(): artist
        for axes in figure.axes
        for artist in axes.lines
        if artist.get_gid() is not None
    }
    for lines in range(1, len(handles) + 1):
        legend = figure.legend(
            list(handles.values()),
            ["x"] * len(handles),
            loc="outside lower center",
            ncols=math.ceil(len(handles) / lines),
        )
        for entry, text in zip(legend.get_texts(), handles, strict=True):
            entry.set_text(str(text))
        box = legend.get_window_extent()
        if box.width <= 0.98 * figure.bbox.width or lines == len(handles):
            if _WIDTH.get():
                figure.set_figheight(figure.get_figheight() + box.height / figure.dpi)
            return
        legend.remove()


def plain_log_ticks(axis: Any) -> None:
    """Matplotlib's own labels for a log axis are powers, which are harder to read."""
    low, high = axis.get_view_interval()
    steps = (1,) if high / low > 200 else (1, 3) if high / low > 15 else (1, 2, 5)
    axis.set_major_locator(LogLocator(subs=steps))
    axis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axis.set_minor_formatter(NullFormatter())
