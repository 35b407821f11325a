"""Minimises wᵀ(G + ridge·I)w − 2hᵀw + penalty·‖w‖₁ for a positive semidefinite G.

Coordinate descent finds the signs. It crawls on collinear features, so every few sweeps the
non-zero coordinates are solved for at once.
"""

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY, copysign, fabs, sqrt
from libc.string cimport memmove

from lmtl.learners.lifelong._algebra cimport (
    add, add_rows, cholesky, clear, copy, soft, solve, substitute,
)

cdef double TOLERANCE = 1e-8
cdef int MAX_SWEEPS = 1000, SWEEPS_PER_SOLVE = 5


cdef class Lasso:
    """A solver for n coordinates. `converged` turns False once a solve reaches the cap."""

    def __init__(self, int n):
        self.n = n
        self.converged = True
        cdef double[::1] work = np.empty(<Py_ssize_t>n * (n + 2))
        self.residual, self.target, self.factored = work[:n], work[n : 2 * n], work[2 * n :]
        self.active = np.empty(n, np.intc)

    def __call__(self, const double[:, ::1] G, const double[::1] h, double penalty):
        if not G.shape[0] == G.shape[1] == h.shape[0] == self.n:
            raise ValueError(f"this solver takes {self.n} coordinates")
        result = np.zeros(self.n)
        cdef double[::1] w = result
        self.minimise(&G[0, 0], 0, &h[0], penalty, &w[0])
        return result

    cdef int minimise(
        self, const double* G, double ridge, const double* h, double penalty, double* w
    ) except -1:
        """Improve w, in place, until no optimality condition is off by TOLERANCE·max|h|."""
        cdef Py_ssize_t j, sweep, n = self.n
        cdef double largest = 0, half = penalty / 2, curvature, change
        cdef double* r = &self.residual[0]
        for j in range(n):
            largest = max(largest, fabs(h[j]))
        if not largest > half:
            clear(w, n)
            return 0
        if penalty == 0 and ridge > 0:
            copy(h, w, n)
            if solve(G, ridge, w, &self.factored[0], n):
                return 0
        self.refresh(G, ridge, h, w)
        for sweep in range(1, MAX_SWEEPS + 1):
            for j in range(n):
                curvature = G[j * n + j] + ridge
                change = -w[j]
                if curvature > 0:
                    change += soft(r[j] + curvature * w[j], half) / curvature
                if change != 0:
                    w[j] += change
                    add(-change, G + j * n, r, n)
                    r[j] -= change * ridge
            if self.violation(half, w) <= TOLERANCE * largest:
                return 0
            if sweep % SWEEPS_PER_SOLVE == 0:
                self.solve_active(G, ridge, half, w)
                self.refresh(G, ridge, h, w)
        self.converged = False
        return 0

    cdef void refresh(
        self, const double* G, double ridge, const double* h, const double* w
    ) noexcept:
        cdef double* r = &self.residual[0]
        copy(h, r, self.n)
        add_rows(-1, w, G, r, self.n, self.n)
        add(-ridge, w, r, self.n)

    cdef double violation(self, double half, const double* w) noexcept:
        cdef Py_ssize_t j
        cdef double worst = 0
        for j in range(self.n):
            if w[j] == 0:
                worst = max(worst, fabs(self.residual[j]) - half)
            else:
                worst = max(worst, fabs(self.residual[j] - copysign(half, w[j])))
        return worst

    cdef int solve_active(
        self, const double* G, double ridge, double half, double* w
    ) except -1:
        """Take Newton steps with the signs fixed, dropping each coordinate that reaches zero."""
        cdef Py_ssize_t i, j, blocker, stride, m = 0, n = self.n
        cdef int* active = &self.active[0]
        cdef double* U = &self.factored[0]
        cdef double* gradient = &self.residual[0]
        cdef double* step = &self.target[0]
        cdef double length
        for j in range(n):
            if w[j] != 0:
                active[m] = j
                gradient[m] = gradient[j] - copysign(half, w[j])
                m += 1
        stride = m
        for i in range(m):
            for j in range(i, m):
                U[i * m + j] = G[active[i] * n + active[j]]
            U[i * m + i] = (U[i * m + i] + ridge) * (1 + 1e-10)
        if not cholesky(U, m):
            return 0
        while m:
            PyErr_CheckSignals()
            copy(gradient, step, m)
            substitute(U, stride, step, m)
            length, blocker = INFINITY, -1
            for i in range(m):
                if step[i] * w[active[i]] < 0 and -w[active[i]] / step[i] < length:
                    length, blocker = -w[active[i]] / step[i], i
            for i in range(m):
                w[active[i]] += min(length, 1) * step[i]
                gradient[i] *= 1 - min(length, 1)
            if length >= 1:
                break
            w[active[blocker]] = 0
            drop(U, stride, m, blocker, step)
            m -= 1
            for i in range(blocker, m):
                active[i], gradient[i] = active[i + 1], gradient[i + 1]
        return 0


cdef void drop(double* U, Py_ssize_t stride, Py_ssize_t m, Py_ssize_t k, double* x) noexcept:
    """Remove coordinate k from a Cholesky factor by Givens rotations. x is workspace."""
    cdef Py_ssize_t i, j
    cdef double cosine, sine, length
    cdef double* row
    copy(U + k * stride + k + 1, x + k + 1, m - k - 1)
    for i in range(k):
        memmove(U + i * stride + k, U + i * stride + k + 1, (m - k - 1) * sizeof(double))
    for i in range(k + 1, m):
        row = U + i * stride
        length = sqrt(row[i] * row[i] + x[i] * x[i])
        cosine, sine = row[i] / length, x[i] / length
        for j in range(i, m):
            row[j - stride - 1] = cosine * row[j] + sine * x[j]
            x[j] = cosine * x[j] - sine * row[j]
