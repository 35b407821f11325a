"""Columns that differ by one change each: how far each moves the score, and towards what."""

from itertools import groupby

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from lmtl.experiments.analysis.exhibits import Exhibit
from lmtl.experiments.analysis.lookup import Lookup
from lmtl.experiments.render.figures import style
from lmtl.experiments.spec.schema import Published

_OURS, _THEIRS = style.COLOURS[:2]


def draw(lookup: Lookup, exhibit: Exhibit) -> Figure:
    """Neighbouring columns with the same published figure make one walk."""
    columns, learners = lookup.spec.learners, exhibit.learners
    per_line = min(len(exhibit.datasets), 4)
    size = (2.9 + 2.4 / per_line, 0.7 + 0.23 * len(learners))
    figure, panels = style.panel_grid(len(exhibit.datasets), size, per_line)
    for axes, (dataset, metric) in zip(panels, exhibit.datasets, strict=True):
        tables = [t for t in lookup.spec.tables if metric in t.metrics and not t.speed_up_over]
        published = tables[0].published.get(dataset.label, {}) if tables else {}
        for name, walk in groupby(learners, lambda label: columns[label].published_as or label):
            found = {learners.index(c): lookup.summary(dataset, c, metric) for c in walk}
            axes.axhline(min(found) - 0.5, color="0.85", linewidth=0.8)
            _draw_steps(axes, {place: each.mean for place, each in found.items() if each})
            if name in published and exhibit.look.show_published:
                _draw_published(axes, published[name], min(found) - 0.4, max(found) + 0.4)
        titles = [style.label(lookup.run.column_title(label)) for label in learners]
        axes.set_yticks(range(len(learners)), titles)
        place = axes.get_subplotspec()
        axes.tick_params(axis="y", length=0, labelleft=bool(place and place.is_first_col()))
        axes.set_ylim(len(learners) - 0.5, -0.5)
        axes.set_title(style.label(lookup.run.dataset_title(dataset)))
        axes.set_xlabel(style.label(exhibit.look.heading(lookup.run.metrics[metric])))
        axes.xaxis.set_major_locator(MaxNLocator(4))
    style.add_legend(figure)
    return figure


def _draw_steps(axes: Axes, means: dict[int, float]) -> None:
    """A bar from the line above to each mean, and its length in the right margin."""
    before = None
    for place, mean in means.items():
        if before is not None:
            axes.barh(place, mean - before, 0.5, before, color=_OURS, alpha=0.35)
            digits = 0 if abs(mean) >= 100 else 3
            change = f"{mean - before:+z.{digits}f}".replace("-", "−")
            margin = axes.get_yaxis_transform()
            axes.text(1.02, place, change, transform=margin, va="center", fontsize="small")
        axes.plot(mean, place, "o", color=_OURS, markersize=4, gid="mean, after the change")
        before = mean
    axes.use_sticky_edges = False


def _draw_published(axes: Axes, figure: Published, top: float, bottom: float) -> None:
    mean, std = figure if isinstance(figure, tuple) else (figure, 0.0)
    axes.fill_betweenx([top, bottom], mean - std, mean + std, color=_THEIRS, alpha=0.15, lw=0)
    axes.plot([mean, mean], [top, bottom], color=_THEIRS, gid="published, ± its std")
