"""The two loops that NumPy could run only through large temporary arrays."""

import numpy as np

from scipy.linalg.cython_blas cimport ddot


def paired_dots(
    const double[:, ::1] left,
    const Py_ssize_t[::1] left_rows,
    const double[:, ::1] right,
    const Py_ssize_t[::1] right_rows,
):
    """left[left_rows[i]] · right[right_rows[i]] for each i."""
    cdef Py_ssize_t i, a, b, count = left_rows.shape[0]
    cdef int width = left.shape[1], step = 1
    if right.shape[1] != width or right_rows.shape[0] != count:
        raise ValueError("the two sides differ in shape")
    result = np.zeros(count)
    cdef double[::1] out = result
    with nogil:
        for i in range(count):
            a, b = left_rows[i], right_rows[i]
            if not (0 <= a < left.shape[0] and 0 <= b < right.shape[0]):
                raise IndexError("a row is out of range")
            out[i] = ddot(&width, <double *> &left[a, 0], &step, <double *> &right[b, 0], &step)
    return result


def interpolate_columns(
    const double[:, ::1] X, const double[:, ::1] knots, const double[:, ::1] levels
):
    """np.interp(X[:, j], knots[j], levels[j]) for each column j. Knots may repeat."""
    cdef Py_ssize_t i, j, low, size, half, last = knots.shape[1] - 1
    cdef const double *knot
    cdef const double *level
    cdef double x
    if last < 0 or not X.shape[1] == knots.shape[0] == levels.shape[0]:
        raise ValueError("each column needs its knots")
    if levels.shape[1] != last + 1:
        raise ValueError("each knot needs a level")
    result = np.empty((X.shape[0], X.shape[1]))
    cdef double[:, ::1] out = result
    with nogil:
        for j in range(X.shape[1]):
            knot, level = &knots[j, 0], &levels[j, 0]
            for i in range(X.shape[0]):
                x = X[i, j]
                if x <= knot[0]:
                    out[i, j] = level[0]
                elif x >= knot[last]:
                    out[i, j] = level[last]
                else:
                    low, size = 0, last
                    while size > 1:
                        half = size >> 1
                        low += half * (knot[low + half] <= x)
                        size -= half
                    out[i, j] = level[low] + (level[low + 1] - level[low]) * (
                        (x - knot[low]) / (knot[low + 1] - knot[low])
                    )
    return result
