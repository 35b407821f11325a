"""The sum of the tasks' mean losses, as the solver sees it.

A point x holds the weights task by task, then each task's mean score. The loss depends on x
through a linear image, so the solver can extrapolate that without another product.
"""

import numpy as np

from libc.math cimport fabs, log, log1p
from scipy.linalg.cython_blas cimport dgemm

from lmtl.learners.compiled._blas cimport dot, dot_rows
from lmtl.learners.compiled._logistic cimport curvature, loss, odds_at, slope


cdef class Smooth:
    cdef int map(self, double[::1] x, double[::1] image) except -1:
        raise NotImplementedError

    cdef int gradient(self, double[::1] image, double[::1] out) except -1:
        raise NotImplementedError

    cdef double remainder(self, double* x, double* image, double* to, double* image_to) noexcept:
        """At least f(to) − f(x) − ∇f(x)·(to − x), where x had the last gradient.

        No two losses are subtracted, so it keeps its precision near the optimum.
        """

    cdef double dual_point(self, double[::1] x, double[::1] image, double[::1] out) except? -1:
        """The loss. `out` gets Xᵀθ, for slopes θ near the true ones that move no intercept."""
        raise NotImplementedError

    cdef double slack(self, double[::1] image, double value, double share) noexcept:
        """The Fenchel–Young gap of the loss against share·θ; here, of a squared one."""
        return (1 - share) * (1 - share) * value


cdef class Quadratic(Smooth):
    """Σ_t ½ w_tᵀ H_t w_t − pulls_t·w_t + constant. One Hessian may serve all tasks."""

    cdef const double[:, :, ::1] hessians
    cdef const double[:, ::1] pulls
    cdef double constant

    def __init__(self, hessians, pulls, constant):
        self.hessians, self.pulls, self.constant = hessians, pulls, constant
        self.n_tasks, self.n_features = pulls.shape
        self.image_size = pulls.size

    cdef int map(self, double[::1] x, double[::1] image) except -1:
        cdef int d = self.n_features, n_tasks = self.n_tasks
        cdef double one = 1, zero = 0
        cdef double* H = <double*>&self.hessians[0, 0, 0]
        cdef Py_ssize_t t
        if self.hessians.shape[0] < n_tasks:
            dgemm("T", "N", &d, &n_tasks, &d, &one, H, &d, &x[0], &d, &zero, &image[0], &d)
        else:
            for t in range(n_tasks):
                dot_rows(1, H + t * d * d, &x[t * d], 0, &image[t * d], d, d)
        return 0

    cdef int gradient(self, double[::1] image, double[::1] out) except -1:
        cdef const double* pulls = &self.pulls[0, 0]
        cdef Py_ssize_t i
        for i in range(self.image_size):
            out[i] = image[i] - pulls[i]
        return 0

    cdef double remainder(self, double* x, double* image, double* to, double* image_to) noexcept:
        cdef double total = 0
        cdef Py_ssize_t i
        for i in range(self.image_size):
            total += (to[i] - x[i]) * (image_to[i] - image[i])
        return total / 2

    cdef double dual_point(self, double[::1] x, double[::1] image, double[::1] out) except? -1:
        cdef int n = self.image_size
        self.gradient(image, out)
        return self.constant + (dot(&x[0], &out[0], n) - dot(&x[0], &self.pulls[0, 0], n)) / 2


