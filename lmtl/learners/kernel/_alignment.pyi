from lmtl.learners.kernel._relations import Relation
from lmtl.learners.kernel._sums import Sums

class AlignedRelation(Relation):
    def __init__(self, prior: float, class_sums: Sums) -> None: ...
