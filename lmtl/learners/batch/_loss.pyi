from lmtl.arrays import FloatArray, IndexArray

def mean_losses(
    scores: FloatArray,
    curvatures: FloatArray,
    y: FloatArray,
    starts: IndexArray,
    weights: FloatArray,
    regression: bool,
) -> float: ...
def multiply_by_task(
    X: FloatArray, starts: IndexArray, by_task: FloatArray, by_example: FloatArray, transposed: bool
) -> None: ...
