"""Kernel values, without the large temporary arrays that NumPy would need."""

from libc.stdint cimport uint64_t
from libc.string cimport memcpy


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
