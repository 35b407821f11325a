from lmtl.arrays import IndexArray
from lmtl.learners.kernel._part import Part

class Average(Part):
    def __init__(self, n_features: int, averaged: IndexArray) -> None: ...
