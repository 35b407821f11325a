# cython: auto_pickle=False
"""Tables whose columns are vectors in feature space: task sums, or single stored examples.

Each layout is a subclass. Those in feature space sum in the same order, so they give the same bits.
"""

from libc.stdlib cimport realloc

from lmtl.learners.kernel._rows cimport Row


cdef class VectorTable:
    cdef VectorTable reserve(self, Py_ssize_t n_columns):
        """This table, or an equal one, with room for so many columns."""
        return self

    cdef VectorTable widened(self, Py_ssize_t at, Py_ssize_t n):
        """This table, or a new one, with n empty features before feature `at`."""
        raise NotImplementedError

    cdef Py_ssize_t n_columns_used(self) noexcept:
        """How many values `products` writes even if it is asked for fewer."""
        return 0

    cdef double product(self, const Row* row, Py_ssize_t column) noexcept nogil:
        """The inner product of the row and one column."""
        return 0

    cdef void products(self, const Row* row, double* out, Py_ssize_t n_columns) noexcept nogil:
        """Those of the first columns. The others must be empty."""

    cdef int add(self, const Row* row, Py_ssize_t column, double weight) except -1 nogil:
        """column += weight · row"""
        return 0

    cdef int spread(self, const Row* row, const double* weights, Py_ssize_t n) except -1 nogil:
        """Add the row to each of the first n columns."""
        cdef Py_ssize_t column
        for column in range(n):
            if weights[column] != 0:
                self.add(row, column, weights[column])
        return 0

    cdef int clear(self, Py_ssize_t column) except -1 nogil:
        return 0


cdef void* resized(void* memory, size_t n_bytes) except NULL nogil:
    memory = realloc(memory, n_bytes + 1)
    if not memory:
        with gil:
            raise MemoryError
    return memory
