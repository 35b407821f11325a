# cython: auto_pickle=False
"""Task relations from how well the tasks' differences of class means line up."""

from libc.math cimport sqrt

from lmtl.learners.kernel._part cimport grown, require
from lmtl.learners.kernel._relations cimport DerivedRelation
from lmtl.learners.kernel._rows cimport Round
from lmtl.learners.kernel._sums cimport Sums

import numpy as np

cdef double SHORTEST_SQUARED = 1e-12


cdef class AlignedRelation(DerivedRelation):
    """Ω_jk = ρ + (1 − ρ)·cos(μ_j, μ_k), where μ_k is task k's positive less its negative mean.

    Sum 2k of `class_sums` holds task k's negative examples, and sum 2k + 1 its positive ones.
    `gram` is the Gram matrix of those sums, and μ_k/‖μ_k‖ weighs them by `unit`.
    """

    cdef public Sums class_sums
    cdef public double[:, ::1] gram
    cdef public double[::1] counts, unit

    def __init__(self, double prior, Sums class_sums not None):
        self.prior, self.class_sums = prior, class_sums
        self.gram, self.counts, self.unit = np.zeros((0, 0)), np.zeros(0), np.zeros(0)

    cdef int reserve(self, Py_ssize_t n_tasks) except -1:
        cdef Py_ssize_t n = 2 * n_tasks
        self.class_sums.reserve(n)
        self.gram = grown(self.gram, (n, n))
        self.counts, self.unit = grown(self.counts, (n,)), grown(self.unit, (n,))
        return DerivedRelation.reserve(self, n_tasks)

    cdef int check(self, Sums sums) except -1:
        require(self.class_sums.table.n_features == sums.table.n_features)
        return self.class_sums.check(2 * self.n_tasks)

    cdef int widen(self, Py_ssize_t at, Py_ssize_t n) except -1:
        self.class_sums.table = self.class_sums.table.widened(at, n)
        return 0

    cdef inline double product(self, Py_ssize_t j, Py_ssize_t k) noexcept nogil:
        cdef const double* negative = &self.gram[2 * j, 2 * k]
        cdef const double* positive = &self.gram[2 * j + 1, 2 * k]
        cdef const double* other = &self.unit[2 * k]
        return (
            self.unit[2 * j] * (negative[0] * other[0] + negative[1] * other[1])
            + self.unit[2 * j + 1] * (positive[0] * other[0] + positive[1] * other[1])
        )

    cdef void derive(self, Py_ssize_t task, double* out) noexcept nogil:
        cdef Py_ssize_t k
        for k in range(self.n_tasks):
            out[k] = self.prior + (1 - self.prior) * self.product(task, k)
        out[task] = 1

    cdef int finish(self, const Round* now) except -1 nogil:
        cdef Py_ssize_t k, n = 2 * self.n_tasks, own = 2 * now.task + (now.y > 0)
        self.class_sums.read(&now.row, n)
        self.class_sums.insert(&now.row, own, 1)
        for k in range(n):
            self.gram[own, k] += self.class_sums.h[k]
            self.gram[k, own] = self.gram[own, k]
        self.gram[own, own] += self.class_sums.h[own] + now.row.self_kernel
        self.counts[own] += 1
        self.rescale(now.task)
        self.version += 1
        return 0

    cdef void rescale(self, Py_ssize_t task) noexcept nogil:
        cdef const double* counts = &self.counts[2 * task]
        cdef double* unit = &self.unit[2 * task]
        if counts[0] == 0 or counts[1] == 0:
            return
        unit[0], unit[1] = -1 / counts[0], 1 / counts[1]
        cdef double squared = self.product(task, task)
        cdef double factor = 1 / sqrt(squared) if squared > SHORTEST_SQUARED else 0
        unit[0] *= factor
        unit[1] *= factor
