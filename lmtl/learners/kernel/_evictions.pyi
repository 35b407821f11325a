import numpy as np

from lmtl.learners.kernel._part import Part

class Eviction(Part): ...

class RandomEviction(Eviction):
    def __init__(self, budget: int, generator: np.random.Generator) -> None: ...

class ShrinkingEviction(Eviction):
    def __init__(self, budget: int) -> None: ...
