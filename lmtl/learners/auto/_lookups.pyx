"""Many look-ups by bisection, in one call."""

import numpy as np

from libc.stdint cimport int32_t, int64_t

ctypedef fused index_t:
    int32_t
    int64_t


def sparse_entries(
    const double[::1] data,
    const index_t[::1] indices,
    const index_t[::1] starts,
    const Py_ssize_t[::1] rows,
    const Py_ssize_t[::1] columns,
):
    """A sorted CSR array's entries, by bisection. SciPy would scan a whole row for each."""
    cdef double[::1] found = np.zeros(rows.shape[0])
    cdef Py_ssize_t i, low, high, middle
    with nogil:
        for i in range(rows.shape[0]):
            low, high = starts[rows[i]], starts[rows[i] + 1]
            while high - low > 1:
                middle = (low + high) >> 1
                if indices[middle] <= columns[i]:
                    low = middle
                else:
                    high = middle
            if low < high and indices[low] == columns[i]:
                found[i] = data[low]
    return np.asarray(found)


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
