"""K-means, which starts the groups."""

from libc.math cimport INFINITY

import numpy as np


cdef inline double distance(const double* a, const double* b, Py_ssize_t d) noexcept nogil:
    cdef double total = 0
    cdef Py_ssize_t j
    for j in range(d):
        total += (a[j] - b[j]) * (a[j] - b[j])
    return total


def k_means(const double[:, ::1] points, const double[::1] draws):
    """One run of Lloyd's algorithm from k-means++ centres, one for each uniform draw.

    Returns the sum of squared distances and the labels. A cluster may be empty.
    """
    cdef Py_ssize_t n = points.shape[0], d = points.shape[1], n_groups = draws.shape[0]
    result = np.full(n, -1, np.intp)
    cdef Py_ssize_t[::1] labels = result
    cdef double[:, ::1] centres = np.empty((n_groups, d))
    cdef double[::1] nearest = np.ones(n)
    cdef Py_ssize_t i, j, k, best, size, _
    cdef double total = n, gap
    cdef bint has_moved
    with nogil:
        for k in range(n_groups):
            i, gap = 0, draws[k] * total - nearest[0]
            while gap >= 0 and i < n - 1:
                i += 1
                gap -= nearest[i]
            for j in range(d):
                centres[k, j] = points[i, j]
            total = 0
            for i in range(n):
                gap = distance(&points[i, 0], &centres[k, 0], d)
                nearest[i] = min(gap, nearest[i]) if k else gap
                total += nearest[i]

        for _ in range(100):
            has_moved, total = False, 0
            for i in range(n):
                best, nearest[i] = 0, INFINITY
                for k in range(n_groups):
                    gap = distance(&points[i, 0], &centres[k, 0], d)
                    if gap < nearest[i]:
                        best, nearest[i] = k, gap
                has_moved |= best != labels[i]
                labels[i] = best
                total += nearest[i]
            if not has_moved:
                break
            for k in range(n_groups):
                size = 0
                for i in range(n):
                    if labels[i] == k:
                        size += 1
                        for j in range(d):
                            centres[k, j] += (points[i, j] - centres[k, j]) / size
    return total, result
