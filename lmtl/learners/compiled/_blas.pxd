# BLAS on contiguous vectors and row-major matrices. BLAS itself reads rows as columns.

from scipy.linalg.cython_blas cimport daxpy, ddot, dgemv


cdef inline double dot(const double* x, const double* y, int n) noexcept nogil:
    cdef int one = 1
    return ddot(&n, <double*>x, &one, <double*>y, &one)


cdef inline void add(double scale, const double* x, double* out, int n) noexcept nogil:
    """out += scale·x"""
    cdef int one = 1
    daxpy(&n, &scale, <double*>x, &one, out, &one)


cdef inline void dot_rows(
    double scale, const double* M, const double* x, double keep, double* out, int n_rows, int n
) noexcept nogil:
    """out = keep·out + scale·Mx"""
    cdef int one = 1
    dgemv("T", &n, &n_rows, &scale, <double*>M, &n, <double*>x, &one, &keep, out, &one)


cdef inline void sum_rows(
    double scale, const double* M, const double* x, double keep, double* out, int n_rows, int n
) noexcept nogil:
    """out = keep·out + scale·Mᵀx"""
    cdef int one = 1
    dgemv("N", &n, &n_rows, &scale, <double*>M, &n, <double*>x, &one, &keep, out, &one)
