cdef class Tasks:
    cdef int d
    cdef double alpha
    cdef bint has_intercept, is_classification
    cdef double[:, :, ::1] D
    cdef double[:, ::1] e, theta, centre
    cdef double[::1] n, c, offset, phi, work

    cdef int check_finite(self, Py_ssize_t t) except -1
    cdef double ridge(self, Py_ssize_t t) except? -1
    cdef int pull(self, Py_ssize_t t, const double* w, double ridge, double* out) except -1
    cdef double loss(self, Py_ssize_t t, const double* w) except? -1
    cdef int shrink(self, Py_ssize_t t, double penalty, double* w, double* U) except -1
    cdef int blend(self, Py_ssize_t t, double* w, double* U) except -1


cdef inline int expect(bint is_consistent) except -1:
    if not is_consistent:
        raise ValueError("the model's arrays do not fit together")
    return 0
