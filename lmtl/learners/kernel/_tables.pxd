from lmtl.learners.kernel._rows cimport Row


cdef class VectorTable:
    cdef readonly Py_ssize_t n_features
    cdef VectorTable reserve(self, Py_ssize_t n_columns)
    cdef VectorTable widened(self, Py_ssize_t at, Py_ssize_t n)
    cdef Py_ssize_t n_columns_used(self) noexcept
    cdef double product(self, const Row* row, Py_ssize_t column) noexcept nogil
    cdef void products(self, const Row* row, double* out, Py_ssize_t n_columns) noexcept nogil
    cdef int add(self, const Row* row, Py_ssize_t column, double weight) except -1 nogil
    cdef int spread(self, const Row* row, const double* weights, Py_ssize_t n) except -1 nogil
    cdef int clear(self, Py_ssize_t column) except -1 nogil


cdef void* resized(void* memory, size_t n_bytes) except NULL nogil


cdef inline Py_ssize_t padded(Py_ssize_t n_columns) noexcept nogil:
    """How many values `products` may write."""
    return (n_columns + 3) // 4 * 4
