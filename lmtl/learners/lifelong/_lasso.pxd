cdef class Lasso:
    cdef int n
    cdef readonly bint converged
    cdef double[::1] residual, target, factored
    cdef int[::1] active

    cdef int minimise(
        self, const double* G, double ridge, const double* h, double penalty, double* w
    ) except -1
    cdef void refresh(
        self, const double* G, double ridge, const double* h, const double* w
    ) noexcept
    cdef double violation(self, double half, const double* w) noexcept
    cdef int solve_active(
        self, const double* G, double ridge, double half, double* w
    ) except -1
