cdef struct Row:
    # The row is scale · values. It is valid until the next one is loaded.
    const int* indices
    const double* values
    Py_ssize_t size
    double scale
    double squared_norm
    double self_kernel  # κ(x, x)
    Py_ssize_t number


cdef class KernelRows:
    cdef readonly Py_ssize_t n_rows, n_features
    cdef void load(self, Py_ssize_t number, Row* row) noexcept nogil


cdef struct Round:
    Row row
    Py_ssize_t task
    double y, f  # the label, and the score before learning
    double alpha  # the step, or 0 for none
