"""The iterative solver behind both forms of the posterior."""

from collections.abc import Callable

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from lmtl.arrays import FloatArray

type Operator = Callable[[FloatArray], FloatArray]

_MOST_ITERATIONS = 1000


def solve(
    multiply: Operator, precondition: Operator, residual: FloatArray, tolerance: float
) -> tuple[FloatArray, bool]:
    """The step that leaves `tolerance` of the residual, and whether it was reached."""
    shape = len(residual), len(residual)
    system, inverse = (LinearOperator(shape, f, dtype=np.float64) for f in (multiply, precondition))
    step, status = cg(system, residual, rtol=tolerance, maxiter=_MOST_ITERATIONS, M=inverse)
    return step, status == 0
