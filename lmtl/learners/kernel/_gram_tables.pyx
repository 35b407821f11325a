# cython: auto_pickle=False
"""Tables for rows that are known by their numbers in a Gram matrix."""

from lmtl.learners.kernel._part cimport grown
from lmtl.learners.kernel._rows cimport Row
from lmtl.learners.kernel._tables cimport VectorTable
from lmtl.learners.kernel._vectors cimport add_scaled

import numpy as np


cdef class GramTable(VectorTable):
    """Each column as its kernel values with all rows of a Gram matrix, so reading is free."""

    cdef const double[:, ::1] gram
    cdef double[:, ::1] values

    def __cinit__(self, gram):
        self.gram, self.n_features = gram, len(gram)
        self.values = np.zeros((0, len(gram)))

    cdef VectorTable reserve(self, Py_ssize_t n_columns):
        self.values = grown(self.values, (n_columns, self.n_features))
        return self

    cdef double product(self, const Row* row, Py_ssize_t column) noexcept nogil:
        return self.values[column, row.number]

    cdef void products(self, const Row* row, double* out, Py_ssize_t n_columns) noexcept nogil:
        cdef Py_ssize_t column
        for column in range(n_columns):
            out[column] = self.values[column, row.number]

    cdef int add(self, const Row* row, Py_ssize_t column, double weight) except -1 nogil:
        add_scaled(&self.values[column, 0], weight, &self.gram[row.number, 0], self.n_features)
        return 0


cdef class GramEntryTable(VectorTable):
    """Each column as the number of one row of a Gram matrix, or −1, so storing is free too."""

    cdef const double[:, ::1] gram
    cdef Py_ssize_t[::1] numbers

    def __cinit__(self, gram):
        self.gram, self.n_features = gram, len(gram)
        self.numbers = np.zeros(0, np.intp)

    cdef VectorTable reserve(self, Py_ssize_t n_columns):
        self.numbers = grown(self.numbers, (n_columns,), -1)
        return self

    cdef void products(self, const Row* row, double* out, Py_ssize_t n_columns) noexcept nogil:
        cdef Py_ssize_t column, number
        for column in range(n_columns):
            number = self.numbers[column]
            out[column] = self.gram[number, row.number] if number >= 0 else 0

    cdef int add(self, const Row* row, Py_ssize_t column, double weight) except -1 nogil:
        """A support set adds only to an empty column, and with a weight of 1."""
        self.numbers[column] = row.number
        return 0

    cdef int clear(self, Py_ssize_t column) except -1 nogil:
        self.numbers[column] = -1
        return 0
