from lmtl.arrays import FloatArray, IndexArray

def paired_dots(
    left: FloatArray, left_rows: IndexArray, right: FloatArray, right_rows: IndexArray
) -> FloatArray: ...
def task_sums(
    features: FloatArray, rows: IndexArray, values: FloatArray, starts: IndexArray
) -> FloatArray: ...
def multiply_by_task(
    X: FloatArray, starts: IndexArray, by_task: FloatArray, by_example: FloatArray, transposed: bool
) -> None: ...
