"""Draws the figures of ranks across datasets into files."""

from dataclasses import replace
from pathlib import Path

from lmtl.experiments.analysis.rank_panels import friedman_words
from lmtl.experiments.analysis.ranks import against_reference
from lmtl.experiments.analysis.report import Report
from lmtl.experiments.render.figures import ranks, style
from lmtl.experiments.render.figures.files import save
from lmtl.experiments.render.latex.floats import figure_file
from lmtl.experiments.render.ranks import RATIOS, figure_stem

_BARS = "A bar joins learners that are not shown to differ."


def write_diagrams(report: Report, folder: Path) -> list[Path]:
    """A critical-difference diagram for each ranking. Returns the PNG files."""
    written = []
    for place, (ranking, panel) in enumerate(zip(report.rankings, report.rank_panels, strict=True)):
        look, stem = panel.look, figure_stem(place)
        with style.house_style(look.width, maths=True):
            figure = ranks.draw_critical_difference(report.lookup.run, ranking)
            written.append(save(report, figure, folder / stem))
        if look.is_for_paper:
            look = replace(look, caption="", label=look.label and f"{look.label}-figure")
            text = figure_file(look, panel.title, [friedman_words(ranking), _BARS], f"{stem}.pdf")
            (folder / f"{stem}.tex").write_text(text, encoding="utf-8")
    return written


def write_ratios(report: Report, folder: Path) -> Path | None:
    if not (regimes := against_reference(report.rankings)):
        return None
    first = next(
        p for r, p in zip(report.rankings, report.rank_panels, strict=True) if r.has_ratios
    )
    with style.house_style(first.look.width, maths=True):
        return save(report, ranks.draw_loss_ratios(report.lookup.run, regimes), folder / RATIOS)
