from lmtl.arrays import Matrix

class Rows:
    n_rows: int
    n_features: int
    def __init__(self, X: Matrix) -> None: ...
