# cython: auto_pickle=False
"""Rows as the kernel sees them: those of a matrix, or those of a Gram matrix."""

from cpython.mem cimport PyMem_Free, PyMem_Malloc
from libc.math cimport sqrt

from lmtl.learners.compiled._rows cimport Rows, Stored
from lmtl.learners.kernel._vectors cimport dot


cdef class KernelRows:
    cdef void load(self, Py_ssize_t number, Row* row) noexcept nogil:
        pass


cdef class MatrixRows(KernelRows):
    """The non-zeros of each row, then `intercept` unless it is 0, at unit length if asked.

    CSR rows with no intercept are read in place; others pass through a buffer.
    """

    cdef Rows matrix
    cdef double intercept
    cdef bint normalize, is_rbf
    cdef int* indices
    cdef double* values

    def __cinit__(self, X, double intercept, bint normalize, bint is_rbf):
        self.matrix = Rows(X)
        self.n_rows, self.n_features = self.matrix.n_rows, self.matrix.n_features + (intercept != 0)
        self.intercept, self.normalize, self.is_rbf = intercept, normalize, is_rbf
        cdef Py_ssize_t longest = min(self.n_features, self.matrix.data.shape[0])
        self.indices = <int*>PyMem_Malloc((longest + 1) * sizeof(int))
        self.values = <double*>PyMem_Malloc((longest + 1) * sizeof(double))
        if not self.indices or not self.values:
            raise MemoryError

    def __dealloc__(self):
        PyMem_Free(self.indices)
        PyMem_Free(self.values)

    cdef void load(self, Py_ssize_t number, Row* row) noexcept nogil:
        cdef Stored x
        if self.matrix.is_dense or self.intercept:
            row.indices, row.values = self.indices, self.values
            row.size = self.matrix.gather(number, self.indices, self.values)
            self.indices[row.size] = <int>(self.n_features - 1)
            self.values[row.size] = self.intercept
            row.size += self.intercept != 0
        else:
            x = self.matrix.stored(number)
            row.indices, row.values, row.size = x.columns, x.values, x.size
        row.number = number
        row.scale = 1
        row.squared_norm = dot(row.values, row.values, row.size)
        if self.normalize and row.squared_norm > 0:
            row.scale = 1 / sqrt(row.squared_norm)
            row.squared_norm = 1
        row.self_kernel = 1 if self.is_rbf else row.squared_norm


cdef class GramRows(KernelRows):
    """Rows known only by number, for a machine whose tables read the same Gram matrix."""

    cdef const double[:, ::1] gram

    def __cinit__(self, gram):
        self.gram = gram
        self.n_rows = self.n_features = len(gram)

    cdef void load(self, Py_ssize_t number, Row* row) noexcept nogil:
        row.number = number
        row.size = 0
        row.squared_norm = row.self_kernel = self.gram[number, number]
