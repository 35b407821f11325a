from lmtl.arrays import AnyArray, FloatArray, IndexArray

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
def paired_dots(
    left: FloatArray, left_rows: IndexArray, right: FloatArray, right_rows: IndexArray
) -> FloatArray: ...
def sparse_entries(
    data: FloatArray, indices: AnyArray, starts: AnyArray, rows: IndexArray, columns: IndexArray
) -> FloatArray: ...
def task_sums(
    features: FloatArray, rows: IndexArray, values: FloatArray, starts: IndexArray
) -> FloatArray: ...
def interpolate_columns(X: FloatArray, knots: FloatArray, levels: FloatArray) -> FloatArray: ...
