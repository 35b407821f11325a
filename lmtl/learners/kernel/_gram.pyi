from lmtl.arrays import FloatArray
from lmtl.learners.kernel._rows import Rows

def gram_matrix(rows: Rows, gamma: float) -> FloatArray: ...
