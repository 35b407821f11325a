"""What a check finds in a column, and when odd rows are too many for chance."""

from dataclasses import dataclass

from scipy.special import bdtrc

from lmtl.arrays import BoolArray

#: Any file may have this share of odd rows. So it takes five rows to break a column.
_LEAST_USUAL_SHARE = 0.1
_BY_CHANCE = 5e-5


@dataclass(frozen=True)
class Finding:
    column: str
    is_odd: BoolArray
    #: What each odd row has, as in "a blank".
    oddity: str
    #: What was seen and what was expected, if the column is broken as a whole.
    breakage: str | None = None


def are_most(is_odd: BoolArray, usual_share: float = 0.0, *, beyond: float = 0.5) -> bool:
    """Whether the odd rows' share is `beyond` of the way from the usual one to all, and surely."""
    n_odd, n_rows = int(is_odd.sum()), len(is_odd)
    if n_odd <= n_rows * (usual_share + beyond * (1 - usual_share)):
        return False
    return are_more(is_odd, max(usual_share, _LEAST_USUAL_SHARE))


def are_more(is_odd: BoolArray, usual_share: float) -> bool:
    """Whether the odd rows are too many for that share, by more than chance."""
    return bool(bdtrc(int(is_odd.sum()) - 1, len(is_odd), usual_share) < _BY_CHANCE)
