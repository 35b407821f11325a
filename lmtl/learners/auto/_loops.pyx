"""The loops that NumPy runs slowly, or only through large temporary arrays."""

import numpy as np

from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memcpy
from scipy.linalg.cython_blas cimport daxpy, ddot

ctypedef fused index_t:
    int32_t
    int64_t


cdef inline double _exp(double x) noexcept nogil:
    """exp(x) for −700 ≤ x ≤ 0, to a relative 1e-14. Unlike libm's, a loop over it vectorises."""
    # Adding 1.5·2⁵² rounds to an integer k and leaves k in the low bits; x = k·ln 2 + r.
    cdef double shifted = x * 1.4426950408889634 + 6755399441055744.0
    cdef double k = shifted - 6755399441055744.0
    cdef double r = (x - k * 0.6931471803691238) - k * 1.9082149292705877e-10
    cdef double r2 = r * r, r4 = r2 * r2, power = 0
    cdef double low = (1 + r) + r2 * (1. / 2 + r * (1. / 6))
    cdef double middle = (1. / 24 + r * (1. / 120)) + r2 * (1. / 720 + r * (1. / 5040))
    cdef double high = (1. / 40320 + r * (1. / 362880)) + r2 * (1. / 3628800 + r * (1. / 39916800))
    cdef uint64_t bits = 0
    memcpy(&bits, &shifted, 8)
    bits = (bits + 1023) << 52
    memcpy(&power, &bits, 8)
    return power * (low + r4 * (middle + r4 * high))


cdef inline void _rbf_row(
    const double *distances, double gamma, double weight, double *out, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t j
    cdef double x
    for j in range(count):
        x = -gamma * distances[j]
        # Far from underflow, so that no later product meets a slow subnormal number.
        out[j] = x if x > -100 else -100
    for j in range(count):
        out[j] = weight * _exp(out[j])


def rbf_values(double[:, ::1] squared_distances, double gamma, double weight):
    """Replace each entry d by weight·exp(−gamma·d)."""
    cdef Py_ssize_t i
    cdef double *row
    with nogil:
        for i in range(squared_distances.shape[0]):
            row = &squared_distances[i, 0]
            _rbf_row(row, gamma, weight, row, squared_distances.shape[1])


def block_terms(
    const double[:, :, ::1] bases,
    const double[::1] weights,
    const double[::1] gammas,
    const double[:, ::1] omega,
    const double[:, ::1] intercepts,
    const Py_ssize_t[::1] tasks,
    double[:, :, ::1] out,
):
    """The lower triangles of a block's K and of its parts.

    A view's base is its Gram matrix if its gamma is 0, and otherwise its squared distances.
    `omega` and `intercepts` are tasks by examples. out[0] becomes K and out[1] the kernel k;
    out[2 + v] is ∂K/∂log weights[v] and, for an RBF view, out[2 + views + v] is ∂K/∂log gammas[v].
    """
    cdef Py_ssize_t i, j, v, n_views = bases.shape[0]
    cdef const double *base
    cdef const double *related
    cdef double *kernel
    cdef double *term
    cdef double *slope
    cdef double weight, gamma
    with nogil:
        for i in range(tasks.shape[0]):
            kernel, related = &out[1, i, 0], &omega[tasks[i], 0]
            for j in range(i + 1):
                kernel[j] = 0
            for v in range(n_views):
                base, term = &bases[v, i, 0], &out[2 + v, i, 0]
                weight, gamma = weights[v], gammas[v]
                if gamma:
                    _rbf_row(base, gamma, weight, term, i + 1)
                else:
                    for j in range(i + 1):
                        term[j] = weight * base[j]
                for j in range(i + 1):
                    kernel[j] += term[j]
                    term[j] *= related[j]
                if gamma:
                    slope = &out[2 + n_views + v, i, 0]
                    for j in range(i + 1):
                        slope[j] = -gamma * base[j] * term[j]
            base, term = &intercepts[tasks[i], 0], &out[0, i, 0]
            for j in range(i + 1):
                term[j] = related[j] * kernel[j] + base[j]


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
