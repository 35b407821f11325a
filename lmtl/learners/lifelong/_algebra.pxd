# Dense algebra on row-major arrays: plain loops where they beat a call into BLAS or LAPACK.

from libc.math cimport fabs, sqrt
from libc.string cimport memcpy, memset
from scipy.linalg.cython_blas cimport dgemm, dsyrk
from scipy.linalg.cython_lapack cimport dpotrf

from lmtl.learners.compiled cimport _blas

cdef enum:
    SHORT = 24
    # The rows of a batch that are worked on at once, so that they stay in cache.
    BLOCK = 320


cdef inline void clear(double* x, Py_ssize_t n) noexcept nogil:
    memset(x, 0, n * sizeof(double))


cdef inline void copy(const double* x, double* out, Py_ssize_t n) noexcept nogil:
    memcpy(out, x, n * sizeof(double))


cdef inline double dot(const double* x, const double* y, int n) noexcept nogil:
    cdef int i
    cdef double total = 0
    if n > SHORT:
        return _blas.dot(x, y, n)
    for i in range(n):
        total += x[i] * y[i]
    return total


cdef inline void add(double scale, const double* x, double* out, int n) noexcept nogil:
    cdef int i
    if n > SHORT:
        _blas.add(scale, x, out, n)
    else:
        for i in range(n):
            out[i] += scale * x[i]


cdef inline void add_rows(
    double scale, const double* x, const double* M, double* out, int n_rows, int n
) noexcept nogil:
    """out += scale·Mᵀx, which for a symmetric M is scale·Mx."""
    cdef int i
    if n > SHORT:
        _blas.sum_rows(scale, M, x, 1, out, n_rows, n)
    else:
        for i in range(n_rows):
            if x[i] != 0:
                add(scale * x[i], M + i * n, out, n)


cdef inline void add_gram(double* Z, int count, double* G, int n) noexcept nogil:
    """Add ZZᵀ to the upper triangle of G. Z has n rows of `count` entries, BLOCK apart."""
    cdef double one = 1
    cdef int stride = BLOCK
    if n > SHORT:
        dsyrk("L", "T", &n, &count, &one, Z, &stride, &one, G, &n)
    else:  # twice the arithmetic, but BLAS has a quick path for small products
        dgemm("T", "N", &n, &n, &count, &one, Z, &stride, Z, &stride, &one, G, &n)


cdef inline double trace(const double* M, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t i
    cdef double total = 0
    for i in range(n):
        total += M[i * n + i]
    return total


cdef inline double size(const double* x, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t i
    cdef double total = 0
    for i in range(n):
        total += fabs(x[i])
    return total


cdef inline double squared_distance(const double* x, double scale, const double* y, int n) noexcept:
    """‖x − scale·y‖²."""
    cdef int i
    cdef double total = 0
    for i in range(n):
        total += (x[i] - scale * y[i]) * (x[i] - scale * y[i])
    return total


cdef inline double soft(double x, double threshold) noexcept nogil:
    return x - threshold if x > threshold else x + threshold if x < -threshold else 0


cdef inline bint cholesky(double* U, int n) noexcept nogil:
    """Overwrite a matrix's upper triangle with the U of UᵀU. False if it has none."""
    cdef int i, j, info
    cdef double* row
    cdef double inverse
    if n > SHORT:
        dpotrf("L", &n, U, &n, &info)
        return info == 0
    for i in range(n):
        row = U + i * n
        if not row[i] > 0:
            return False
        inverse = 1 / sqrt(row[i])
        for j in range(i, n):
            row[j] *= inverse
        for j in range(i + 1, n):
            add(-row[j], row + j, U + j * n + j, n - j)
    return True


cdef inline bint factor(const double* G, double ridge, double* U, Py_ssize_t n) noexcept nogil:
    """Factor G + ridge·I. Large collinear columns swamp the ridge, so raise the diagonal."""
    cdef Py_ssize_t i
    cdef double jitter = 0
    while jitter < 1e-3:
        copy(G, U, n * n)
        for i in range(n):
            U[i * n + i] = (max(U[i * n + i], 0) + ridge) * (1 + jitter)
        if cholesky(U, n):
            return True
        jitter = max(1e-10, 1e3 * jitter)
    return False


cdef inline void substitute(const double* U, Py_ssize_t stride, double* x, int n) noexcept nogil:
    """Overwrite x with (UᵀU)⁻¹x."""
    cdef int i
    cdef const double* row
    for i in range(n):
        row = U + i * stride + i
        x[i] /= row[0]
        add(-x[i], row + 1, x + i + 1, n - i - 1)
    for i in range(n - 1, -1, -1):
        row = U + i * stride + i
        x[i] = (x[i] - dot(row + 1, x + i + 1, n - i - 1)) / row[0]


cdef inline bint solve(const double* G, double ridge, double* x, double* U, int n) noexcept nogil:
    """Overwrite x with (G + ridge·I)⁻¹x, or with zeros if that fails. U is workspace."""
    if factor(G, ridge, U, n):
        substitute(U, n, x, n)
        return True
    clear(x, n)
    return False
