"""Across datasets: the critical-difference diagram, and each learner's loss over a reference's."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator, StrMethodFormatter
from matplotlib.transforms import offset_copy

from lmtl.arrays import FloatArray
from lmtl.experiments.analysis.ranks import Ranking
from lmtl.experiments.records.run import Run
from lmtl.experiments.render.figures import style

_INCHES_A_LINE, _INCHES_A_LETTER = 0.17, 0.06
#: In lines of text.
_BAR_SPACING = 0.5
#: Ratios beyond these quantiles can be drawn at the edge, or they would squeeze all the rest.
_QUANTILES_SHOWN = (0.01, 0.95)
#: Over a wider range than this, evenly stepped ticks would crowd together on a log axis.
_WIDE = 5


def draw_critical_difference(run: Run, ranking: Ranking) -> Figure:
    """The better half is named on the left. Bars join learners that the test cannot tell apart."""
    ranks, cliques, k = ranking.mean_ranks, ranking.cliques(), len(ranking.columns)
    figure, (axes,) = style.panel_grid(1, (7.0, 1.0))
    names = {label: style.label(run.column_title(label)) for label in ranks}
    # Names on both sides must leave the axis a third of the width.
    name_width = _INCHES_A_LETTER * (max(len(run.column_title(c)) for c in ranks) + len("  1.00"))
    half = math.ceil(k / 2) if 3 * name_width < figure.get_figwidth() else k
    first_line = 1 + _BAR_SPACING * len(cliques)
    depth = first_line + half - 0.5
    figure.set_figheight(_INCHES_A_LINE * depth + 0.7)
    axes.set(xlim=(1, k), ylim=(depth, 0), yticks=[])
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.spines["top"].set_visible(True)
    axes.xaxis.tick_top()
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5]))
    for place, (label, rank) in enumerate(ranks.items()):
        is_left = place < half
        y, edge = first_line + (place if is_left else k - 1 - place), 1 if is_left else k
        axes.plot([rank, rank, edge], [0, y, y], color="0.35", linewidth=0.7, clip_on=False)
        axes.annotate(
            f"{names[label]}  {rank:.2f}" if is_left else f"{rank:.2f}  {names[label]}",
            (edge, y),
            (-3 if is_left else 3, 0),
            textcoords="offset points",
            ha="right" if is_left else "left",
            va="center",
            annotation_clip=False,
        )
    for place, clique in enumerate(cliques, 1):
        ends, y = [ranks[clique[0]], ranks[clique[-1]]], _BAR_SPACING * place
        axes.plot(ends, [y, y], color=style.COLOURS[0], linewidth=2.5, clip_on=False)
    _add_ruler(axes, ranking)
    return figure


def _add_ruler(axes: Axes, ranking: Ranking) -> None:
    """Above the axis. With few datasets it can be longer than that, and is then only stated."""
    test, k = ranking.test, len(ranking.columns)
    words = f"Mean rank; CD = {test.critical_difference:.2f}"
    words += "" if test.is_significant else f"; Friedman's p = {test.p_value:.2f}"
    axes.set_title(words, fontsize="medium", pad=26, y=1)
    if test.critical_difference <= k - 1:
        middle, reach = (k + 1) / 2, test.critical_difference / 2
        above = offset_copy(axes.transData, axes.get_figure(root=True), y=20, units="points")
        ends = [middle - reach, middle + reach]
        axes.plot(ends, [0, 0], "k|-", linewidth=1, markersize=4, transform=above, clip_on=False)


def draw_loss_ratios(run: Run, regimes: Mapping[str, Mapping[str, Ranking]]) -> Figure:
    """A panel for each regime, with a dot for each dataset and a diamond at their mean."""
    height = 0.7 + 0.22 * max(map(len, regimes.values()))
    figure, panels = style.panel_grid(len(regimes), (5.2, height), 2)
    limits = _limits(regimes)
    for axes, (regime, found) in zip(panels, regimes.items(), strict=True):
        means = {c: mean for c, ranking in found.items() if (mean := ranking.loss_ratio(c))}
        order, names = sorted(means, key=means.__getitem__), []
        for place, label in enumerate(order):
            ranking = found[label]
            _add_dots(axes, place, np.asarray(ranking.loss_ratios(label)), means[label], limits)
            n = len(ranking.datasets)
            some = f" ({n} of {ranking.n_all})" * (n < ranking.n_all)
            names.append(style.label(run.column_title(label)) + some)
        reference = run.column_title(next(iter(found.values())).reference)
        axes.axvline(1, color="black", linewidth=0.8)
        axes.set(xscale="log", ylim=(len(order) - 0.5, -0.5), title=style.label(regime))
        margin = (limits[1] / limits[0]) ** 0.03
        axes.set_xlim(limits[0] / margin, limits[1] * margin)
        axes.set_xlabel(f"Loss over that of {style.label(reference)}; to the left is better")
        axes.set_yticks(range(len(order)), names)
        axes.grid(axis="y", color="0.92")
        axes.xaxis.set_major_locator(MaxNLocator(8, steps=[1, 2, 5]))
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        axes.xaxis.set_minor_locator(NullLocator())
        if limits[1] > _WIDE * limits[0]:
            style.plain_log_ticks(axes.xaxis)
    style.add_legend(figure)
    return figure


def _limits(regimes: Mapping[str, Mapping[str, Ranking]]) -> tuple[float, float]:
    """They take in most ratios, and every mean."""
    found = (each.loss_ratios(c) for own in regimes.values() for c, each in own.items())
    logs = [np.log(each) for each in found if each is not None] or [np.zeros(1)]
    ends = np.quantile(np.concatenate(logs), _QUANTILES_SHOWN, method="nearest")
    held = np.exp([*ends, *map(np.mean, logs), -0.01, 0.01])
    return float(held.min()), float(held.max())


def _add_dots(
    axes: Axes, place: int, ratios: FloatArray, mean: float, limits: tuple[float, float]
) -> None:
    shown = np.clip(ratios, *limits)
    is_beyond = ~np.isclose(shown, ratios)
    look: dict[str, Any] = {"color": style.COLOURS[0], "markersize": 3.5, "alpha": 0.55}
    for marker, name, own in (
        ("o", "a dataset", ~is_beyond),
        ("x", "one beyond the axis", is_beyond),
    ):
        if own.any():
            axes.plot(shown[own], np.full(own.sum(), place), marker, gid=name, **look)
    axes.plot(mean, place, "D", color=style.COLOURS[1], markersize=5, gid="geometric mean")
