"""Packs dense or CSR rows into the entries that the sweep reads, leaving out the zeros."""

cimport cython
from cython cimport floating
from libc.stdint cimport int32_t

from lmtl.learners.compiled._rows cimport Rows

import numpy as np


def aligned_zeros(size, dtype):
    """Zeros that start on a cache line, so that no vector straddles two."""
    padded = np.zeros(size + 64, dtype)
    return padded[-padded.ctypes.data % 64 // padded.itemsize:][:size]


@cython.final
cdef class Packer:
    """An entry covers 2**shift neighbouring columns. An intercept is a last column of ones."""

    cdef Rows rows
    cdef Py_ssize_t n_rows, n_features
    cdef bint has_intercept

    def __init__(self, X, bint has_intercept):
        self.rows, self.has_intercept = Rows(X), has_intercept
        self.n_rows, self.n_features = X.shape

    cdef inline Py_ssize_t gather(
        self, Py_ssize_t row, int32_t* columns, double* values
    ) noexcept nogil:
        cdef Py_ssize_t n = self.rows.gather(row, <int*>columns, values)
        columns[n], values[n] = <int32_t>self.n_features, 1
        return n + self.has_intercept

    def count(self, int shift):
        """The number of entries in each row."""
        cdef Py_ssize_t[::1] counts = np.empty(self.n_rows, np.intp)
        cdef int32_t[::1] columns = np.empty(self.n_features + 1, np.int32)
        cdef double[::1] found = np.empty(self.n_features + 1)
        cdef Py_ssize_t row, i, n, n_entries
        with nogil:
            for row in range(self.n_rows):
                n_entries = n = self.gather(row, &columns[0], &found[0])
                for i in range(1, n if shift else 0):
                    n_entries -= columns[i] >> shift == columns[i - 1] >> shift
                counts[row] = n_entries
        return np.asarray(counts)

    def pack(self, int shift, int32_t[::1] slots, floating[::1] values):
        """Write each entry's slot and values. `values` must start as zeros."""
        cdef int32_t[::1] columns = np.empty(self.n_features + 1, np.int32)
        cdef double[::1] found = np.empty(self.n_features + 1)
        cdef Py_ssize_t row, i, entry = -1
        cdef int32_t slot, previous
        with nogil:
            for row in range(self.n_rows):
                previous = -1
                for i in range(self.gather(row, &columns[0], &found[0])):
                    slot = columns[i] >> shift
                    entry += slot != previous
                    slots[entry] = previous = slot
                    values[(entry << shift) + columns[i] - (slot << shift)] = <floating>found[i]
