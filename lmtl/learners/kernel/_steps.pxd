from lmtl.learners.kernel._part cimport Part
from lmtl.learners.kernel._rows cimport Round


cdef class PerceptronStep(Part):
    cdef public double margin
    cdef double alpha(self, const Round* now) noexcept nogil
