from lmtl.learners.kernel._rows cimport Row
from lmtl.learners.kernel._tables cimport VectorTable


cdef enum:
    WIDEST_THIN_BLOCK = 64


cdef class BlockTable(VectorTable):
    cdef int[::1] line_of
    cdef char* memory
    cdef double* cells  # the first cache line in `memory`
    cdef Py_ssize_t n_lines, line_capacity, width
    cdef bint is_thin
    cdef lines(self)
    cdef VectorTable as_lists(self)
    cdef int allocate(self, Py_ssize_t n_lines, Py_ssize_t width) except -1 nogil
    cdef int make_room(self, Py_ssize_t n_more) except -1 nogil
    cdef int make_lines(self, const Row* row) except -1 nogil
