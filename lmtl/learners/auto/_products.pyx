"""Products of dense rows with their own tasks' weights."""

import numpy as np

from scipy.linalg.cython_blas cimport daxpy, ddot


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


def task_sums(
    const double[:, ::1] features,
    const Py_ssize_t[::1] rows,
    const double[::1] values,
    const Py_ssize_t[::1] starts,
):
    """Row t is the sum of values[i]·features[rows[i]] for starts[t] ≤ i < starts[t + 1]."""
    cdef Py_ssize_t t, i
    cdef int width = features.shape[1], step = 1
    cdef double value
    result = np.zeros((starts.shape[0] - 1, width))
    cdef double[:, ::1] out = result
    with nogil:
        for t in range(out.shape[0]):
            for i in range(starts[t], starts[t + 1]):
                value = values[i]
                daxpy(&width, &value, <double *> &features[rows[i], 0], &step, &out[t, 0], &step)
    return result


def weighted_round_trip(
    const double[:, ::1] features,
    const Py_ssize_t[::1] rows,
    const Py_ssize_t[::1] starts,
    const double[:, ::1] weights,
    const double[::1] precision,
    double[::1] scores,
):
    """`Design.round_trip`, using each row twice while it is in the cache."""
    cdef Py_ssize_t t, i
    cdef int width = features.shape[1], step = 1
    cdef double *row
    result = np.zeros((starts.shape[0] - 1, width))
    cdef double[:, ::1] out = result
    with nogil:
        for t in range(out.shape[0]):
            for i in range(starts[t], starts[t + 1]):
                if precision[i]:
                    row = <double *> &features[rows[i], 0]
                    scores[i] += ddot(&width, row, &step, <double *> &weights[t, 0], &step)
                    scores[i] *= precision[i]
                    daxpy(&width, &scores[i], row, &step, &out[t, 0], &step)
                else:
                    scores[i] = 0
    return result
