# cython: auto_pickle=False
"""One row interface over dense matrices, CSR matrices and the rows of a Gram matrix."""

from cpython.mem cimport PyMem_Free, PyMem_Malloc
from libc.math cimport sqrt
from libc.stdint cimport int64_t

from lmtl.learners.kernel._vectors cimport dot

import numpy as np


cdef class Rows:
    cdef void load(self, Py_ssize_t number, Row* row) noexcept nogil:
        pass

    cdef void peek(self, Py_ssize_t number, Row* row) noexcept nogil:
        """Point to the row's non-zeros if that takes no work, else to none."""
        row.size = 0


cdef class MatrixRows(Rows):
    """The non-zeros of each row, with a 1 appended if `intercept`, then at unit length if asked.

    CSR rows with 32-bit indices and no intercept are read in place; others pass through a buffer.
    """

    cdef const double[:, ::1] dense
    cdef const double[::1] data
    cdef const int[::1] narrow_indices, narrow_starts
    cdef const int64_t[::1] wide_indices, wide_starts
    cdef bint is_dense, is_narrow, intercept, normalize, is_rbf
    cdef int* indices
    cdef double* values

    def __cinit__(self, X, bint intercept, bint normalize, bint is_rbf):
        self.n_rows, self.n_features = X.shape
        self.intercept, self.normalize, self.is_rbf = intercept, normalize, is_rbf
        self.is_dense = isinstance(X, np.ndarray)
        cdef Py_ssize_t longest = self.n_features
        if self.is_dense:
            self.dense = X
        else:
            self.data = np.ascontiguousarray(X.data)
            longest = min(longest, self.data.shape[0])
            self.is_narrow = X.indices.itemsize == 4
            if self.is_narrow:
                self.narrow_indices = np.ascontiguousarray(X.indices)
                self.narrow_starts = np.ascontiguousarray(X.indptr, np.intc)
            else:
                self.wide_indices = np.ascontiguousarray(X.indices, np.int64)
                self.wide_starts = np.ascontiguousarray(X.indptr, np.int64)
        self.n_features += intercept
        self.indices = <int*>PyMem_Malloc((longest + 1) * sizeof(int))
        self.values = <double*>PyMem_Malloc((longest + 1) * sizeof(double))
        if not self.indices or not self.values:
            raise MemoryError

    def __dealloc__(self):
        PyMem_Free(self.indices)
        PyMem_Free(self.values)

    cdef void load(self, Py_ssize_t number, Row* row) noexcept nogil:
        if self.is_narrow and not self.intercept:
            self.peek(number, row)
        else:
            row.indices, row.values = self.indices, self.values
            row.size = self.fill_buffer(number)
        row.number = number
        row.scale = 1
        row.squared_norm = dot(row.values, row.values, row.size)
        if self.normalize and row.squared_norm > 0:
            row.scale = 1 / sqrt(row.squared_norm)
            row.squared_norm = 1
        row.self_kernel = 1 if self.is_rbf else row.squared_norm

    cdef void peek(self, Py_ssize_t number, Row* row) noexcept nogil:
        cdef Py_ssize_t start
        row.size = 0
        if self.is_narrow:
            start = self.narrow_starts[number]
            row.indices, row.values = &self.narrow_indices[start], &self.data[start]
            row.size = self.narrow_starts[number + 1] - start

    cdef Py_ssize_t fill_buffer(self, Py_ssize_t number) noexcept nogil:
        cdef Py_ssize_t j, size = 0
        cdef double value
        if self.is_dense:
            for j in range(self.dense.shape[1]):
                value = self.dense[number, j]
                self.indices[size], self.values[size] = <int>j, value
                size += value != 0
        elif self.is_narrow:
            for j in range(self.narrow_starts[number], self.narrow_starts[number + 1]):
                self.indices[size], self.values[size] = self.narrow_indices[j], self.data[j]
                size += 1
        else:
            for j in range(self.wide_starts[number], self.wide_starts[number + 1]):
                self.indices[size], self.values[size] = <int>self.wide_indices[j], self.data[j]
                size += 1
        if self.intercept:
            self.indices[size], self.values[size] = <int>(self.n_features - 1), 1
        return size + self.intercept


cdef class GramRows(Rows):
    """Rows known only by number, for an engine whose tables read the same Gram matrix."""

    cdef const double[:, ::1] gram

    def __cinit__(self, gram):
        self.gram = gram
        self.n_rows = self.n_features = len(gram)

    cdef void load(self, Py_ssize_t number, Row* row) noexcept nogil:
        row.number = number
        row.size = 0
        row.squared_norm = row.self_kernel = self.gram[number, number]
