from lmtl.arrays import FloatArray, Matrix

class Rows:
    n_rows: int
    n_features: int

class MatrixRows(Rows):
    def __init__(self, X: Matrix, intercept: bool, normalize: bool, is_rbf: bool) -> None: ...

class GramRows(Rows):
    def __init__(self, gram: FloatArray) -> None: ...
