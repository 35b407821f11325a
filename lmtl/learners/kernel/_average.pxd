from lmtl.learners.kernel._part cimport Part
from lmtl.learners.kernel._rows cimport Round, Row


cdef class Average(Part):
    cdef public int[::1] line_of  # a feature's line in `directions`, or −1
    cdef public double[:, ::1] directions  # lines by tasks
    cdef public double[::1] lengths, counts, doubts  # by task
    cdef public Py_ssize_t n_rounds, n_cells  # since the last snapshot
    cdef int[::1] features, other_indices
    cdef double[::1] other_values, factors
    cdef double[:, ::1] snapshot
    cdef int check(self, Py_ssize_t n_features) except -1
    cdef int reserve(self, Py_ssize_t n_tasks) except -1
    cdef int widen(self, Py_ssize_t at, Py_ssize_t n) except -1
    cdef bint split(self, const Row* row, Row* others) noexcept nogil
    cdef double blend(self, const Row* row, Py_ssize_t task, double f, double rest) noexcept nogil
    cdef bint is_due(self, const Round* now, double blended, Py_ssize_t n_tasks) noexcept nogil
    cdef void take_snapshot(self, Py_ssize_t n_tasks) noexcept nogil
