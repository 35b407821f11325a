from lmtl.learners.kernel._tables import Table

class BlockTable(Table):
    def __init__(self, n_features: int, is_thin: bool = False) -> None: ...

class ColumnTable(Table):
    def __init__(self, n_features: int) -> None: ...
