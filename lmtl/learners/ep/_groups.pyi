from lmtl.arrays import FloatArray, IndexArray

LOG_ODDS_LIMIT: float
HELD_LOG_ODDS: float

def update_soft(
    factors: FloatArray,
    messages: FloatArray,
    odds: FloatArray,
    surplus: FloatArray,
    memberships: FloatArray,
) -> FloatArray: ...
def update_hard(evidence: FloatArray, log_odds: FloatArray, groups: IndexArray) -> None: ...
