# cython: auto_pickle=False
"""Projectron++: an example that lies close to the span of the entries is projected onto them.

Under the kernel Ω⁰_ij·κ(x, x′), H (`inverse`) is the inverse of the entries' Gram matrix and v
holds the example's kernel values. d = Hv are the projection's coefficients, p = v·d is its squared
norm and δ = κ(x, x) − p is the squared distance to the span. A free slot has zeros in H.
"""

from libc.math cimport INFINITY

from lmtl.learners.kernel._evictions cimport Eviction, highest
from lmtl.learners.kernel._part cimport grown
from lmtl.learners.kernel._relations cimport Relation
from lmtl.learners.kernel._rows cimport Round
from lmtl.learners.kernel._sums cimport SupportSet
from lmtl.learners.kernel._vectors cimport add_scaled, dot

import numpy as np


cdef class ProjectingEviction(Eviction):
    cdef public double threshold, margin
    cdef public double[:, ::1] inverse
    cdef double[::1] v, d
    cdef double delta

    def __cinit__(self):
        self.inverse, self.v, self.d = np.zeros((0, 0)), np.zeros(0), np.zeros(0)

    def __init__(self, Py_ssize_t budget, double threshold, double margin):
        self.budget, self.threshold, self.margin = budget, threshold, margin

    cdef int reserve(self, Py_ssize_t n_tasks, Py_ssize_t n_slots) except -1:
        self.inverse = grown(self.inverse, (n_slots, n_slots))
        self.v, self.d = grown(self.v, (n_slots,)), grown(self.d, (n_slots,))
        return 0

    cdef bint absorbs(self, SupportSet support, Relation relation, const Round* now) noexcept nogil:
        cdef Py_ssize_t s, n = support.n_slots
        cdef double p, step = 1, loss = self.margin - now.y * now.f
        cdef double threshold = self.threshold * now.row.self_kernel
        for s in range(n):
            self.v[s] = relation.weight(now.task, support.owner[s]) * support.kernel[s]
        for s in range(n):
            self.d[s] = dot(&self.inverse[s, 0], &self.v[0], n)
        p = dot(&self.v[0], &self.d[0], n)
        self.delta = max(0.0, now.row.self_kernel - p)
        if now.y * now.f > 0:
            if loss <= self.delta / threshold or p <= 0:
                return True
            step = min(1.0, loss / p, 2 * (loss - self.delta / threshold) / p)
        elif self.delta > threshold:
            return False
        add_scaled(&support.alpha[0], now.y * step, &self.d[0], n)
        return True

    cdef void add_outer(self, double divisor, Py_ssize_t n) noexcept nogil:
        """H += d·dᵀ/divisor"""
        cdef Py_ssize_t s
        for s in range(n):
            add_scaled(&self.inverse[s, 0], self.d[s] / divisor, &self.d[0], n)

    cdef int after_insert(self, SupportSet support, Relation relation) except -1 nogil:
        cdef Py_ssize_t r, s, n = support.n_slots, new = support.order[support.size - 1]
        self.d[new] = -1
        self.add_outer(self.delta, n)
        if support.size <= self.budget:
            return 0
        # Project out the entry whose removal moves the model least.
        for s in range(n):
            self.v[s] = -support.alpha[s] * support.alpha[s] / self.inverse[s, s]
        self.v[new] = -INFINITY
        r = max(0, highest(support, &self.v[0], 0))
        for s in range(n):
            self.d[s] = self.inverse[r, s]
        add_scaled(&support.alpha[0], -support.alpha[r] / self.d[r], &self.d[0], n)
        self.add_outer(-self.d[r], n)
        for s in range(n):
            self.inverse[r, s] = self.inverse[s, r] = 0
        support.remove(r)
        return 0
