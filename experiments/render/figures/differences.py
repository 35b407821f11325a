"""Each learner's lead over a reference, with its 95% interval; one panel a dataset."""

import math
from collections.abc import Sequence

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from lmtl.experiments.analysis.leads import Leads
from lmtl.experiments.render.figures import style

_LOOKS = {
    "better": (style.COLOURS[0], ">"),
    "worse": (style.COLOURS[1], "<"),
    "tied": (style.COLOURS[2], "s"),
    "inconclusive": ("0.45", "o"),
}


def draw(found: Sequence[Leads]) -> Figure:
    height = 0.9 + 0.24 * max(len(leads.lines) for leads in found)
    figure, panels = style.panel_grid(len(found), (7.5 if len(found) == 1 else 5.2, height), 2)
    for axes, leads in zip(panels, found, strict=True):
        axes.axvline(0, color="black", linewidth=0.8)
        for place, line in enumerate(leads.lines):
            lead, (colour, marker) = line.difference, _LOOKS[line.standing]
            axes.barh(place, 2 * lead.margin, 1, -lead.margin, color="0.88")
            if math.isfinite(lead.reach):
                axes.hlines(place, lead.low, lead.high, color=colour, linewidth=1.8)
            axes.plot(lead.mean, place, marker, color=colour, markersize=5, gid=line.standing)
        axes.use_sticky_edges = False
        axes.set_yticks(
            range(len(leads.lines)), [style.label(line.learner) for line in leads.lines]
        )
        axes.set_ylim(len(leads.lines) - 0.5, -0.5)
        axes.set_title(style.label(leads.dataset))
        metric, reference = map(style.label, (leads.contest.metric.title, leads.reference))
        axes.set_xlabel(f"Lead in {metric} over {reference}")
        axes.xaxis.set_major_locator(MaxNLocator(6))
    style.add_legend(figure)
    return figure
