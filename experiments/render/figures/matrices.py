"""Heat maps of what the first split's models learned, beside what was planted."""

from collections.abc import Callable

import numpy as np
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from scipy.cluster.hierarchy import leaves_list, linkage

from lmtl.arrays import FloatArray
from lmtl.experiments.analysis.lookup import Lookup
from lmtl.experiments.evaluate.outcomes import Structure
from lmtl.experiments.records.run import DATA
from lmtl.experiments.render.figures import style
from lmtl.experiments.spec.schema import FigureSpec

_MOST_NAMES = 40
_MOST_PANELS = 9


def structures(
    lookup: Lookup, wanted: FigureSpec, has: Callable[[Structure], object]
) -> list[tuple[str, Structure]]:
    """Titled structures that have the part to draw. What was planted comes first."""
    found = []
    for dataset in lookup.datasets:
        stored = lookup.run.structures.get(dataset.label, {})
        labels = [
            c for c in wanted.learners or lookup.spec.columns if c in stored and has(stored[c])
        ]
        if labels and DATA in stored and has(stored[DATA]):
            labels.insert(0, DATA)
        for label in labels:
            title = "Planted" if label == DATA else style.label(lookup.run.column_title(label))
            if len(lookup.datasets) > 1:
                title = f"{style.label(lookup.run.dataset_title(dataset))}: {title}"
            found.append((title, stored[label]))
    return found[:_MOST_PANELS]


def draw_weights(lookup: Lookup, wanted: FigureSpec) -> Figure | None:
    if not (found := structures(lookup, wanted, lambda each: each.coef)):
        return None
    figure, panels = style.panel_grid(len(found), (2.8, 3.2), per_line=4)
    for axes, (title, structure) in zip(panels, found, strict=True):
        coef = np.array(structure.coef)
        # A classifier's weights have no scale of their own.
        coef /= np.maximum(np.abs(coef).max(axis=1, keepdims=True), np.finfo(float).tiny)
        image = axes.imshow(coef, cmap=style.DIVERGING, vmin=-1, vmax=1, aspect="auto")
        axes.set(title=title, xlabel="Feature", ylabel="Task")
        _name_ticks(axes.yaxis, structure.tasks)
        _name_ticks(axes.xaxis, [str(feature + 1) for feature in range(coef.shape[1])])
    figure.colorbar(image, ax=panels, label="Weight over the task's largest", shrink=0.8)
    return figure


def draw_relations(lookup: Lookup, wanted: FigureSpec) -> Figure | None:
    found = structures(lookup, wanted, lambda each: each.relations and len(each.tasks) > 1)
    if not found:
        return None
    figure, panels = style.panel_grid(len(found), (6.0, 3.5), per_line=2)
    orders: dict[tuple[str, ...], list[int]] = {}
    for axes, (title, structure) in zip(panels, found, strict=True):
        relations = _correlations(np.array(structure.relations))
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
        axes.set(title=title, xlabel="Task, in the same order", ylabel="Task", xticks=[])
        _name_ticks(axes.yaxis, names)
    return figure


def draw_groups(lookup: Lookup, wanted: FigureSpec) -> Figure | None:
    found = structures(lookup, wanted, lambda each: len(set(each.groups or ())) > 1)
    if not found:
        return None
    figure, panels = style.panel_grid(len(found), (8.0, 2.4), per_line=1)
    for axes, (title, structure) in zip(panels, found, strict=True):
        has_group = np.array(structure.groups) >= 0
        groups = np.zeros(len(has_group), np.intp)
        groups[has_group] = np.unique(np.array(structure.groups)[has_group], return_inverse=True)[1]
        order = np.flatnonzero(has_group)[np.argsort(groups[has_group], kind="stable")]
        colours = [style.COLOURS[group % len(style.COLOURS)] for group in groups[order]]
        axes.scatter(range(len(order)), groups[order] + 1, c=colours, marker="s")
        axes.set(title=title, xlabel="Task", ylabel="Group", yticks=range(1, groups.max() + 2))
        axes.margins(0.02, 0.25)
        _name_ticks(axes.xaxis, [structure.tasks[task] for task in order], rotation=90)
    return figure


def _correlations(relations: FloatArray) -> FloatArray:
    sizes = np.sqrt(np.abs(np.diag(relations)))
    sizes[sizes == 0] = 1
    return np.asarray(np.nan_to_num(relations / np.outer(sizes, sizes)))


def _name_ticks(axis: Axis, names: list[str], rotation: float = 0) -> None:
    places = range(0, len(names), -(-len(names) // _MOST_NAMES))
    size = 8 if len(places) <= 16 else 6
    axis.set_ticks(
        places, [style.label(names[i]) for i in places], fontsize=size, rotation=rotation
    )
