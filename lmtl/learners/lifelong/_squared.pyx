"""Adds regression rows to a task's summary, exactly. `_summary.pyx` defines the symbols.

Rows arrive as features by rows. Scatter is taken about the means, so offsets cost no digits.
"""

import numpy as np

from cpython.exc cimport PyErr_CheckSignals

from lmtl.learners.lifelong._algebra cimport BLOCK, add, add_gram, clear, copy, dot, solve
from lmtl.learners.lifelong._summary cimport Tasks, expect


cdef class SquaredAbsorber:
    """Writes into `summaries`. `converged` turns False once a task's slopes cannot be found."""

    cdef Tasks tasks
    cdef readonly bint converged
    cdef double[:, ::1] scatter, U, block
    cdef double[::1] mean, gap
    #: The rows that `scatter` and `mean` describe. Tasks that share their rows share those too.
    cdef const double[:, ::1] scattered

    def __init__(self, summaries):
        self.tasks = Tasks(summaries)
        self.converged = True
        cdef int d = self.tasks.d
        self.scatter, self.U, self.block = np.empty((d, d)), np.empty((d, d)), np.empty((d, BLOCK))
        self.mean, self.gap = np.empty(d), np.empty(d)
        self.scattered = None

    def add(self, Py_ssize_t t, const double[:, ::1] Xt, const double[::1] y):
        cdef Tasks tasks = self.tasks
        cdef Py_ssize_t i, j, d = tasks.d, n = y.shape[0]
        expect(Xt.shape[0] == d and Xt.shape[1] == n > 0 and 0 <= t < tasks.n.shape[0])
        cdef double* mean = &self.mean[0]
        cdef double* gap = &self.gap[0]
        cdef double[::1] z = np.empty(n)
        cdef double old = tasks.n[t], total = old + n, between = old * n / total
        cdef double level = self.centre_of(&y[0], n), rise = level - tasks.offset[t], cross
        if self.scattered is None or &self.scattered[0, 0] != &Xt[0, 0]:
            self.find_scatter(Xt)
        for i in range(n):
            z[i] = y[i] - level
        for j in range(d):
            gap[j] = mean[j] - tasks.centre[t, j]
        for j in range(d):
            cross = between * gap[j] * rise
            for i in range(n):
                cross += (Xt[j, i] - mean[j]) * z[i]
            tasks.e[t, j] = (old * tasks.e[t, j] + cross) / total
            for i in range(j, d):
                cross = self.scatter[j, i] + between * gap[j] * gap[i]
                tasks.D[t, j, i] = tasks.D[t, i, j] = (old * tasks.D[t, j, i] + cross) / total
        cross = dot(&z[0], &z[0], n) + between * rise * rise
        tasks.c[t] = (old * tasks.c[t] + cross) / total
        add(n / total, gap, &tasks.centre[t, 0], d)
        tasks.offset[t] += n / total * rise
        tasks.n[t] = tasks.phi[t] = total
        self.find_slopes(t)

    cpdef find_slopes(self, Py_ssize_t t):
        """Solve for θ, which is all that depends on α."""
        cdef Tasks tasks = self.tasks
        expect(0 <= t < tasks.n.shape[0])
        cdef double* theta = &tasks.theta[t, 0]
        copy(&tasks.e[t, 0], theta, tasks.d)
        self.converged &= solve(&tasks.D[t, 0, 0], tasks.ridge(t), theta, &self.U[0, 0], tasks.d)
        tasks.check_finite(t)

    cdef double centre_of(self, const double* column, Py_ssize_t n) noexcept:
        """The mean, exact for a constant column; or zero, for a model without an intercept."""
        cdef Py_ssize_t i
        cdef double total = 0
        if not self.tasks.has_intercept:
            return 0
        for i in range(n):
            total += column[i] - column[0]
        return column[0] + total / n

    cdef int find_scatter(self, const double[:, ::1] Xt) except -1:
        cdef Py_ssize_t i, j, first, count, d = Xt.shape[0], n = Xt.shape[1]
        cdef double mean
        clear(&self.scatter[0, 0], d * d)
        for j in range(d):
            self.mean[j] = self.centre_of(&Xt[j, 0], n)
        for first in range(0, n, BLOCK):
            PyErr_CheckSignals()
            count = min(<Py_ssize_t>BLOCK, n - first)
            for j in range(d):
                mean = self.mean[j]
                for i in range(count):
                    self.block[j, i] = Xt[j, first + i] - mean
            add_gram(&self.block[0, 0], count, &self.scatter[0, 0], d)
        self.scattered = Xt
        return 0
