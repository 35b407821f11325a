from lmtl.arrays import FloatArray, Matrix

class Logistic:
    def __init__(
        self, X: Matrix, y: FloatArray, has_intercept: bool, counts: FloatArray | None = None
    ) -> None: ...
    def solve(self, alpha: float, solution: FloatArray) -> bool: ...
