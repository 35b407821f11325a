"""Newton's method for Σ log(1 + exp(−y (x·w + b))) + ½ alpha ‖w‖², on dense or CSR rows.

With curvatures c and their weighted mean row m, eliminating b leaves the Hessian
Σ c (x − m)(x − m)ᵀ + alpha·I. It is factored if it is small, and else solved by conjugate
gradients.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport fabs, sqrt
from scipy.linalg.cython_blas cimport dsyrk
from scipy.linalg.cython_lapack cimport dposv

from lmtl.learners.compiled cimport _logistic
from lmtl.learners.compiled._blas cimport add, dot
from lmtl.learners.compiled._rows cimport Rows, Stored

import numpy as np

cdef int MOST_STEPS = 200, MOST_HALVINGS = 60, MOST_PRODUCTS = 1000
# On the mean gradient, as in scikit-learn, and on the last step's gain as a share of the value.
cdef double TOLERANCE = 1e-6
cdef double ROUNDING = 1e-13
# Up to this many features, factoring the Hessian beats conjugate gradients.
cdef int FEW_FEATURES = 100, BLOCK_ROWS = 128
# The Hessian's diagonal alone would spread the eigenvalues that gather at alpha.
cdef double DIAGONAL_SHARE = 0.01
cdef int ONE = 1


cdef inline double add_squares(Stored x, double factor, double* total) noexcept nogil:
    """total += factor·x². Returns the row's squared norm."""
    cdef Py_ssize_t j
    cdef double norm = 0
    for j in range(x.size):
        total[x.columns[j] if x.columns else j] += factor * x.values[j] * x.values[j]
    for j in range(x.size if x.columns else 0):
        norm += x.values[j] * x.values[j]
    return norm if x.columns else dot(x.values, x.values, x.size)


