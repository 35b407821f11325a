"""Each learner's mean and spread on each dataset, beside the published figure."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from lmtl.experiments.analysis.exhibits import Exhibit
from lmtl.experiments.analysis.lookup import Lookup
from lmtl.experiments.analysis.verdicts import Summary
from lmtl.experiments.render.figures import style

_PUBLISHED = (style.COLOURS[1], "published")
_ON_OTHER_DATA = ("0.55", "published, on other data")


def draw(lookup: Lookup, exhibit: Exhibit) -> Figure:
    wanted, learners, drawn = exhibit.wanted, exhibit.learners, exhibit.datasets
    look = exhibit.look
    legend = "mean ± standard deviation" if look.spread and lookup.spec.splits > 1 else "mean"
    figure, panels = style.panel_grid(len(drawn), (4.2, 0.9 + 0.22 * len(learners)))
    for axes, (dataset, metric) in zip(panels, drawn, strict=True):
        tables = [t for t in lookup.spec.tables if metric in t.metrics and not t.speed_up_over]
        published = (
            tables[0].published.get(dataset.label, {}) if tables and look.show_published else {}
        )
        shown = {c: found for c in learners if (found := lookup.summary(dataset, c, metric))}
        marks = []
        for place, (learner, ours) in enumerate(shown.items()):
            spread = (ours.std or 0) * look.spread
            low = (
                max(ours.mean - spread, ours.mean / 10) if wanted.log_scale else ours.mean - spread
            )
            axes.hlines(place, low, ours.mean + spread, color=style.COLOURS[0], linewidth=1.2)
            axes.plot(ours.mean, place, "o", color=style.COLOURS[0], markersize=4, gid=legend)
            theirs = published.get(lookup.spec.learners[learner].published_as or learner)
            if theirs is not None and lookup.run.metrics[metric].kind != "time":
                mean = theirs[0] if isinstance(theirs, tuple) else theirs
                colour, name = _ON_OTHER_DATA if dataset.substitute else _PUBLISHED
                axes.plot(mean, place, "x", color=colour, gid=name)
                marks.append(mean)
        titles = [style.label(lookup.run.column_title(learner)) for learner in shown]
        axes.set_yticks(range(len(shown)), titles)
        axes.set_ylim(max(len(shown), 1) - 0.5, -0.5)
        axes.set_title(style.label(lookup.run.dataset_title(dataset)))
        axes.set_xlabel(style.label(look.heading(lookup.run.metrics[metric])))
        axes.grid(axis="y", color="0.92")
        axes.set_axisbelow(True)
        if wanted.log_scale:
            axes.set_xscale("log")
            style.plain_log_ticks(axes.xaxis)
        else:
            axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
            _set_outliers_aside(axes, list(shown.values()), marks)
    style.add_legend(figure)
    return figure


def _set_outliers_aside(axes: Axes, scores: list[Summary], published: list[float]) -> None:
    """A few scores far from the rest become labelled arrows at the edge, to spare the axis."""
    if len(scores) < 4:
        return
    middle = np.median([each.mean for each in scores])
    by_distance = sorted(scores, key=lambda each: abs(each.mean - middle))
    ends, n_kept = list(published), 0
    for each in by_distance:
        is_far = bool(ends) and 0 < 2 * np.ptp(ends) < min(abs(each.mean - end) for end in ends)
        if is_far and n_kept >= 0.6 * len(scores):
            break
        ends += [each.mean - (each.std or 0), each.mean + (each.std or 0)]
        n_kept += 1
    if n_kept == len(scores):
        return
    low, high = min(ends) - np.ptp(ends) / 10, max(ends) + np.ptp(ends) / 10
    axes.set_xlim(low, high)
    for place, each in enumerate(scores):
        if not low <= each.mean <= high:
            text, x, side = f"{each.mean:.4g} →", high, "right"
            if each.mean < low:
                text, x, side = f"← {each.mean:.4g}", low, "left"
            axes.text(
                x, place, text, ha=side, va="center", color=style.COLOURS[0], fontsize="small"
            )
