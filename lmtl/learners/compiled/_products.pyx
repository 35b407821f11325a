"""Products of dense rows with their own tasks' weights."""

import numpy as np

from lmtl.learners.compiled._blas cimport add, dot, dot_rows, sum_rows


def paired_dots(
    const double[:, ::1] left,
    const Py_ssize_t[::1] left_rows,
    const double[:, ::1] right,
    const Py_ssize_t[::1] right_rows,
):
    """left[left_rows[i]] · right[right_rows[i]] for each i."""
    cdef Py_ssize_t i, a, b, count = left_rows.shape[0]
    cdef int width = left.shape[1]
    if right.shape[1] != width or right_rows.shape[0] != count:
        raise ValueError("the two sides differ in shape")
    result = np.zeros(count)
    cdef double[::1] out = result
    with nogil:
        for i in range(count):
            a, b = left_rows[i], right_rows[i]
            if not (0 <= a < left.shape[0] and 0 <= b < right.shape[0]):
                raise IndexError("a row is out of range")
            out[i] = dot(&left[a, 0], &right[b, 0], width)
    return result


def task_sums(
    const double[:, ::1] features,
    const Py_ssize_t[::1] rows,
    const double[::1] values,
    const Py_ssize_t[::1] starts,
):
    """Row t is the sum of values[i]·features[rows[i]] for starts[t] ≤ i < starts[t + 1]."""
    cdef Py_ssize_t t, i
    cdef int width = features.shape[1]
    result = np.zeros((starts.shape[0] - 1, width))
    cdef double[:, ::1] out = result
    with nogil:
        for t in range(out.shape[0]):
            for i in range(starts[t], starts[t + 1]):
                add(values[i], &features[rows[i], 0], &out[t, 0], width)
    return result


def multiply_by_task(
    const double[:, ::1] X,
    const Py_ssize_t[::1] starts,
    double[:, ::1] by_task,
    double[::1] by_example,
    bint transposed,
):
    """by_example[task t] = X_t by_task[t], or if transposed, by_task[t] = X_tᵀ by_example[task t].

    No task may be empty.
    """
    cdef Py_ssize_t t, first
    cdef int n, d = X.shape[1]
    with nogil:
        for t in range(by_task.shape[0]):
            first, n = starts[t], starts[t + 1] - starts[t]
            if transposed:
                sum_rows(1, &X[first, 0], &by_example[first], 0, &by_task[t, 0], n, d)
            else:
                dot_rows(1, &X[first, 0], &by_task[t, 0], 0, &by_example[first], n, d)
