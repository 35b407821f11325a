from lmtl.arrays import FloatArray

class Table:
    n_features: int

class BlockTable(Table):
    def __init__(self, n_features: int, is_thin: bool = False) -> None: ...

class ListTable(Table):
    def __init__(self, n_features: int) -> None: ...

class GramTable(Table):
    def __init__(self, gram: FloatArray) -> None: ...
