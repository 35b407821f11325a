"""Draws a run's figures into files."""

from collections.abc import Callable
from pathlib import Path

from matplotlib.figure import Figure

from lmtl.experiments.analysis.exhibits import Exhibit
from lmtl.experiments.analysis.lookup import Lookup
from lmtl.experiments.analysis.report import Report
from lmtl.experiments.render.figures import (
    differences,
    lines,
    matrices,
    paper,
    scores,
    style,
    tree,
    walk,
)
from lmtl.experiments.render.latex.floats import figure_file
from lmtl.experiments.spec.titles import Title

_KINDS: dict[str, Callable[[Lookup, Exhibit], Figure]] = {
    "scores": scores.draw,
    "lines": lines.draw,
    "walk": walk.draw,
    "weights": matrices.draw_weights,
    "relations": matrices.draw_relations,
    "groups": matrices.draw_groups,
    "tree": tree.draw,
}


def write_figures(report: Report, folder: Path) -> list[tuple[Exhibit, Path]]:
    """figure.png and figure.pdf, then figure-2 and so on. Returns the PNG files."""
    written: list[tuple[Exhibit, Path]] = []
    for exhibit in (each for each in report.exhibits if each.is_drawn):
        stem = f"figure-{len(written) + 1}" if written else "figure"
        with style.house_style(exhibit.look.width, maths=True):
            written.append((exhibit, save(report, draw(report.lookup, exhibit), folder / stem)))
        if exhibit.look.is_for_paper:
            text = figure_file(exhibit.look, exhibit.caption, exhibit.notes, f"{stem}.pdf")
            (folder / f"{stem}.tex").write_text(text, encoding="utf-8")
    return written


def draw(lookup: Lookup, exhibit: Exhibit) -> Figure:
    wanted = exhibit.wanted
    figure = _KINDS[wanted.kind](lookup, exhibit)
    for axes in (each for each in figure.axes if each.get_label() != "<colorbar>"):
        for axis, text in ((axes.xaxis, wanted.xlabel), (axes.yaxis, wanted.ylabel)):
            if text:
                axis.set_label_text(style.label(Title(text)))
    if wanted.height:
        figure.set_figheight(wanted.height)
    if exhibit.look.width:
        paper.tighten(figure)
    return figure


def write_differences(report: Report, folder: Path) -> Path:
    with style.house_style(maths=True):
        return save(report, differences.draw(report.leads), folder / "differences")


def save(report: Report, figure: Figure, stem: Path) -> Path:
    if not report.lookup.run.info.is_complete:
        figure.suptitle("Partial: the run is unfinished")
    return style.save(figure, stem)
