from lmtl.learners.kernel._relations import Relation

class CovarianceRelation(Relation):
    def __init__(
        self, learning_rate: float, warmup: int, floor: float, takes_root: bool
    ) -> None: ...

class AttentionRelation(Relation):
    def __init__(self, temperature: float, own_share: float) -> None: ...
