"""One look for all figures: colour-blind-safe, and legible in grey through markers and dashes."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from lmtl.terminal_text import printable

#: Okabe and Ito's palette, less its yellow.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
DIVERGING = "RdBu"
_MARKERS = "osD^vPX<>"
_DASHES = ("-", "--", "-.", ":")
_LONGEST_LABEL = 50

_SETTINGS: Any = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "text.parse_math": False,  # a task called $x_1$ keeps its name
    "text.usetex": False,
}


@contextmanager
def house_style() -> Iterator[None]:
    with matplotlib.rc_context(_SETTINGS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")  # the tables hold the full names
        yield


def save(figure: Figure, stem: Path) -> Path:
    """As PNG and PDF, with no time stamp, so that the same records give the same bytes."""
    png = stem.with_suffix(".png")
    figure.savefig(png, dpi=150, metadata={"Software": None})
    figure.set_layout_engine("none")  # laying out again would cost as much as drawing
    figure.savefig(stem.with_suffix(".pdf"), metadata={"CreationDate": None, "Producer": None})
    return png


def panel_grid(n: int, size: tuple[float, float], per_line: int = 3) -> tuple[Figure, list[Axes]]:
    columns = 2 if n == 4 and per_line == 3 else min(n, per_line)
    lines = math.ceil(n / columns)
    inches = (max(5.0, size[0] * columns), size[1] * lines + 0.6)
    figure = Figure(figsize=inches, layout="constrained")
    return figure, [figure.add_subplot(lines, columns, place + 1) for place in range(n)]


def line_style(position: int) -> dict[str, Any]:
    return {
        "color": COLOURS[position % len(COLOURS)],
        "marker": _MARKERS[position % len(_MARKERS)],
        "linestyle": _DASHES[position // len(COLOURS) % len(_DASHES)],
        "markersize": 3.5,
        "linewidth": 1.2,
    }


def add_legend(figure: Figure) -> None:
    """One legend below all panels. Labels are read from `gid`, as matplotlib hides "_name"."""
    handles = {
        artist.get_gid(): artist
        for axes in figure.axes
        for artist in axes.lines
        if artist.get_gid() is not None
    }
    if handles:
        longest = max(len(str(text)) for text in handles)
        columns = max(1, int(figure.get_figwidth() / (0.075 * longest + 0.6)))
        legend = figure.legend(
            list(handles.values()), ["x"] * len(handles), loc="outside lower center", ncols=columns
        )
        for entry, text in zip(legend.get_texts(), handles, strict=True):
            entry.set_text(str(text))


def plain_log_ticks(axis: Any) -> None:
    """Matplotlib's own labels for a log axis are math text, which is turned off."""
    low, high = axis.get_view_interval()
    steps = (1,) if high / low > 200 else (1, 3) if high / low > 15 else (1, 2, 5)
    axis.set_major_locator(LogLocator(subs=steps))
    axis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axis.set_minor_formatter(NullFormatter())


def label(text: str) -> str:
    text = printable(text)
    return text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1] + "…"
