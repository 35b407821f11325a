from lmtl.arrays import FloatArray
from lmtl.learners.kernel._tables import VectorTable

class GramTable(VectorTable):
    def __init__(self, gram: FloatArray) -> None: ...

class GramEntryTable(VectorTable):
    def __init__(self, gram: FloatArray) -> None: ...
