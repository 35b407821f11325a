from lmtl.arrays import FloatArray
from lmtl.learners.kernel._rows import KernelRows

def gram_matrix(rows: KernelRows, gamma: float) -> FloatArray: ...
