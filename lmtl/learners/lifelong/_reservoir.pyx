"""Reservoir sampling (Vitter's algorithm R) of each class's rows."""

import numpy as np

from libc.stdint cimport uint64_t

from lmtl.learners.lifelong._summary cimport expect


cdef inline uint64_t scramble(uint64_t x) noexcept:
    """SplitMix64. A draw that depends on position alone is the same however rows are chunked."""
    x *= 0x9E3779B97F4A7C15ULL
    x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9ULL
    x = (x ^ (x >> 27)) * 0x94D049BB133111EBULL
    return x ^ (x >> 31)


def resample(
    const double[:, ::1] kept,
    Py_ssize_t n_negative,
    Py_ssize_t n_positive,
    const double[:, ::1] Xt,
    const double[::1] y,
    Py_ssize_t cap,
    uint64_t seed,
):
    """The sample after more rows (features by rows, negatives first), and the new class counts."""
    cdef Py_ssize_t i, j, label, slot, width = kept.shape[1], n = y.shape[0], positives = 0
    cdef Py_ssize_t[2] seen = [n_negative, n_positive]
    cdef Py_ssize_t held = min(n_negative, cap)
    expect(min(n_negative, n_positive, cap) >= 0 and width == held + min(n_positive, cap))
    expect(kept.shape[0] == Xt.shape[0] and Xt.shape[1] == n)
    for i in range(n):
        positives += y[i] > 0
    cdef Py_ssize_t[2] first = [0, min(n_negative + n - positives, cap)]
    cdef Py_ssize_t total = first[1] + min(n_positive + positives, cap)
    cdef Py_ssize_t[::1] source = np.empty(total, np.intp)
    for i in range(width):
        source[i if i < held else first[1] + i - held] = i
    for i in range(n):
        label = y[i] > 0
        slot = seen[label]
        seen[label] += 1
        if slot >= cap:
            slot = scramble(seed + 2 * slot + label) % <uint64_t>seen[label]
        if slot < cap:
            source[first[label] + slot] = width + i
    result = np.empty((Xt.shape[0], total))
    cdef double[:, ::1] out = result
    for j in range(Xt.shape[0]):
        for i in range(total):
            out[j, i] = kept[j, source[i]] if source[i] < width else Xt[j, source[i] - width]
    return result, seen[0], seen[1]
