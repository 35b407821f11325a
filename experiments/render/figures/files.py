"""Draws a run's figures into files."""

from collections.abc import Callable
from pathlib import Path

from matplotlib.figure import Figure

from lmtl.experiments.analysis.lookup import Lookup
from lmtl.experiments.analysis.panels import tables_of
from lmtl.experiments.analysis.report import Report
from lmtl.experiments.render.figures import lines, matrices, scores, style, tree
from lmtl.experiments.spec.schema import FigureSpec

#: Each kind's drawing function, which gives None if the run has nothing to show, and its caption.
_KINDS: dict[str, tuple[Callable[[Lookup, FigureSpec], Figure | None], str]] = {
    "scores": (scores.draw, "Scores over the splits"),
    "lines": (lines.draw, "Mean over the splits"),
    "weights": (matrices.draw_weights, "Weights learned on the first split"),
    "relations": (matrices.draw_relations, "Task relations learned on the first split"),
    "groups": (matrices.draw_groups, "Task groups learned on the first split"),
    "tree": (tree.draw, "The partition of tasks learned on the first split"),
}
_CURVES = {"task-sequence": ["error", "relative_rmse"], "sample-stream": ["mistake_rate"]}


def write_figures(report: Report, folder: Path) -> list[tuple[str, Path]]:
    """figure.png and figure.pdf, then figure-2 and so on. Returns the captions and PNG files."""
    written: list[tuple[str, Path]] = []
    with style.house_style():
        for wanted in _figures_of(report.lookup):
            draw, caption = _KINDS[wanted.kind]
            if (figure := draw(report.lookup, wanted)) is not None:
                if not report.lookup.run.info.is_complete:
                    figure.suptitle("Partial: the run is unfinished")
                stem = f"figure-{len(written) + 1}" if written else "figure"
                written.append((wanted.title or caption, style.save(figure, folder / stem)))
    return written


def _figures_of(lookup: Lookup) -> list[FigureSpec]:
    if lookup.spec.figures or lookup.spec.protocol == "sizes":
        return lookup.spec.figures
    metrics = [metric for table in tables_of(lookup) for metric in table.metrics]
    is_swept = any(entry.sweep for entry in lookup.spec.datasets.values())
    figures = [FigureSpec(kind="lines" if is_swept else "scores", metrics=metrics)]
    if lookup.spec.protocol in _CURVES and not is_swept:
        figures.append(FigureSpec(kind="lines", metrics=_CURVES[lookup.spec.protocol]))
    return figures
