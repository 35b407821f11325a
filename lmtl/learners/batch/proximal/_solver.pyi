from typing import Protocol

from lmtl.arrays import FloatArray
from lmtl.learners.batch.proximal._smooth import Smooth

class _Penalty(Protocol):
    def shrink(self, V: FloatArray, metric: FloatArray, size: float) -> None: ...
    def dual(self, G: FloatArray) -> tuple[float, float]: ...

def descend(
    loss: Smooth,
    penalty: _Penalty,
    x: FloatArray,
    metric_array: FloatArray,
    max_iter: int,
    tol: float,
) -> tuple[int, bool, float]: ...
def pull(loss: Smooth, x: FloatArray) -> FloatArray: ...
