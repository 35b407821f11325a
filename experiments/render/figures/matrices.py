"""Heat maps of what the first split's models learned, beside what was planted."""

import math

import numpy as np
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from scipy.cluster.hierarchy import leaves_list, linkage

from lmtl.experiments.analysis.exhibits import Exhibit
from lmtl.experiments.analysis.lookup import Lookup
from lmtl.experiments.analysis.structure_words import correlations
from lmtl.experiments.render.figures import style


def draw_weights(lookup: Lookup, exhibit: Exhibit) -> Figure:
    found = exhibit.structures
    figure, panels = style.panel_grid(len(found), (2.8, 3.2), per_line=4)
    for axes, (title, structure) in zip(panels, found, strict=True):
        coef = np.array(structure.coef)
        # A classifier's weights have no scale of their own.
        coef /= np.maximum(np.abs(coef).max(axis=1, keepdims=True), np.finfo(float).tiny)
        image = axes.imshow(coef, cmap=style.DIVERGING, vmin=-1, vmax=1, aspect="auto")
        axes.set(title=style.label(title), xlabel="Feature", ylabel="Task")
        _name_ticks(axes.yaxis, structure.tasks)
        _name_ticks(axes.xaxis, [str(feature + 1) for feature in range(coef.shape[1])])
    figure.colorbar(image, ax=panels, label="Weight over the task's largest", shrink=0.8)
    return figure


def draw_relations(lookup: Lookup, exhibit: Exhibit) -> Figure:
    found = exhibit.structures
    figure, panels = style.panel_grid(len(found), (6.0, 3.5), per_line=2)
    orders: dict[tuple[str, ...], list[int]] = {}
    for axes, (title, structure) in zip(panels, found, strict=True):
        relations = correlations(structure)
        # Related tasks sit together, in one order for all panels of a dataset.
        order = orders.setdefault(
            tuple(structure.tasks), leaves_list(linkage(relations, "average"))
        )
        relations = relations[np.ix_(order, order)]
        np.fill_diagonal(relations, np.nan)
        limit = np.nanmax(np.abs(relations)) or 1
        image = axes.imshow(relations, cmap=style.DIVERGING, vmin=-limit, vmax=limit, aspect="auto")
        figure.colorbar(image, ax=axes, label="Relation, as a correlation")
        names = [structure.tasks[task] for task in order]
        axes.set(
            title=style.label(title), xlabel="Task, in the same order", ylabel="Task", xticks=[]
        )
        _name_ticks(axes.yaxis, names)
    return figure


def draw_groups(lookup: Lookup, exhibit: Exhibit) -> Figure:
    found = exhibit.structures
    figure, panels = style.panel_grid(len(found), (8.0, 2.4), per_line=1)
    for axes, (title, structure) in zip(panels, found, strict=True):
        has_group = np.array(structure.groups) >= 0
        groups = np.zeros(len(has_group), np.intp)
        groups[has_group] = np.unique(np.array(structure.groups)[has_group], return_inverse=True)[1]
        order = np.flatnonzero(has_group)[np.argsort(groups[has_group], kind="stable")]
        colours = [style.COLOURS[group % len(style.COLOURS)] for group in groups[order]]
        axes.scatter(range(len(order)), groups[order] + 1, c=colours, marker="s")
        axes.set(
            title=style.label(title),
            xlabel="Task",
            ylabel="Group",
            yticks=range(1, groups.max() + 2),
        )
        axes.margins(0.02, 0.25)
        _name_ticks(axes.xaxis, [structure.tasks[task] for task in order], rotation=90)
    return figure


def _name_ticks(axis: Axis, names: list[str], rotation: float = 0) -> None:
    """As many of the names as have room."""
    size = 8 if len(names) <= 16 else 7
    box = axis.axes.get_window_extent()
    points = 72 / axis.axes.figure.dpi * (box.width if axis is axis.axes.xaxis else box.height)
    is_across = axis is axis.axes.xaxis and not rotation
    room = size * (0.7 * max(map(len, names)) + 0.4 if is_across else 1.05)
    places = range(0, len(names), math.ceil(len(names) / max(1, points // room)))
    axis.set_ticks(
        places, [style.label(names[i]) for i in places], fontsize=size, rotation=rotation
    )
