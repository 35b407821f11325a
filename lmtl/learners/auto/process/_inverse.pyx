"""The inverse of a covariance matrix, which is the largest cost of tuning."""

from scipy.linalg.cython_blas cimport dtrmm
from scipy.linalg.cython_lapack cimport dlauum, dpotrf, dtrti2

import numpy as np

cdef int SMALLEST_HALVED = 24


def invert(double[:, ::1] matrix):
    """Read the lower triangle, and write the inverse's over it, with zeros above."""
    # LAPACK reads rows as columns, so its upper triangle is our lower one.
    cdef int i, j, size = matrix.shape[0], failure
    with nogil:
        dpotrf("U", &size, &matrix[0, 0], &size, &failure)
        if failure:
            raise np.linalg.LinAlgError("a block's covariance is not positive definite")
        invert_triangle(&matrix[0, 0], size, size)
        dlauum("U", &size, &matrix[0, 0], &size, &failure)
        for i in range(size):
            for j in range(i + 1, size):
                matrix[i, j] = 0


cdef void invert_triangle(double *top, int size, int stride) noexcept nogil:
    """[[A, B], [0, C]] becomes [[A⁻¹, −A⁻¹BC⁻¹], [0, C⁻¹]]. OpenBLAS's dtrtri is far slower."""
    cdef int first = size // 2, rest = size - first, failure
    cdef double *corner = top + first * stride
    cdef double *bottom = corner + first
    cdef double one = 1, minus_one = -1
    if size < SMALLEST_HALVED:
        dtrti2("U", "N", &size, top, &stride, &failure)
        return
    invert_triangle(top, first, stride)
    invert_triangle(bottom, rest, stride)
    dtrmm("L", "U", "N", "N", &first, &rest, &minus_one, top, &stride, corner, &stride)
    dtrmm("R", "U", "N", "N", &first, &rest, &one, bottom, &stride, corner, &stride)
