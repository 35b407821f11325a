# cython: auto_pickle=False
"""The Gram matrix of some rows, a band of columns at a time.

Common features meet most rows, so they go through a dense tile of the band. Rare ones go through
an inverted index, which visits only the pairs of rows that share them.
"""

from cpython.exc cimport PyErr_CheckSignals
from libc.string cimport memset

from lmtl.learners.kernel._rows cimport KernelRows, Row
from lmtl.learners.kernel._sums cimport rbf
from lmtl.learners.kernel._vectors cimport combine

import numpy as np

cdef enum:
    BAND = 32

cdef double COMMON_SHARE = 0.08  # of the rows


def gram_matrix(KernelRows rows not None, double gamma):
    """κ of each pair of rows. A `gamma` of 0 means the linear kernel."""
    cdef Py_ssize_t start, stop, i
    cdef Builder builder = Builder(rows, gamma)
    for start in range(0, rows.n_rows, BAND):
        PyErr_CheckSignals()
        stop = min(start + BAND, rows.n_rows)
        with nogil:
            memset(&builder.tile[0, 0], 0, builder.tile.shape[0] * BAND * sizeof(double))
            for i in range(start, stop):
                builder.take_row(i)
            builder.finish_band(start, stop)
    return np.asarray(builder.gram)


cdef class Builder:
    """`keys` and `values` hold first each row's common features, then each rare feature's rows."""

    cdef KernelRows rows
    cdef double gamma
    cdef double[:, ::1] gram, tile
    cdef int[::1] line_of  # a common feature's line in the tile, else 0
    cdef int[::1] keys
    cdef double[::1] values, squared_norms
    cdef Py_ssize_t[::1] row_starts, feature_starts, feature_stops

    def __init__(self, KernelRows rows, double gamma):
        cdef Py_ssize_t i, j, n = rows.n_rows
        cdef Row row
        counts = np.zeros(rows.n_features, np.intp)
        cdef Py_ssize_t[::1] count = counts
        for i in range(n):
            rows.load(i, &row)
            for j in range(row.size):
                count[row.indices[j]] += 1
        common = np.flatnonzero(counts > COMMON_SHARE * n)
        line_of, n_cells = np.zeros(rows.n_features, np.intc), counts.sum()
        line_of[common], counts[common] = np.arange(1, len(common) + 1), 0
        starts = n_cells - counts.cumsum()
        self.rows, self.gamma, self.line_of = rows, gamma, line_of
        self.gram, self.tile = np.empty((n, n)), np.empty((len(common) + 1, BAND))
        self.keys, self.values = np.empty(n_cells + 1, np.intc), np.empty(n_cells + 1)
        self.squared_norms, self.row_starts = np.empty(n), np.zeros(n + 1, np.intp)
        self.feature_starts, self.feature_stops = starts, starts.copy()

    cdef void take_row(self, Py_ssize_t i) noexcept nogil:
        """File row i's features, and write what the rare ones add to its products so far."""
        cdef Py_ssize_t j, at, stop, end = self.row_starts[i]
        cdef int feature
        cdef int* keys = &self.keys[0]
        cdef double* values = &self.values[0]
        cdef double* out = &self.gram[i, 0]
        cdef double value
        cdef Row row
        self.rows.load(i, &row)
        memset(out, 0, i * sizeof(double))
        for j in range(row.size):
            feature, value = row.indices[j], row.scale * row.values[j]
            if self.line_of[feature]:
                self.tile[self.line_of[feature], i % BAND] = values[end] = value
                keys[end] = feature
                end += 1
                continue
            stop = self.feature_stops[feature]
            for at in range(self.feature_starts[feature], stop):
                out[keys[at]] += value * values[at]
            keys[stop], values[stop], self.feature_stops[feature] = <int>i, value, stop + 1
        self.row_starts[i + 1], self.squared_norms[i] = end, row.squared_norm
        out[i] = row.self_kernel

    cdef void finish_band(self, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
        """Add the common features for each pair of a row j and a later row i of the band."""
        cdef Py_ssize_t i, j, at, n = self.gram.shape[0]
        cdef double* gram = &self.gram[0, 0]
        cdef double[BAND] common
        cdef double value, gamma = self.gamma
        for j in range(stop):
            at = self.row_starts[j]
            combine(
                common, BAND, &self.tile[0, 0], BAND, &self.line_of[0],
                &self.keys[at], &self.values[at], self.row_starts[j + 1] - at, 1,
            )
            for i in range(max(start, j + 1), stop):
                value = gram[i * n + j] + common[i - start]
                if gamma > 0:
                    value = rbf(gamma, self.squared_norms[i], self.squared_norms[j], value)
                gram[i * n + j] = gram[j * n + i] = value
