cdef class Smooth:
    cdef readonly Py_ssize_t n_tasks, n_features, image_size

    cdef int map(self, double[::1] x, double[::1] image) except -1
    cdef int gradient(self, double[::1] image, double[::1] out) except -1
    cdef double remainder(self, double* x, double* image, double* to, double* image_to) noexcept
    cdef double dual_point(self, double[::1] x, double[::1] image, double[::1] out) except? -1
    cdef double slack(self, double[::1] image, double value, double share) noexcept
