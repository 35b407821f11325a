"""A learned partition of task space, with each region's tasks."""

import textwrap
from collections import defaultdict

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lmtl.experiments.analysis.exhibits import Exhibit
from lmtl.experiments.analysis.lookup import Lookup
from lmtl.experiments.evaluate.outcomes import TreeNode
from lmtl.experiments.render.figures import style

_MOST_NAMES = 16
_CHARACTERS_AN_INCH = 11


def draw(lookup: Lookup, exhibit: Exhibit) -> Figure:
    found = exhibit.structures
    most_leaves = max(sum(bool(r.tasks) for r in each.tree or ()) for _, each in found)
    figure, panels = style.panel_grid(len(found), (5.2, 0.9 + 0.26 * most_leaves), per_line=2)
    for axes, (title, structure) in zip(panels, found, strict=True):
        _draw_tree(axes, structure.tree or [])
        axes.set_title(style.label(title), loc="left")
    return figure


def _draw_tree(axes: Axes, regions: list[TreeNode]) -> None:
    """The root is on the left. Each region that holds tasks gets a line of its own."""
    children: dict[int | None, list[TreeNode]] = defaultdict(list)
    for region in regions:
        children[region.parent].append(region)
    lines: list[tuple[int, str]] = []
    colour = style.COLOURS[0]
    line_width = max(20, int(_CHARACTERS_AN_INCH * axes.bbox.width / axes.figure.dpi))

    def place(region: TreeNode, depth: int) -> float | None:
        heights: list[float] = []
        if region.tasks:
            heights.append(len(lines))
            lines.append((depth, _names(region.tasks, line_width)))
        for child in children[region.id]:
            if (height := place(child, depth + 1)) is not None:
                axes.plot([depth, depth + 1], [height, height], color=colour, linewidth=1.2)
                heights.append(height)
        if not heights:
            return None
        axes.plot([depth, depth], [heights[0], heights[-1]], color=colour, linewidth=1.2)
        return (heights[0] + heights[-1]) / 2

    for root in children[None]:
        if (height := place(root, 0)) is not None:
            axes.plot([-0.4, 0], [height, height], color=colour, linewidth=1.2)
    deepest = max((depth for depth, _ in lines), default=0)
    for line, (depth, names) in enumerate(lines):
        axes.plot([depth, deepest + 0.3], [line, line], ":", color="0.6", linewidth=0.8)
        axes.plot(depth, line, "o", color=colour, markersize=4)
        axes.text(
            deepest + 0.4, line, names, va="center", fontsize=7.5, linespacing=1, in_layout=False
        )
    axes.set(xlim=(-0.5, 2.4 * (deepest + 1)), ylim=(len(lines) - 0.4, -0.6), yticks=[])
    axes.set_xticks(range(deepest + 1))
    axes.set_xlabel("Depth of the region, and the tasks that end in it", loc="left")
    axes.spines["left"].set_visible(False)
    axes.spines["bottom"].set_bounds(0, deepest)


def _names(tasks: list[str], line_width: int) -> str:
    ordered = sorted(tasks, key=lambda task: (len(task) if task.isdigit() else 99, task))
    more = f" and {len(tasks) - _MOST_NAMES} more" if len(tasks) > _MOST_NAMES else ""
    names = map(style.label, ordered[:_MOST_NAMES])
    text = ", ".join(name.replace(" ", "\N{NO-BREAK SPACE}") for name in names) + more
    return textwrap.fill(text, line_width, max_lines=2, placeholder=f" … ({len(tasks)} in all)")
