from lmtl.arrays import FloatArray

class Table:
    n_features: int

class BlockTable(Table):
    def __init__(self, n_features: int, is_thin: bool = False) -> None: ...

class SpreadTable(BlockTable):
    def __init__(self, n_features: int) -> None: ...

class ColumnTable(Table):
    def __init__(self, n_features: int) -> None: ...

class GramEntryTable(Table):
    def __init__(self, gram: FloatArray) -> None: ...

class ListTable(Table):
    def __init__(self, n_features: int) -> None: ...

class GramTable(Table):
    def __init__(self, gram: FloatArray) -> None: ...
