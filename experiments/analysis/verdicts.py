"""One rule for how a figure of ours stands to a published one."""

import math
from dataclasses import dataclass
from typing import Literal

from lmtl.experiments.evaluate.metric_names import Metric

type Verdict = Literal["matches", "close", "differs", "other data", ""]

SMALLEST_TOLERANCE = 0.005
COUNT_TOLERANCE = 0.1


@dataclass(frozen=True)
class Summary:
    mean: float
    #: None for a single value, or where none was published.
    std: float | None
    n: int

    @property
    def variance_of_mean(self) -> float:
        return (self.std or 0.0) ** 2 / self.n


def verdict(ours: Summary, published: Summary, metric: Metric, *, is_substitute: bool) -> Verdict:
    """Times describe an implementation and a machine, so they get no verdict."""
    if metric.kind == "time":
        return ""
    if is_substitute:
        return "other data"
    gap = ours.mean - published.mean
    if metric.kind == "count":
        tolerance = COUNT_TOLERANCE * published.mean
    else:
        standard_error = math.sqrt(ours.variance_of_mean + published.variance_of_mean)
        tolerance = max(SMALLEST_TOLERANCE, 2 * standard_error)
    if abs(gap) <= tolerance:
        return "matches"
    return "close" if abs(gap) <= (published.std or 0.0) else "differs"
