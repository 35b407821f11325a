from lmtl.learners.lifelong._lasso cimport Lasso
from lmtl.learners.lifelong._summary cimport Tasks

cdef enum:
    NONE = -1


cdef class Regions:
    cdef Tasks tasks
    cdef Lasso lasso
    cdef int d, n_first_features
    cdef bint is_exact, is_automatic, has_quadratic
    cdef double task_penalty, region_penalty
    cdef Py_ssize_t[::1] parent, count, region_of
    cdef double[::1] n_samples, base, h, v
    cdef double[:, ::1] theta_sum, B, u, term, own
    cdef double[:, :, ::1] A

    cdef int insert(self, Py_ssize_t t) except -1
    cdef int remove(self, Py_ssize_t t) except -1
    cdef int refit(self, Py_ssize_t region) except -1
    cdef int find_base(self, Py_ssize_t region, double* out) except -1
    cdef int join(self, Py_ssize_t t, Py_ssize_t region) except -1
    cdef int leave(self, Py_ssize_t t) except -1
    cdef int settle(self, Py_ssize_t t) except -1
    cdef int freeze(self, Py_ssize_t t, Py_ssize_t region) except -1
    cdef int solve_own(self, Py_ssize_t t, double* v) except -1
    cdef int solve_region(self, Py_ssize_t r, const double* h, double penalty) except -1
    cdef double ridge(self, Py_ssize_t r) except? -1
    cdef int tally(self, Py_ssize_t t, Py_ssize_t r, int sign) except -1
    cdef int rebuild(self, Py_ssize_t r) except -1
    cdef bint is_within(self, Py_ssize_t region, Py_ssize_t r) except -1
    cdef Py_ssize_t nearer(self, Py_ssize_t t, Py_ssize_t left, Py_ssize_t right) except -1
