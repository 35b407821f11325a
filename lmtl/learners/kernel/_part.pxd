cdef class Part:
    cdef list shapes(self)


cdef object grown(array, tuple shape, fill=*)
cdef int require(bint is_sound) except -1
cdef bint all_within(array, Py_ssize_t low, Py_ssize_t high) except -1
