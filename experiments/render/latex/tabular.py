"""A panel as booktabs tabulars.

A wide one is set as blocks of columns, one under another, to keep its type readable; a long one is
cut into several tabulars.
"""

import math
import re
from itertools import groupby

from lmtl.experiments.analysis.look import Look
from lmtl.experiments.analysis.panels import Panel, PanelEntry
from lmtl.experiments.render import entry_text
from lmtl.experiments.render.latex.text import broken, escape, points
from lmtl.experiments.spec.titles import GroupedTitle

_ROWS_A_TABLE = 18
_COLUMNS_A_BLOCK = 6

# For a table of a given width:
_LINES_A_PAGE = 44
_POINTS_AN_INCH = 72.27
#: Between columns, in points.
_NARROWEST_GAP, _WIDEST_GAP = 6, 16
#: From 9 points, this leaves nearly 8.
_SMALLEST_SCALE = 0.87
#: The width of 7-point type beside that of 9 points.
_SMALL_TYPE = 0.86


def tabulars(panel: Panel) -> list[str]:
    n_columns, n_rows, spacing = len(panel.column_titles), _ROWS_A_TABLE, ""
    if panel.look.width:
        blocks, rooms = _fitted(panel, width := panel.look.width * _POINTS_AN_INCH)
        widths = _widths(blocks, rooms)
        gap = min(max((0.97 * width - sum(widths)) / len(widths), _NARROWEST_GAP), _WIDEST_GAP)
        spacing = rf"\setlength{{\tabcolsep}}{{{gap / 2:.1f}pt}}"
        has_published = any(entry_text.published(e, panel.look) for r in panel.entries for e in r)
        n_rows = max(1, (_LINES_A_PAGE // len(blocks) - 2) // (1 + has_published))
    else:
        blocks = _even([[column] for column in range(n_columns)], _COLUMNS_A_BLOCK)
        rooms = [math.inf] * (n_columns + 1)
    tables = []
    for start in range(0, len(panel.entries), n_rows):
        rows = slice(start, start + n_rows)
        lines = [
            rf"{spacing}\begin{{tabular}}{{l{'r' * max(map(len, blocks))}}}",
            r"\toprule",
            "\n\\midrule[\\heavyrulewidth]\n".join(_block(panel, rows, b, rooms) for b in blocks),
            r"\bottomrule",
            r"\end{tabular}",
        ]
        tables.append("\n".join(lines))
    return tables


def _even(runs: list[list[int]], most: int) -> list[list[int]]:
    """The fewest blocks of at most so many runs of columns, and about equally wide."""
    size = math.ceil(len(runs) / math.ceil(len(runs) / most))
    return [[c for run in runs[at : at + size] for c in run] for at in range(0, len(runs), size)]


def _fitted(panel: Panel, width: float) -> tuple[list[list[int]], list[float]]:
    """Blocks of columns, and the points that each heading may take; the row titles' come last."""
    titles, columns = panel.column_titles, range(len(panel.column_titles))
    headings = [escape(_member(title)) for title in titles]
    figures = [max(_points(row[c], panel.look) for row in panel.entries) for c in columns]
    names = [escape(title) for title in (panel.corner, *panel.row_titles)]
    first = max(_widest(name, 0.45 * width) for name in names)

    def fits(blocks: list[list[int]], rooms: list[float], scale: float) -> bool:
        widths = _widths(blocks, [*rooms, first])
        return scale * (sum(widths) + _NARROWEST_GAP * len(widths)) <= width

    singles = [[column] for column in columns]
    whole = [max(figures[c], points(headings[c])) for c in columns]
    if fits([list(columns)], whole, 1):
        return [list(columns)], [*whole, first]
    rooms = [_widest(headings[c], max(figures[c], 0.6 * whole[c])) for c in columns]
    rooms = list(map(max, rooms, figures, strict=True))
    groups = [list(run) for _, run in groupby(columns, lambda c: _group(titles[c]) or c)]
    for runs in (groups, singles):
        for most in range(len(runs), 0, -1):
            if fits(blocks := _even(runs, most), rooms, _SMALLEST_SCALE):
                return blocks, [*rooms, first]
    return singles, [*rooms, first]


def _widths(blocks: list[list[int]], rooms: list[float]) -> list[float]:
    """Of the tabular's columns, which the blocks share."""
    places = range(max(map(len, blocks)))
    return [rooms[-1], *(max(rooms[b[at]] for b in blocks if at < len(b)) for at in places)]


def _widest(source: str, room: float) -> float:
    return max(map(points, broken(source, room)))


def _points(entry: PanelEntry, look: Look) -> float:
    mean, sign, spread = entry_text.ours(entry, look).replace("-", "+").partition(" ± ")
    published = points(entry_text.published(entry, look))
    return max(points(mean) + _SMALL_TYPE * points(sign + spread), _SMALL_TYPE * published)


def _block(panel: Panel, rows: slice, columns: list[int], rooms: list[float]) -> str:
    titles, look = [panel.column_titles[column] for column in columns], panel.look
    header = [_stacked(_member(panel.column_titles[c]), rooms[c], "[b]{@{}r@{}}") for c in columns]
    lines = [
        *_group_headings(titles, [rooms[column] for column in columns]),
        _line([_stacked(panel.corner, rooms[-1], "[b]{@{}l@{}}"), *header]),
        r"\midrule",
    ]
    for title, row in zip(panel.row_titles[rows], panel.entries[rows], strict=True):
        entries = [row[column] for column in columns]
        name = _stacked(title, rooms[-1], "[t]{@{}l@{}}")
        lines.append(_line([name, *(_ours(entry, look) for entry in entries)]))
        if any(published := [escape(entry_text.published(entry, look)) for entry in entries]):
            lines.append(_line(["", *(text and rf"{{\scriptsize {text}}}" for text in published)]))
    return "\n".join(lines)


def _group_headings(titles: list[str], rooms: list[float]) -> list[str]:
    if not any(map(_group, titles)):
        return []
    cells, rules = [""], ""
    for group, run in groupby(range(len(titles)), lambda at: _group(titles[at])):
        own = list(run)
        heading = _stacked(group, sum(rooms[at] + _NARROWEST_GAP for at in own), "[b]{@{}c@{}}")
        cells.append(rf"\multicolumn{{{len(own)}}}{{c}}{{{heading}}}")
        rules += rf"\cmidrule(lr){{{own[0] + 2}-{own[-1] + 2}}}" * bool(group)
    return [_line(cells), rules]


def _group(title: str) -> str:
    return title.parts[0] if isinstance(title, GroupedTitle) else ""


def _member(title: str) -> str:
    return title.parts[-1] if isinstance(title, GroupedTitle) else title


def _stacked(title: str, room: float, alignment: str) -> str:
    first, *more = broken(escape(title), room)
    lines = r"\\{}".join([first, *more])
    return rf"\begin{{tabular}}{alignment}{lines}\end{{tabular}}" if more else first


def _ours(entry: PanelEntry, look: Look) -> str:
    text = escape(entry_text.ours(entry, look))
    if not look.width:
        return rf"\textbf{{{text}}}" if entry.is_among_best else text
    mean, has_spread, spread = re.sub(r"^-(?=\d)", "$-$", text).partition(r" $\pm$ ")
    # Bold that is not extended, so that the decimal points stay in line.
    mean = rf"{{\fontseries{{b}}\selectfont {mean}}}" if entry.is_among_best else mean
    return rf"{mean}{{\scriptsize\,$\pm$\,{spread}}}" if has_spread else mean


def _line(cells: list[str]) -> str:
    # The braces stop a leading ( from being read as an option of the rule before it.
    return "{}" + " & ".join(cells) + r" \\"
