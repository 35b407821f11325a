"""Every published score against ours, one panel a metric."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from lmtl.experiments.render.figures import style

_LOOKS = {
    "matches or close": (("matches", "close"), style.COLOURS[2], "o"),
    "ours is better": (("better",), style.COLOURS[0], "^"),
    "ours is worse": (("worse",), style.COLOURS[1], "v"),
}


def write(pairs: Mapping[str, Sequence[tuple[float, float, str]]], stem: Path) -> None:
    """`pairs` holds, by metric, the published figure, ours and the verdict."""
    with style.house_style():
        figure, panels = style.panel_grid(len(pairs), (2.7, 2.5), per_line=4)
        for axes, (metric, cells) in zip(panels, pairs.items(), strict=True):
            values = [value for published, ours, _ in cells for value in (published, ours)]
            margin = 0.05 * (max(values) - min(values)) or 0.05
            limits = (min(values) - margin, max(values) + margin)
            axes.plot(limits, limits, color="0.7", linewidth=0.8, gid="equal")
            for name, (verdicts, colour, marker) in _LOOKS.items():
                if points := [cell[:2] for cell in cells if cell[2] in verdicts]:
                    x, y = zip(*points, strict=True)
                    axes.plot(x, y, marker, color=colour, markersize=4, alpha=0.75, gid=name)
            axes.set(title=metric, xlabel="Published", ylabel="Ours", xlim=limits, ylim=limits)
        style.add_legend(figure)
        style.save(figure, stem)
