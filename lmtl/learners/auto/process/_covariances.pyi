from lmtl.arrays import FloatArray, IndexArray

def rbf_values(squared_distances: FloatArray, gamma: float, weight: float) -> None: ...
def block_terms(
    bases: FloatArray,
    weights: FloatArray,
    gammas: FloatArray,
    omega: FloatArray,
    intercepts: FloatArray,
    tasks: IndexArray,
    out: FloatArray,
) -> None: ...
