"""Packs dense or CSR rows into the entries that the sweep reads, leaving out the zeros."""

cimport cython
from cython cimport floating
from libc.stdint cimport int32_t

import numpy as np


@cython.final
cdef class Packer:
    """An entry covers 2**shift neighbouring columns. An intercept is a last column of ones."""

    cdef const double[::1] data
    cdef const Py_ssize_t[::1] indptr
    cdef const int32_t[::1] indices
    cdef Py_ssize_t n_rows, n_features
    cdef bint is_dense, has_intercept

    def __init__(self, X, bint has_intercept):
        self.n_rows, self.n_features = X.shape
        self.is_dense, self.has_intercept = isinstance(X, np.ndarray), has_intercept
        if self.is_dense:
            self.data = X.reshape(-1)
            self.indptr = np.arange(self.n_rows + 1) * self.n_features
        else:
            self.data = np.ascontiguousarray(X.data)
            self.indptr = np.ascontiguousarray(X.indptr, np.intp)
            self.indices = np.ascontiguousarray(X.indices, np.int32)

    cdef inline Py_ssize_t gather(
        self, Py_ssize_t row, int32_t* columns, double* values
    ) noexcept nogil:
        """Copy out a row's non-zeros, without a branch on each, and return how many there are."""
        cdef Py_ssize_t at, first = self.indptr[row], n = 0
        cdef double value
        for at in range(first, self.indptr[row + 1]):
            value = self.data[at]
            columns[n] = <int32_t>(at - first) if self.is_dense else self.indices[at]
            values[n] = value
            n += value != 0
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
