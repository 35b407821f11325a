"""The summed log-loss of a batch, and its derivatives in ω: the slopes, then any intercept.

Rows arrive transposed, as features by rows, so that the long loops run over adjacent numbers.
"""

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport M_SQRT1_2, copysign, fabs, log, log1p, sqrt
from scipy.linalg.cython_blas cimport dgemv

from lmtl.learners.lifelong._algebra cimport BLOCK, add, add_gram, add_rows, copy
from lmtl.learners.lifelong._summary cimport expect

cdef double LEAST_EXPONENT = -100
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
            work = np.empty(6 * n + (self.d + 1) * BLOCK)
            self.n, self.work, self.decay_array = n, work, work[:n]
            self.decay, self.z = &self.work[0], &self.work[n]
            self.root, self.error = &self.work[2 * n], &self.work[3 * n]
            self.start, self.move = &self.work[4 * n], &self.work[5 * n]
            self.block = &self.work[6 * n]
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
        cdef int one = 1
        cdef double odds, likelier, is_right, keep = 1, total = 0
        cdef double* root = self.root
        cdef double* error = self.error
        for i in range(n):
            odds = self.decay[i] * self.decay[i]
            likelier = 1 / (1 + odds)
            is_right = (1 + self.y[i] * copysign(1, self.z[i])) / 2
            root[i] = M_SQRT1_2 * self.decay[i] * likelier
            error[i] = self.y[i] / 2 * likelier * (is_right * odds + (1 - is_right))
        if self.weight:
            for i in range(n):
                root[i] *= sqrt(self.weight[i])
                error[i] *= self.weight[i]
        dgemv("T", &self.n, &self.d, &keep, <double*>self.X, &self.n, error, &one, &keep, g, &one)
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
        """The loss at the scores z. It leaves exp(−|z|/2) in `decay`."""
        cdef Py_ssize_t i, first, n = self.n
        cdef double total = 0, product
        cdef double* z = self.z
        cdef double* decay = self.decay
        cdef const double* y = self.y
        for i in range(n):
            decay[i] = max(-fabs(z[i]) / 2, LEAST_EXPONENT)
        exp(self.decay_array, self.decay_array)  # NumPy's is vectorised, unlike the C library's
        if self.weight:
            for i in range(n):
                total += self.weight[i] * (
                    (fabs(z[i]) - y[i] * z[i]) / 2 + log1p(decay[i] * decay[i])
                )
            return total
        # Factors are at most 2, so one logarithm serves a block.
        for first in range(0, n, BLOCK):
            product = 1
            for i in range(first, min(first + BLOCK, n)):
                product *= 1 + decay[i] * decay[i]
                total += (fabs(z[i]) - y[i] * z[i]) / 2
            total += log(product)
        return total
