from lmtl.learners.kernel._part cimport Part
from lmtl.learners.kernel._relations cimport Relation
from lmtl.learners.kernel._rows cimport Round
from lmtl.learners.kernel._sums cimport SupportSet


cdef class Eviction(Part):
    cdef public Py_ssize_t budget
    cdef int reserve(self, Py_ssize_t n_tasks, Py_ssize_t n_slots) except -1
    cdef int check(self, SupportSet support, Relation relation) except -1
    cdef void admit(self, SupportSet support, Relation relation) noexcept nogil
    cdef double score(self, SupportSet support, Relation relation, Py_ssize_t task) noexcept nogil
    cdef void score_all(self, SupportSet support, Relation relation, double* out) noexcept nogil
    cdef bint absorbs(self, SupportSet support, Relation relation, const Round* now) noexcept nogil
    cdef int after_insert(self, SupportSet support, Relation relation) except -1 nogil


cdef class GramEviction(Eviction):
    cdef public double[:, ::1] gram
    cdef Py_ssize_t note_newcomer(self, SupportSet support) noexcept nogil


cdef class ScoredEviction(GramEviction):
    cdef public bint refresh
    cdef public double newcomer_rate
    cdef public Py_ssize_t n_by_age
    cdef double[::1] scores
    cdef void score_entries(self, SupportSet support, Relation relation) noexcept nogil
    cdef void tally(self, bint was_turned_away) noexcept nogil
    cdef Py_ssize_t choose(self, SupportSet support, Relation relation) noexcept nogil


cdef Py_ssize_t highest(SupportSet support, const double* scores, double unit) noexcept nogil
