from lmtl.learners.kernel._evictions import Eviction

class ProjectingEviction(Eviction):
    def __init__(self, budget: int, threshold: float, margin: float) -> None: ...