cdef class Squared(Smooth):
    """Σ_i shares[i] (score_i − y_i)², over the examples of a Design. A task's shares sum to 1.

    With `centre`, a task's products lose their mean: its features are as if centred, yet sparse.
    """

    cdef object design, slope_array
    cdef const double[::1] y, shares
    cdef const Py_ssize_t[::1] starts
    cdef double[::1] slopes
    cdef bint centre

    def __init__(self, design, y, shares, centre):
        self.design, self.y, self.shares, self.centre = design, y, shares, centre
        self.starts = design.starts
        self.n_tasks, self.n_features = design.shape
        self.image_size = len(y)
        self.slopes = self.slope_array = np.empty(len(y))

    cdef int map(self, double[::1] x, double[::1] image) except -1:
        cdef Py_ssize_t t, i, first, end, n_weights = self.n_tasks * self.n_features
        cdef double shift = 0
        W = np.asarray(x[:n_weights]).reshape(self.n_tasks, self.n_features)
        cdef const double[::1] products = self.design.scores(W)
        for t in range(self.n_tasks):
            first, end = self.starts[t], self.starts[t + 1]
            if self.centre:
                shift = x[n_weights + t] - dot(&self.shares[first], &products[first], end - first)
            for i in range(first, end):
                image[i] = products[i] + shift
        return 0

    cdef int sum_slopes(self, double[::1] out) except -1:
        """The transpose of `map`, on `slopes`."""
        cdef Py_ssize_t t, i, n_weights = self.n_tasks * self.n_features
        cdef double total
        for t in range(self.n_tasks if self.centre else 0):
            total = 0
            for i in range(self.starts[t], self.starts[t + 1]):
                total += self.slopes[i]
            for i in range(self.starts[t], self.starts[t + 1]):
                self.slopes[i] -= self.shares[i] * total
            out[n_weights + t] = total
        W = np.asarray(out[:n_weights]).reshape(self.n_tasks, self.n_features)
        W[...] = self.design.task_sums(self.slope_array)
        return 0

    cdef int gradient(self, double[::1] image, double[::1] out) except -1:
        cdef Py_ssize_t i
        for i in range(self.image_size):
            self.slopes[i] = 2 * self.shares[i] * (image[i] - self.y[i])
        return self.sum_slopes(out)

    cdef double remainder(self, double* x, double* image, double* to, double* image_to) noexcept:
        cdef double move, total = 0
        cdef Py_ssize_t i
        for i in range(self.image_size):
            move = image_to[i] - image[i]
            total += self.shares[i] * move * move
        return total

    cdef double dual_point(self, double[::1] x, double[::1] image, double[::1] out) except? -1:
        self.gradient(image, out)
        return Squared.remainder(self, NULL, <double*>&self.y[0], NULL, &image[0])


cdef class Logistic(Squared):
    """Σ_i shares[i] log(1 + exp(−y_i score_i)), laid out in the same way."""

    cdef double[::1] curvatures, misses, dual_misses

    def __init__(self, design, y, shares, centre):
        super().__init__(design, y, shares, centre)
        self.curvatures, self.misses, self.dual_misses = np.empty((3, len(y)))

    cdef int gradient(self, double[::1] image, double[::1] out) except -1:
        cdef Py_ssize_t i
        cdef double odds
        for i in range(self.image_size):
            self.curvatures[i] = odds_at(image[i])
        for i in range(self.image_size):
            odds = self.curvatures[i]
            self.slopes[i] = slope(self.shares[i], self.y[i], image[i], odds)
            self.curvatures[i] = curvature(1, odds)
        return self.sum_slopes(out)

    cdef double remainder(self, double* x, double* image, double* to, double* image_to) noexcept:
        # The curvature is at most ¼, and grows at most e-fold with each unit of the score. Over
        # a move m that gives a mean of 2(eᵐ − m − 1)/m² times the first, under 1/(1 − m/3).
        cdef double move, most, total = 0
        cdef Py_ssize_t i
        for i in range(self.image_size):
            move = fabs(image_to[i] - image[i])
            most = self.curvatures[i] / max(1 - move * (1.0 / 3), 4 * self.curvatures[i])
            total += self.shares[i] * most * move * move
        return total / 2

    cdef double dual_point(self, double[::1] x, double[::1] image, double[::1] out) except? -1:
        # A miss is the chance given to the wrong label. Slopes sum to 0 within a task once the
        # class with more misses has them scaled down.
        cdef Py_ssize_t t, i
        cdef double odds, value = 0
        cdef double[2] missed, kept = [1, 1]
        for t in range(self.n_tasks):
            missed = [1e-300, 1e-300]
            for i in range(self.starts[t], self.starts[t + 1]):
                odds = odds_at(image[i])
                value += self.shares[i] * loss(self.y[i], image[i], odds)
                self.misses[i] = (odds if self.y[i] * image[i] > 0 else 1) / (1 + odds)
                missed[self.y[i] > 0] += self.shares[i] * self.misses[i]
            if self.centre:
                kept = [min(missed[1] / missed[0], 1.0), min(missed[0] / missed[1], 1.0)]
            for i in range(self.starts[t], self.starts[t + 1]):
                self.dual_misses[i] = kept[self.y[i] > 0] * self.misses[i]
                self.slopes[i] = -self.shares[i] * self.y[i] * self.dual_misses[i]
        self.sum_slopes(out)
        return value

    cdef double slack(self, double[::1] image, double value, double share) noexcept:
        cdef Py_ssize_t i
        cdef double q, total = value
        for i in range(self.image_size):
            q = min(max(share * self.dual_misses[i], 1e-300), 1 - 1e-16)
            total += self.shares[i] * (q * (self.y[i] * image[i] + log(q)) + (1 - q) * log1p(-q))
        return total
