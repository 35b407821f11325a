"""Block coordinate descent for the ℓ2,1 norm, where tasks share one Hessian H. It minimises

    constant + Σ_t (½ w_tᵀ H w_t − pulls_t·w_t) + strength Σ_j ‖W_j‖₂.

Given the others, feature j's best weights W_j have a closed form, and a sweep sets each in turn.
Sweeps carry momentum, which starts again from the best point whenever it leads uphill.
"""

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY, sqrt
from scipy.linalg.cython_blas cimport dger

from lmtl.learners.compiled._blas cimport dot, dot_rows

cdef Py_ssize_t WAIT = 3  # sweeps between tests of the gap, each of which costs half a sweep


cdef inline double length_of(const double* x, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t i
    cdef double total = 0
    for i in range(n):
        total += x[i] * x[i]
    return sqrt(total)


cdef class Sweeps:
    """`basis` is H or, if `is_factor`, a matrix B with H = B Bᵀ.

    A point is the weights feature by feature, and then their image, W·basis, task by task.
    """

    cdef const double[:, ::1] basis, pulls
    cdef const double[::1] curvatures
    cdef double[::1] pull
    cdef double constant
    cdef bint is_factor
    cdef int n_tasks, n_features, width

    def __init__(self, basis, pulls, constant, *, is_factor):
        self.basis, self.constant, self.is_factor = basis, constant, is_factor
        self.pulls = np.ascontiguousarray(pulls.T)
        self.curvatures = np.vecdot(basis, basis) if is_factor else basis.diagonal().copy()
        self.n_tasks, (self.n_features, self.width) = len(pulls), basis.shape
        self.pull = np.empty(self.n_tasks)

    def descend(self, double strength, W, Py_ssize_t max_iter, double tol):
        """Move W until the duality gap is within tol times the objective.

        Returns the sweeps taken, whether they got there, and the loss.
        """
        start = np.concatenate([W.T, W @ np.asarray(self.basis)], axis=None)
        cdef double[::1] best = start, new = start.copy()
        cdef double paid, loss, best_loss = 0, least = INFINITY, momentum
        cdef Py_ssize_t i, n_sweeps = 0, run = 0
        cdef bint converged = False
        while not converged and n_sweeps < max_iter:
            PyErr_CheckSignals()
            n_sweeps += 1
            paid = self.sweep(&new[0], strength)
            loss = self.loss(&new[0])
            if run > 1 and loss + paid > least:
                new[:], run = best, 0
                continue
            if (n_sweeps - 1) % WAIT == 0 or n_sweeps == max_iter:
                converged = self.gap(&new[0], strength, loss, paid) <= tol * (loss + paid)
            best_loss, least, momentum = loss, loss + paid, run / (run + 3.0)
            for i in range(new.shape[0]):
                best[i], new[i] = new[i], new[i] + momentum * (new[i] - best[i])
            run += 1
        W[:] = start[: W.size].reshape(self.n_features, self.n_tasks).T
        return n_sweeps, converged, best_loss

    cdef double sweep(self, double* x, double strength) noexcept:
        """Returns the penalty."""
        cdef int j, t, one = 1, n_tasks = self.n_tasks
        cdef double* pull = &self.pull[0]
        cdef double* image = x + <Py_ssize_t>self.n_features * n_tasks
        cdef double* w = x
        cdef double length, kept, weight, unit = 1, total = 0
        cdef bint moved
        for j in range(self.n_features):
            self.find_pull(image, j)
            for t in range(n_tasks):
                pull[t] += self.curvatures[j] * w[t]
            length = length_of(pull, n_tasks)
            kept = (1 - strength / length) / self.curvatures[j] if length > strength else 0
            total += kept * length
            moved = False
            for t in range(n_tasks):
                weight = kept * pull[t]
                moved |= weight != w[t]
                pull[t], w[t] = weight - w[t], weight
            if moved:
                dger(&self.width, &n_tasks, &unit, <double*>&self.basis[j, 0], &one,
                     pull, &one, image, &self.width)
            w += n_tasks
        return strength * total

    cdef inline void find_pull(self, const double* image, int j) noexcept:
        """`pull` becomes minus the loss's gradient in feature j."""
        cdef Py_ssize_t t
        if self.is_factor:
            dot_rows(1, image, &self.basis[j, 0], 0, &self.pull[0], self.n_tasks, self.width)
        for t in range(self.n_tasks):
            self.pull[t] = self.pulls[j, t] - (
                self.pull[t] if self.is_factor else image[t * self.width + j]
            )

    cdef double loss(self, const double* x) noexcept:
        cdef Py_ssize_t j, t, n_weights = <Py_ssize_t>self.n_features * self.n_tasks
        cdef const double* image = x + n_weights
        cdef double square = 0
        if self.is_factor:
            square = dot(image, image, self.n_tasks * self.width)
        else:
            for t in range(self.n_tasks):
                for j in range(self.n_features):
                    square += x[j * self.n_tasks + t] * image[t * self.width + j]
        return self.constant + square / 2 - dot(x, &self.pulls[0, 0], n_weights)

    cdef double gap(self, const double* x, double strength, double loss, double paid) noexcept:
        """Against the residuals, scaled until no feature pulls harder than `strength`."""
        cdef Py_ssize_t j
        cdef double* pull = &self.pull[0]
        cdef double share, along = 0, hardest = strength
        for j in range(self.n_features):
            self.find_pull(x + <Py_ssize_t>self.n_features * self.n_tasks, j)
            hardest = max(hardest, length_of(pull, self.n_tasks))
            along += dot(pull, x + j * self.n_tasks, self.n_tasks)
        share = strength / hardest
        return paid - share * along + (1 - share) * (1 - share) * loss
