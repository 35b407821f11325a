# cython: auto_pickle=False
"""Step rules: the weight α with which a round's example is stored, or 0 to let it pass."""

from lmtl.learners.kernel._part cimport Part
from lmtl.learners.kernel._rows cimport Round


cdef class PerceptronStep(Part):
    """α = y when y·f ≤ margin."""

    def __init__(self, double margin):
        self.margin = margin

    cdef double alpha(self, const Round* now) noexcept nogil:
        return now.y if now.y * now.f <= self.margin else 0


cdef class PassiveAggressiveStep(PerceptronStep):
    """PA-I: the α that brings y·f up to the margin, but no larger than the cap."""

    cdef public double cap

    def __init__(self, double margin, double cap):
        self.margin, self.cap = margin, cap

    cdef double alpha(self, const Round* now) noexcept nogil:
        cdef double loss = self.margin - now.y * now.f
        return now.y * min(self.cap, loss / now.row.self_kernel) if loss > 0 else 0
