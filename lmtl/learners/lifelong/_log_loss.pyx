"""The summed log-loss of a batch, and its derivatives in ω: the slopes, then any intercept.

Rows arrive transposed, as features by rows, so that the long loops run over adjacent numbers.
"""

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport M_SQRT1_2, sqrt

from lmtl.learners.compiled._blas cimport dot_rows
from lmtl.learners.compiled._logistic cimport log_odds, loss, root_curvature, slope, summed_loss
from lmtl.learners.lifelong._algebra cimport BLOCK, add, add_gram, add_rows, copy
from lmtl.learners.lifelong._summary cimport expect

cdef object exp = np.exp


cdef class LogLoss:
    """`pull` and `add_curvature` refer to the point of the last `at` or `along`."""

    def __init__(self, int n_features, bint has_intercept):
        self.d, self.p = n_features, n_features + has_intercept

    cdef int bind(self, const double[:, ::1] Xt, const double[::1] y) except -1:
        """Take unweighted rows, which the caller keeps alive."""
        cdef Py_ssize_t n = y.shape[0]
        expect(Xt.shape[0] == self.d and Xt.shape[1] == n > 0)
        self.X, self.y, self.weight = &Xt[0, 0], &y[0], NULL
        if self.n != n:
            work = np.empty(7 * n + (self.d + 1) * BLOCK)
            self.n, self.work, self.decay_array = n, work, work[:n]
            self.decay, self.z = &self.work[0], &self.work[n]
            self.root, self.error = &self.work[2 * n], &self.work[3 * n]
            self.start, self.move = &self.work[4 * n], &self.work[5 * n]
            self.odds, self.block = &self.work[6 * n], &self.work[7 * n]
        return 0

    cdef double at(self, const double* omega) except? -1:
        self.score(omega, self.z)
        return self.value()

    cdef void aim(self, const double* step) noexcept:
        """Fix the line from the present point that `along` follows."""
        self.score(step, self.move)
        copy(self.z, self.start, self.n)

    cdef double along(self, double length) except? -1:
        copy(self.start, self.z, self.n)
        add(length, self.move, self.z, self.n)
        return self.value()

    cdef int pull(self, double* g) except -1:
        """Subtract half the gradient from g."""
        cdef Py_ssize_t i, n = self.n
        cdef double root_odds, total = 0
        cdef double* root = self.root
        cdef double* error = self.error
        cdef const double* y = self.y
        cdef const double* z = self.z
        cdef const double* decay = self.decay
        for i in range(n):
            root_odds = decay[i]
            error[i] = slope(-0.5, y[i], z[i], root_odds * root_odds)
            root[i] = root_curvature(M_SQRT1_2, root_odds)
        for i in range(n if self.weight else 0):
            root[i] *= sqrt(self.weight[i])
            error[i] *= self.weight[i]
        dot_rows(1, self.X, error, 1, g, self.d, n)
        if self.p > self.d:
            for i in range(n):
                total += error[i]
            g[self.d] += total
        return 0

    cdef int add_curvature(self, double* H) except -1:
        """After `pull`: add half the Hessian to H."""
        cdef Py_ssize_t i, j, first, count, n = self.n, p = self.p
        cdef double* root = self.root
        cdef double* out
        cdef const double* column
        for first in range(0, n, BLOCK):
            PyErr_CheckSignals()
            count = min(<Py_ssize_t>BLOCK, n - first)
            for j in range(self.d):
                column, out = self.X + j * n + first, self.block + j * BLOCK
                for i in range(count):
                    out[i] = column[i] * root[first + i]
            copy(root + first, self.block + self.d * BLOCK, count)
            add_gram(self.block, count, H, p)
        for i in range(p):
            for j in range(i):
                H[i * p + j] = H[j * p + i]
        return 0

    cdef void score(self, const double* omega, double* out) noexcept:
        cdef Py_ssize_t i
        cdef double intercept = omega[self.d] if self.p > self.d else 0
        for i in range(self.n):
            out[i] = intercept
        add_rows(1, omega, self.X, out, self.d, self.n)

    cdef double value(self) except? -1:
        """The loss at the scores z. It leaves their odds, and the roots of those in `decay`."""
        cdef Py_ssize_t i, n = self.n
        cdef double total = 0
        cdef double* z = self.z
        cdef double* decay = self.decay
        cdef double* odds = self.odds
        for i in range(n):
            decay[i] = log_odds(z[i]) / 2
        exp(self.decay_array, self.decay_array)  # NumPy's is vectorised, unlike the C library's
        for i in range(n):
            odds[i] = decay[i] * decay[i]
        if not self.weight:
            return summed_loss(self.y, z, odds, n)
        for i in range(n):
            total += self.weight[i] * loss(self.y[i], z[i], odds[i])
        return total
