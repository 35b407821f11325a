cdef extern from "_vectors.h" nogil:
    enum: CACHE_LINE
    void prefetch "PREFETCH" (const void* address)
    double dot(const double* a, const double* b, Py_ssize_t n)
    void add_scaled(double* out, double weight, const double* x, Py_ssize_t n)
    void combine(
        double* out, Py_ssize_t width, const double* cells, Py_ssize_t stride,
        const int* line_of, const int* indices, const double* values, Py_ssize_t n, double scale,
    )
