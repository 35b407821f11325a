"""Draws a run's figures into files."""

from collections.abc import Callable
from pathlib import Path

from matplotlib.figure import Figure

from lmtl.experiments.analysis.exhibits import Exhibit
from lmtl.experiments.analysis.lookup import Lookup
from lmtl.experiments.analysis.report import Report
from lmtl.experiments.render.figures import differences, lines, matrices, scores, style, tree, walk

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
    with style.house_style():
        for exhibit in report.exhibits:
            if exhibit.is_drawn:
                figure = _KINDS[exhibit.wanted.kind](report.lookup, exhibit)
                stem = f"figure-{len(written) + 1}" if written else "figure"
                written.append((exhibit, _save(report, figure, folder / stem)))
    return written


def write_differences(report: Report, folder: Path) -> Path:
    with style.house_style():
        return _save(report, differences.draw(report.leads), folder / "differences")


def _save(report: Report, figure: Figure, stem: Path) -> Path:
    if not report.lookup.run.info.is_complete:
        figure.suptitle("Partial: the run is unfinished")
    return style.save(figure, stem)
