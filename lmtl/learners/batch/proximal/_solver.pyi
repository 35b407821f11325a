from lmtl.arrays import FloatArray
from lmtl.learners.batch.proximal._smooth import Smooth
from lmtl.learners.batch.proximal.penalty import Penalty

def descend(
    loss: Smooth,
    penalty: Penalty,
    x: FloatArray,
    metric_array: FloatArray,
    max_iter: int,
    tol: float,
) -> tuple[int, bool, float]: ...
def pull(loss: Smooth, x: FloatArray) -> FloatArray: ...
