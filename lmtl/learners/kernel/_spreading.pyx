# cython: auto_pickle=False
"""Relation rules that share when they update: an entry gets a weight c_k in every task's sum,
which then stays fixed, and f_k is h_k alone. F is all tasks' scores before the update.
"""

from libc.math cimport exp, log

from lmtl.learners.kernel._part cimport grown, require
from lmtl.learners.kernel._relations cimport Relation
from lmtl.learners.kernel._rows cimport Round
from lmtl.learners.kernel._sums cimport Sums
from lmtl.learners.kernel._vectors cimport add_scaled

import numpy as np

from lmtl.learners.kernel._sums import SpreadSupportSet

cdef Py_ssize_t EPOCH = 10  # rounds between OMTRL's steps in Ω


cdef class SpreadingRelation(Relation):
    cdef public double[:, ::1] shares
    cdef double[::1] c

    def __cinit__(self):
        self.shares, self.c = np.zeros((0, 0)), np.zeros(0)

    cdef int reserve(self, Py_ssize_t n_tasks) except -1:
        self.shares, self.c = grown(self.shares, (n_tasks, n_tasks)), grown(self.c, (n_tasks,))
        return 0

    cdef int check(self, Sums sums) except -1:
        return require(type(sums) is Sums or type(sums) is SpreadSupportSet)

    cdef void choose_weights(self, const double* F, const Round* now) noexcept nogil:
        pass

    cdef int learn(self, Sums sums, const Round* now) except -1 nogil:
        sums.read_rest(&now.row, self.n_tasks)
        self.choose_weights(&sums.h[0], now)
        return sums.spread(&now.row, &self.c[0], self.n_tasks)


cdef class CovarianceRelation(SpreadingRelation):
    """OMTRL: c = y·((1 − ε)·Ω_i + ε·e_i), and Ω (`shares`) moves towards Γ = WᵀW (`gram`),
    or with `takes_root` becomes Γ^½ over its trace.
    """

    cdef public double learning_rate, floor
    cdef public Py_ssize_t warmup, n_rounds
    cdef public double[:, ::1] gram
    cdef public bint takes_root

    def __init__(self, double learning_rate, Py_ssize_t warmup, double floor, bint takes_root):
        self.learning_rate, self.warmup, self.floor = learning_rate, warmup, floor
        self.gram, self.takes_root = np.zeros((0, 0)), takes_root

    cdef int reserve(self, Py_ssize_t n_tasks) except -1:
        self.gram = grown(self.gram, (n_tasks, n_tasks))
        return SpreadingRelation.reserve(self, n_tasks)

    cdef void admit(self) noexcept nogil:
        self.shares[self.n_tasks, self.n_tasks] = 1
        self.n_tasks += 1

    cdef double weight(self, Py_ssize_t j, Py_ssize_t k) noexcept nogil:
        return self.shares[j, k]

    cdef void choose_weights(self, const double* F, const Round* now) noexcept nogil:
        cdef Py_ssize_t k, n = self.n_tasks
        cdef double* c = &self.c[0]
        for k in range(n):
            c[k] = now.y * (1 - self.floor) * self.shares[now.task, k]
        c[now.task] += now.y * self.floor
        for k in range(n):  # Γ += c·Fᵀ + (F + κ(x, x)·c)·cᵀ
            add_scaled(&self.gram[k, 0], c[k], F, n)
            add_scaled(&self.gram[k, 0], F[k] + now.row.self_kernel * c[k], c, n)

    cdef int finish(self, const Round* now) except -1 nogil:
        cdef Py_ssize_t j, k, n = self.n_tasks
        cdef double trace = 0, factor, rate = self.learning_rate
        cdef double* omega
        cdef const double* gram
        self.n_rounds += 1
        if self.n_rounds % EPOCH or self.n_rounds < self.warmup:
            return 0
        if self.takes_root:
            with gil:
                return self.take_root()
        for k in range(n):
            trace += self.shares[k, k] + rate * self.gram[k, k]
        factor = n / trace
        for j in range(n):
            omega, gram = &self.shares[j, 0], &self.gram[j, 0]
            for k in range(n):
                omega[k] = (omega[k] + rate * gram[k]) * factor
        return 0

    cdef int take_root(self) except -1:
        n = self.n_tasks
        values, vectors = np.linalg.eigh(np.asarray(self.gram)[:n, :n])
        # A root would magnify the rounding errors that stand for zeros.
        roots = np.sqrt(np.where(values > 1e-12 * values.max(), values, 0))
        if roots.any():
            np.asarray(self.shares)[:n, :n] = (vectors * (roots / roots.sum())) @ vectors.T
        return 0


cdef class AttentionRelation(SpreadingRelation):
    """OSMTL: each row of P is a distribution over tasks. `shares` holds log P."""

    cdef public double temperature, own_share

    def __init__(self, double temperature, double own_share):
        self.temperature, self.own_share = temperature, own_share

    cdef void admit(self) noexcept nogil:
        cdef Py_ssize_t j, k, new = self.n_tasks
        cdef double uniform = -log(new + 1.0), kept = log(new / (new + 1.0))
        for j in range(new):
            for k in range(new):
                self.shares[j, k] += kept
        for k in range(new + 1):
            self.shares[new, k] = self.shares[k, new] = uniform
        self.n_tasks += 1

    cdef double weight(self, Py_ssize_t j, Py_ssize_t k) noexcept nogil:
        return exp(self.shares[j, k])

    cdef void choose_weights(self, const double* F, const Round* now) noexcept nogil:
        cdef Py_ssize_t k, n = self.n_tasks
        cdef double* logs = &self.shares[now.task, 0]
        cdef double loss, top, total = 0
        for k in range(n):
            loss = max(0.0, 1 - now.y * F[k])
            self.c[k] = now.y * (1 - self.own_share) * exp(logs[k]) if loss > 0 else 0
            logs[k] -= loss / self.temperature
        self.c[now.task] += now.y * self.own_share
        top = logs[0]
        for k in range(n):
            top = max(top, logs[k])
        for k in range(n):
            total += exp(logs[k] - top)
        total = log(total)
        for k in range(n):
            logs[k] = logs[k] - top - total
