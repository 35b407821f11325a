from libc.math cimport exp

from lmtl.learners.kernel._part cimport Part
from lmtl.learners.kernel._rows cimport Row
from lmtl.learners.kernel._tables cimport VectorTable


cdef class Sums(Part):
    cdef public VectorTable table
    cdef public Py_ssize_t size  # |S|
    cdef double[::1] h
    cdef int reserve(self, Py_ssize_t n_sums) except -1
    cdef int check(self, Py_ssize_t n_sums) except -1
    cdef void read(self, const Row* row, Py_ssize_t n_sums) noexcept nogil
    cdef void read_one(self, const Row* row, Py_ssize_t k, Py_ssize_t n_sums) noexcept nogil
    cdef void read_rest(self, const Row* row, Py_ssize_t n_sums) noexcept nogil
    cdef int insert(self, const Row* row, Py_ssize_t k, double alpha) except -1 nogil
    cdef int spread(self, const Row* row, const double* alphas, Py_ssize_t n_sums) except -1 nogil


cdef class SupportSet(Sums):
    cdef public double gamma
    cdef public Py_ssize_t n_slots
    cdef public Py_ssize_t[::1] order  # the slots in use, oldest first, then the free ones
    cdef public Py_ssize_t[::1] owner
    cdef public double[::1] alpha, squared_norm
    cdef double[::1] kernel  # κ(x_s, x) by slot, for the row that was read last
    cdef int reserve_slots(self, Py_ssize_t n_slots) except -1
    cdef void read_kernel(self, const Row* row) noexcept nogil
    cdef void add_up(self, Py_ssize_t n_sums) noexcept nogil
    cdef int remove(self, Py_ssize_t slot) except -1 nogil


cdef inline double rbf(double gamma, double xx, double zz, double xz) noexcept nogil:
    """κ(x, z), from the inner products of x and z."""
    cdef double distance = xx + zz - 2 * xz
    return exp(-gamma * distance) if distance > 0 else 1
