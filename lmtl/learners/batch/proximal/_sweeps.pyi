from lmtl.arrays import FloatArray

class Sweeps:
    def __init__(
        self, basis: FloatArray, pulls: FloatArray, constant: float, *, is_factor: bool
    ) -> None: ...
    def descend(
        self, strength: float, W: FloatArray, max_iter: int, tol: float
    ) -> tuple[int, bool, float]: ...
