"""Differences and lists of names, as they are written in sentences and tables."""

import math
from collections.abc import Sequence

from lmtl.experiments.analysis.differences import Difference

_MOST_NAMED = 5
_AMPLE_SPLITS = 10


def figures(lead: Difference) -> tuple[str, str]:
    """The mean and the interval, to two digits of the interval's reach."""
    size = lead.reach if 0 < lead.reach < math.inf else abs(lead.mean)
    if size == 0:
        return "0", "none" if math.isinf(lead.reach) else "0 to 0"
    size = max(size, abs(lead.mean) / 1000)
    decimals = max(0, 1 - math.floor(math.log10(size)))
    style = "+.2e" if decimals > 8 or size >= 1e9 else f"+z,.{decimals}f"
    span = "none" if math.isinf(lead.reach) else f"{lead.low:{style}} to {lead.high:{style}}"
    return f"{lead.mean:{style}}", span


def with_interval(lead: Difference) -> str:
    mean, span = figures(lead)
    return f"{mean} ({'no interval' if math.isinf(lead.reach) else span})"


def record(lead: Difference) -> str:
    return f"won {lead.wins}, tied {lead.ties}, lost {lead.losses}"


def to_settle(lead: Difference, n_tests: int = 1) -> str:
    """What would decide an inconclusive difference."""
    growth = lead.growth_to_settle(n_tests)
    if math.isinf(growth):
        return f"it takes more {'data' if lead.is_of_new_cases else 'splits'} to settle it"
    if lead.is_of_new_cases:
        other_way = ", as more splits might" if 1 < lead.n_splits < _AMPLE_SPLITS else ""
        return f"about {max(2, _round_up(growth)):,} times the data would settle it{other_way}"
    n_splits = max(lead.n_splits + 1, _round_up(growth * lead.n_splits))
    return f"about {n_splits:,} splits would settle it"


def some(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more


def _round_up(number: float) -> int:
    """To two digits."""
    step: int = 10 ** max(0, math.floor(math.log10(number)) - 1)
    return step * math.ceil(number / step)
