from lmtl.learners.kernel._rows cimport Row
from lmtl.learners.kernel._tables cimport Table


# A thin table turns into lists once it is both this wide and, if filled, this large.
cdef enum:
    WIDEST_THIN_BLOCK = 64
    LARGEST_THIN_BLOCK = 1 << 22


cdef class BlockTable(Table):
    cdef int[::1] line_of
    cdef char* memory
    cdef double* cells  # the first cache line in `memory`
    cdef Py_ssize_t n_lines, line_capacity, width
    cdef bint is_thin
    cdef lines(self)
    cdef Table as_lists(self)
    cdef int allocate(self, Py_ssize_t n_lines, Py_ssize_t width) except -1 nogil
    cdef int make_room(self, Py_ssize_t n_more) except -1 nogil
    cdef int make_lines(self, const Row* row) except -1 nogil
