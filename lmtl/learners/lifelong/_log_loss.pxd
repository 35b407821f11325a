cdef class LogLoss:
    cdef int d, p, n
    cdef const double* X
    cdef const double* y
    cdef const double* weight
    cdef double[::1] work
    cdef object decay_array
    cdef double* z
    cdef double* decay
    cdef double* odds
    cdef double* root
    cdef double* error
    cdef double* start
    cdef double* move
    cdef double* block

    cdef int bind(self, const double[:, ::1] Xt, const double[::1] y) except -1
    cdef double at(self, const double* omega) except? -1
    cdef void aim(self, const double* step) noexcept
    cdef double along(self, double length) except? -1
    cdef int pull(self, double* g) except -1
    cdef int add_curvature(self, double* H) except -1
    cdef void score(self, const double* omega, double* out) noexcept
    cdef double value(self) except? -1
