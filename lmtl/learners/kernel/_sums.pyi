from lmtl.arrays import FloatArray
from lmtl.learners.kernel._part import Part
from lmtl.learners.kernel._rows import Rows
from lmtl.learners.kernel._tables import Table

class Sums(Part):
    table: Table
    size: int
    def __init__(self, table: Table) -> None: ...

class SupportSet(Sums):
    def __init__(self, table: Table, gamma: float) -> None: ...
    def fill_gram(self, rows: Rows, gram: FloatArray, n_more: int) -> None: ...

class SpreadSupportSet(SupportSet): ...
