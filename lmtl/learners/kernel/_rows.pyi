from lmtl.arrays import FloatArray, Matrix

class KernelRows:
    n_rows: int
    n_features: int

class MatrixRows(KernelRows):
    def __init__(self, X: Matrix, intercept: float, normalize: bool, is_rbf: bool) -> None: ...

class GramRows(KernelRows):
    def __init__(self, gram: FloatArray) -> None: ...
