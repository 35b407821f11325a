from lmtl.learners.kernel._part cimport Part
from lmtl.learners.kernel._rows cimport Round, Row
from lmtl.learners.kernel._sums cimport Sums


cdef class Relation(Part):
    cdef public Py_ssize_t n_tasks
    cdef public double prior
    cdef int reserve(self, Py_ssize_t n_tasks) except -1
    cdef int check(self, Sums sums) except -1
    cdef int widen(self, Py_ssize_t at, Py_ssize_t n) except -1
    cdef void admit(self) noexcept nogil
    cdef double weight(self, Py_ssize_t j, Py_ssize_t k) noexcept nogil
    cdef void read(self, Sums sums, const Row* row, Py_ssize_t task) noexcept nogil
    cdef double score(self, const double* h, Py_ssize_t task) noexcept nogil
    cdef void score_all(self, const double* h, double* out) noexcept nogil
    cdef int learn(self, Sums sums, const Round* now) except -1 nogil
    cdef int finish(self, const Round* now) except -1 nogil


cdef class LearnedRelation(Relation):
    cdef const double* row(self, Py_ssize_t task) noexcept nogil


cdef class DerivedRelation(LearnedRelation):
    cdef double[:, ::1] cached
    cdef Py_ssize_t[::1] cached_at
    cdef Py_ssize_t version
    cdef void derive(self, Py_ssize_t task, double* out) noexcept nogil


cdef class Gradient(Part):
    cdef public double regularization, own_past, own_self
    cdef double[::1] last  # what the last update added to its task's row and column
    cdef void add_to(
        self, double* matrix, Py_ssize_t stride, const double* h, Py_ssize_t n, const Round* now
    ) noexcept nogil


cdef class SumRelation(LearnedRelation):
    cdef public double[:, ::1] omega
    cdef public Gradient gradient