@cython.final
cdef class Logistic:
    """One task's problem, for any alpha. Labels are ±1, and `counts` weighs their losses."""

    cdef Rows rows
    cdef const double[::1] y, counts
    cdef Py_ssize_t n
    cdef int d
    cdef bint has_intercept
    cdef double alpha, total_count, total_slope, total_curvature
    cdef double[::1] scores, changes, slopes, curvatures
    cdef double[::1] gradient, mean, step, residual, direction, product, diagonal

    def __init__(self, X, const double[::1] y, bint has_intercept, counts=None):
        self.rows, self.y, self.has_intercept = Rows(X), y, has_intercept
        self.n, self.d = X.shape
        self.counts = np.ones(self.n) if counts is None else counts
        self.total_count = self.n if counts is None else counts.sum()
        self.scores, self.changes, self.slopes, self.curvatures = np.zeros((4, self.n))
        self.gradient, self.mean, self.step = np.zeros((3, self.d))
        self.residual, self.direction, self.product, self.diagonal = np.zeros((4, self.d))

    def solve(self, double alpha, double[::1] solution):
        """Move `solution`, the weights and then the intercept, to the optimum. False if short."""
        cdef double* w = &solution[0]
        cdef double* step = &self.step[0]
        cdef double value, trial, largest, promise, shift, length, squares, across, along
        cdef double gain = np.inf
        cdef Py_ssize_t i
        cdef int _, __, d = self.d
        self.alpha = alpha
        for i in range(self.n):
            self.scores[i] = self.rows.dot(i, w) + w[d]
        value = self.loss(0) + alpha * dot(w, w, d) / 2
        if value > self.total_count:
            # Zero weights lose log 2 an example. A worse start may have no curvature to steer by.
            solution[:] = 0
            return self.solve(alpha, solution)
        for _ in range(MOST_STEPS):
            PyErr_CheckSignals()
            largest = self.sum_slopes(w)
            if largest <= TOLERANCE * self.total_count and gain <= TOLERANCE * value:
                return True
            if d > FEW_FEATURES or not self.step_by_cholesky():
                self.step_by_conjugate_gradients(value)
            shift = -self.total_slope / self.total_curvature - dot(&self.mean[0], step, d)
            promise = -dot(&self.gradient[0], step, d) - self.total_slope * shift
            for i in range(self.n):
                self.changes[i] = self.rows.dot(i, step) + shift

            length, squares, across, along = 1, dot(w, w, d), dot(w, step, d), dot(step, step, d)
            for __ in range(MOST_HALVINGS):
                trial = squares + length * (2 * across + length * along)
                trial = self.loss(length) + alpha * trial / 2
                if trial <= value * (1 + ROUNDING) - 1e-4 * length * promise:
                    break
                length /= 2
            else:
                return False
            add(length, step, w, d)
            w[d] += length * shift
            for i in range(self.n):
                self.scores[i] += length * self.changes[i]
            if promise <= ROUNDING * value:
                return True
            value, gain = trial, promise / 2
        return False

    cdef double loss(self, double length) noexcept nogil:
        """The loss this far along `changes`. Leaves each example's slope and curvature there."""
        cdef double total = 0, score, odds
        cdef Py_ssize_t i
        for i in range(self.n):
            score = self.scores[i] + length * self.changes[i]
            odds = _logistic.odds_at(score)
            total += self.counts[i] * _logistic.loss(self.y[i], score, odds)
            self.slopes[i] = _logistic.slope(self.counts[i], self.y[i], score, odds)
            self.curvatures[i] = _logistic.curvature(self.counts[i], odds)
        return total

    cdef double sum_slopes(self, const double* w) noexcept nogil:
        """Find the gradient, m and the system's right side. Returns the gradient's largest size."""
        cdef double slope = 0, curvature = 0, largest
        cdef Py_ssize_t i
        for i in range(self.d):
            self.gradient[i], self.mean[i] = self.alpha * w[i], 0
        for i in range(self.n):
            self.rows.add(i, self.slopes[i], &self.gradient[0])
            curvature += self.curvatures[i]
            if self.has_intercept:
                self.rows.add(i, self.curvatures[i], &self.mean[0])
                slope += self.slopes[i]
        self.total_slope, self.total_curvature, largest = slope, curvature, fabs(slope)
        for i in range(self.d):
            self.mean[i] /= curvature
            self.residual[i] = slope * self.mean[i] - self.gradient[i]
            largest = max(largest, fabs(self.gradient[i]))
        return largest

    cdef bint step_by_cholesky(self) except -1:
        """False if rounding left the Hessian indefinite."""
        cdef int j, d = self.d, size = 0, failure
        cdef double[:, ::1] hessian = np.zeros((d + BLOCK_ROWS, d))
        cdef double* block = &hessian[d, 0]
        cdef double root, one = 1
        cdef Py_ssize_t i
        for i in range(self.n):
            root = sqrt(self.curvatures[i])
            for j in range(d):
                block[size * d + j] = -root * self.mean[j]
            self.rows.add(i, root, block + size * d)
            size += 1
            if size == BLOCK_ROWS or i == self.n - 1:
                dsyrk("L", "N", &d, &size, &one, block, &d, &one, &hessian[0, 0], &d)
                size = 0
        for j in range(d):
            hessian[j, j] += self.alpha
            self.step[j] = self.residual[j]
        dposv("L", &d, &ONE, &hessian[0, 0], &d, &self.step[0], &d, &failure)
        return not failure

    cdef int step_by_conjugate_gradients(self, double value) except -1:
        """The nearer the optimum, the more exactly it solves."""
        cdef Py_ssize_t[::1] active = self.scan_rows()
        cdef double* residual = &self.residual[0]
        cdef double* direction = &self.direction[0]
        cdef double* product = &self.product[0]
        cdef double size, first = 0, last = 1, length, gain = 0
        cdef int j, k, d = self.d
        self.step[:] = 0
        self.direction[:] = 0
        for k in range(MOST_PRODUCTS):
            PyErr_CheckSignals()
            for j in range(d):
                product[j] = residual[j] * self.diagonal[j]
            size = dot(residual, product, d)
            if k == 0:
                first = size
            if not size > first * min(max(gain / value, 1e-4), 0.03):
                break
            for j in range(d):
                direction[j] = product[j] + size / last * direction[j]
            self.multiply(active)
            length, last = size / dot(direction, product, d), size
            add(length, direction, &self.step[0], d)
            add(-length, product, residual, d)
            gain += length * size
        return 0

    cdef Py_ssize_t[::1] scan_rows(self):
        """Set the preconditioner, and list the rows that are not too easy to bend the loss."""
        cdef Py_ssize_t[::1] active = np.empty(self.n, np.intp)
        cdef double curvature, norm, spread, least = 0.01 * self.total_curvature / self.n
        cdef Py_ssize_t i, count = 0
        self.diagonal[:] = 0
        for i in range(self.n):
            curvature = self.curvatures[i]
            norm = add_squares(self.rows.stored(i), curvature, &self.diagonal[0])
            active[count] = i
            count += curvature >= least or curvature * norm >= 0.1 * self.alpha
        for i in range(self.d):
            spread = self.diagonal[i] - self.total_curvature * self.mean[i] * self.mean[i]
            self.diagonal[i] = 1 / (self.alpha + DIAGONAL_SHARE * max(spread, 0.0))
        return active[:count]

    cdef void multiply(self, const Py_ssize_t[::1] active) noexcept nogil:
        """product = Hessian · direction, reading each row once."""
        cdef double* direction = &self.direction[0]
        cdef double centre = dot(&self.mean[0], direction, self.d), factor, total = 0
        cdef Py_ssize_t i
        for i in range(self.d):
            self.product[i] = self.alpha * direction[i]
        for i in range(active.shape[0]):
            factor = self.curvatures[active[i]] * (self.rows.dot(active[i], direction) - centre)
            self.rows.add(active[i], factor, &self.product[0])
            total += factor
        add(-total, &self.mean[0], &self.product[0], self.d)
