"""Every published score against ours: a line of panels a profile, and a panel a metric."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from lmtl.experiments.analysis.panels import PanelEntry
from lmtl.experiments.render.figures import style

_LOOKS = {
    "matches or is close": (("matches", "close"), style.COLOURS[0], "o"),
    "differs": (("differs",), style.COLOURS[1], "x"),
}


def write(cells: Mapping[str, Sequence[PanelEntry]], stem: Path, whose: str) -> None:
    """`cells` are by the title of their line."""
    points = [
        (line, each.metric.title, each.verdict, each.published.mean, each.ours.mean)
        for line, entries in cells.items()
        for each in entries
        if each.published and each.ours
    ]
    metrics = list(dict.fromkeys(point[1] for point in points))
    with style.house_style():
        figure, panels = style.panel_grid(len(cells) * len(metrics), (2.3, 2.3), len(metrics))
        places = ((line, metric) for line in cells for metric in metrics)
        for axes, (line, metric) in zip(panels, places, strict=True):
            values = [value for point in points if point[1] == metric for value in point[3:]]
            margin = 0.05 * (max(values) - min(values)) or 0.05
            limits = (min(values) - margin, max(values) + margin)
            axes.plot(limits, limits, color="0.7", linewidth=0.8, gid="equal")
            for name, (verdicts, colour, marker) in _LOOKS.items():
                own = [p[3:] for p in points if p[:2] == (line, metric) and p[2] in verdicts]
                x, y = [each[0] for each in own], [each[1] for each in own]
                axes.plot(x, y, marker, color=colour, markersize=4, alpha=0.75, gid=name)
            axes.set(title=metric, xlabel="Published", xlim=limits, ylim=limits)
            if metric == metrics[0]:
                axes.set_ylabel(f"{whose}, profile {style.label(line)}")
        style.add_legend(figure)
        style.save(figure, stem)
