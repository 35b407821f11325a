from lmtl.arrays import FloatArray, IndexArray

def mean_losses(
    scores: FloatArray,
    curvatures: FloatArray,
    y: FloatArray,
    starts: IndexArray,
    weights: FloatArray,
    regression: bool,
) -> float: ...
