from lmtl.learners.kernel._evictions import Eviction

class TwoStageEviction(Eviction):
    def __init__(self, budget: int, task_budget: int, refresh: bool) -> None: ...
