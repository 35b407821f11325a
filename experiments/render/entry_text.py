"""The two lines of a table's cell: our figure, and the published one with the verdict."""

import math
from dataclasses import replace

from lmtl.experiments.analysis.look import Look
from lmtl.experiments.analysis.panels import PanelEntry
from lmtl.experiments.analysis.verdicts import Summary
from lmtl.experiments.evaluate.metric_names import Metric

_PLAIN = Look()


def ours(entry: PanelEntry, look: Look = _PLAIN) -> str:
    if entry.text or entry.ours is None:
        return entry.text or entry.absence
    summary = entry.ours if look.spread else replace(entry.ours, std=None)
    return _summary(summary, entry.metric, look.digits_of(entry.key[2]))


def published(entry: PanelEntry, look: Look = _PLAIN) -> str:
    if entry.published is None or not look.show_published:
        return ""
    mean, digits = Summary(entry.published.mean, None, 1), look.digits_of(entry.key[2])
    figure = _summary(mean, entry.metric, digits, as_printed=True)
    judged = f"{entry.verdict} ({entry.direction})" if entry.direction else entry.verdict
    return f"pub. {figure}, {judged}" if judged else f"pub. {figure}"


def _summary(
    summary: Summary, metric: Metric, places: int | None, *, as_printed: bool = False
) -> str:
    size = abs(summary.mean)
    if metric.kind == "count":
        decimals = int(as_printed and not float(size).is_integer())
    elif places is not None:
        decimals = places
    elif metric.kind == "score" and ((size < 1 and metric.title != "RMSE") or size == 0):
        decimals = 4
    else:  # significant digits, since these have no natural unit
        digits = 3 if metric.kind == "time" else 4
        decimals = max(0, digits - 1 - math.floor(math.log10(size or 1)))
    style = ".3e" if (decimals > 8 and places is None) or size >= 1e9 else f"z,.{decimals}f"
    unit = "×" if metric.title == "Speed-up" else ""
    spread = "" if summary.std is None else f" ± {summary.std:{style}}"
    return f"{summary.mean:{style}}{unit}{spread}"
