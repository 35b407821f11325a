from lmtl.arrays import FloatArray
from lmtl.learners.kernel._tables import Table

class GramTable(Table):
    def __init__(self, gram: FloatArray) -> None: ...

class GramEntryTable(Table):
    def __init__(self, gram: FloatArray) -> None: ...
