# cython: boundscheck=True
"""The compiled view of `Summaries`.

Task t has n samples. With its intercept at its best, offset − centre·w, its mean loss is
q(w) = wᵀDw − 2eᵀw + c. θ minimises q(w) + (α/n)‖w‖², so D⁺θ = e for D⁺ = D + (α/n)I.
φ is the curvature of the total loss in the intercept.
"""

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY

from lmtl.learners.lifelong._algebra cimport add, add_rows, copy, dot, solve, trace


cdef class Tasks:
    def __init__(self, summaries):
        self.alpha = summaries.alpha
        self.has_intercept = summaries.has_intercept
        self.is_classification = summaries.is_classification
        self.D = summaries.quadratic
        self.e = summaries.linear
        self.c = summaries.constant
        self.theta = summaries.slopes
        self.centre = summaries.centre
        self.offset = summaries.offset
        self.phi = summaries.intercept_curvature
        self.n = summaries.n_samples
        self.d = self.D.shape[1]
        expect(self.d == self.D.shape[2] == self.e.shape[1] == self.theta.shape[1])
        expect(self.d == self.centre.shape[1])
        self.work = np.empty(self.d)

    def shrunk(self, const Py_ssize_t[::1] tasks, targets, penalty):
        """For each task, the w that minimises q(w) + (α/n)‖w‖² + penalty·‖w − target‖²."""
        result = np.array(targets, order="C")
        cdef double[:, ::1] w = result
        cdef double[::1] U = np.empty(<Py_ssize_t>self.d * self.d)
        cdef Py_ssize_t i, t
        expect(w.shape[1] == self.d)
        for i in range(tasks.shape[0]):
            PyErr_CheckSignals()
            t = tasks[i]
            strength = self.evident_penalty(t, &w[i, 0]) if penalty == "auto" else penalty
            self.shrink(t, strength, &w[i, 0], &U[0])
        return result

    cdef double ridge(self, Py_ssize_t t) except? -1:
        return self.alpha / self.n[t]

    cdef int pull(self, Py_ssize_t t, const double* w, double ridge, double* out) except -1:
        """out = e − (D + ridge·I)w."""
        copy(&self.e[t, 0], out, self.d)
        add_rows(-1, w, &self.D[t, 0, 0], out, self.d, self.d)
        add(-ridge, w, out, self.d)
        return 0

    cdef double loss(self, Py_ssize_t t, const double* w) except? -1:
        self.pull(t, w, 0, &self.work[0])
        return self.c[t] - dot(&self.e[t, 0], w, self.d) - dot(&self.work[0], w, self.d)

    cdef int shrink(self, Py_ssize_t t, double penalty, double* w, double* U) except -1:
        """w += (D⁺ + penalty·I)⁻¹(e − D⁺w). U is workspace."""
        if penalty < INFINITY:
            self.pull(t, w, self.ridge(t), &self.work[0])
            solve(&self.D[t, 0, 0], self.ridge(t) + penalty, &self.work[0], U, self.d)
            add(1, &self.work[0], w, self.d)
        return 0

    cdef double evident_penalty(self, Py_ssize_t t, const double* w) except? -1:
        """The ridge on the task's departure from w that its own data suggest.

        With noise σ² and a departure drawn from N(0, τ²I), the misfit (θ − w)ᵀD⁺(θ − w) is about
        σ²d/n + τ²·tr(D⁺). Solve that for τ², and return σ²/(nτ²).
        """
        cdef int d = self.d
        cdef double n = self.n[t], noise = 0.5, excess
        cdef double* theta = &self.theta[t, 0]
        cdef double* pull = &self.work[0]
        if not self.is_classification:
            noise = max(self.c[t] - dot(&self.e[t, 0], theta, d), 0) * n / max(n - 1, 1)
        self.pull(t, w, self.ridge(t), pull)
        excess = n * (dot(theta, pull, d) - dot(w, pull, d)) - noise * d
        if not excess > 0 or n < 2:
            return INFINITY
        return noise * (trace(&self.D[t, 0, 0], d) + d * self.ridge(t)) / excess
