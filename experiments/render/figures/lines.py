"""A score against a swept setting, a task's position or a round, one panel a dataset."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from lmtl.arrays import FloatArray
from lmtl.experiments.analysis.exhibits import Exhibit
from lmtl.experiments.analysis.lookup import Lookup
from lmtl.experiments.render.figures import style
from lmtl.experiments.spec.titles import Title

_X_TITLES = {"task_position": "Tasks learned so far", "round": "Training examples seen"}
_MOST_MARKERS = 10


def draw(lookup: Lookup, exhibit: Exhibit) -> Figure:
    wanted, learners, names = exhibit.wanted, exhibit.learners, exhibit.series
    figure, panels = style.panel_grid(len(names), (3.8, 3.0), keeps_shape=True)
    names_band = exhibit.look.spread and not exhibit.look.width  # else the caption does
    for axes, name in zip(panels, names, strict=True):
        dataset = lookup.datasets_of_series()[name]
        for position, learner in enumerate(learners):
            metric, values = lookup.series(name, learner, wanted.metrics)
            name_of_metric = metric and style.label(
                exhibit.look.heading(lookup.run.metrics[metric])
            )
            if metric and wanted.against:
                values = (values - lookup.series(name, wanted.against, [metric])[1]).dropna(
                    how="all"
                )
                name_of_metric += f" less {style.label(lookup.run.column_title(wanted.against))}'s"
            if metric:
                title = style.label(lookup.run.column_title(learner))
                # In a paper, a learner looks the same in every figure.
                place = lookup.spec.columns.index(learner) if exhibit.look.width else position
                look = style.line_style(place)
                x, mean = values.columns.to_numpy(float), values.mean().to_numpy()
                band = values.sem().fillna(0).to_numpy()
                if exhibit.look.spread:
                    axes.fill_between(
                        x, mean - band, mean + band, color=look["color"], alpha=0.15, lw=0
                    )
                axes.plot(x, mean, markevery=max(1, len(x) // _MOST_MARKERS), gid=title, **look)
                if learner in wanted.exponential_fit and len(x) > 3:
                    _draw_fit(axes, x, mean, title)
                axes.set_ylabel(name_of_metric + ", ± standard error" * names_band)
        if wanted.against:
            axes.axhline(0, color="0.5", linewidth=0.8, zorder=0)
        sweep = lookup.spec.datasets[dataset.entry].sweep if name == dataset.entry else None
        x_name = lookup.run.curves.loc[lookup.run.curves["dataset"] == name, "x_name"].iloc[0]
        x_title = Title.of(sweep.title, sweep.latex, sweep.name) if sweep else _X_TITLES[x_name]
        axes.set_xlabel(style.label(x_title))
        axes.set_title(style.label(lookup.series_title(name, dataset)))
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=bool(x.max() > 1), steps=[1, 2, 5, 10]))
        if wanted.log_scale:
            axes.set_yscale("log")
            style.plain_log_ticks(axes.yaxis)
        elif exhibit.look.width:
            axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], min_n_ticks=3))
    style.add_legend(figure)
    return figure


def exponential_fit(x: FloatArray, y: FloatArray) -> FloatArray:
    """The least-squares a + b·exp(−c·x) at x. For each rate c, a and b are a linear fit."""
    progress = (x - x[0]) / (x[-1] - x[0])
    fits = []
    for rate in np.geomspace(1e-2, 1e2, 200):
        design = np.column_stack([np.ones(len(x)), np.exp(-rate * progress)])
        fits.append(design @ np.linalg.lstsq(design, y)[0])
    return np.asarray(min(fits, key=lambda fit: float(np.sum((fit - y) ** 2))))


def _draw_fit(axes: Axes, x: FloatArray, mean: FloatArray, title: str) -> None:
    gid = f"exponential fit to {title}"
    axes.plot(x, exponential_fit(x, mean), "--", color="black", linewidth=1, zorder=3, gid=gid)
