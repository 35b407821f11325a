# cython: boundscheck=True
"""The compiled view of `Summaries`.

Task t has n samples. With its intercept at its best, offset − centre·w, its mean loss is
q(w) = wᵀDw − 2eᵀw + c. θ minimises q(w) + (α/n)‖w‖², so D⁺θ = e for D⁺ = D + (α/n)I.
φ is the curvature of the total loss in the intercept.
"""

import numpy as np

from lmtl.errors import InputError

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY, isfinite
from scipy.linalg.cython_lapack cimport dtrtri

from lmtl.learners.lifelong._algebra cimport add, add_rows, copy, dot, factor, size, solve, trace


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

    def with_own_parts(self, const Py_ssize_t[::1] tasks, shared, penalty):
        """Each task's row of `shared` plus its own part, under a ridge or chosen by "auto"."""
        result = np.array(shared, order="C")
        cdef double[:, ::1] w = result
        cdef double[::1] U = np.empty(<Py_ssize_t>self.d * self.d)
        cdef Py_ssize_t i
        expect(w.shape[1] == self.d)
        for i in range(tasks.shape[0]):
            PyErr_CheckSignals()
            if penalty == "auto":
                self.blend(tasks[i], &w[i, 0], &U[0])
            else:
                self.shrink(tasks[i], penalty, &w[i, 0], &U[0])
        return result

    cdef int check_finite(self, Py_ssize_t t) except -1:
        """No entry of D is larger than its trace."""
        cdef double total = trace(&self.D[t, 0, 0], self.d) + size(&self.theta[t, 0], self.d)
        if not isfinite(total + self.c[t]):
            raise InputError(
                "the squares of X or y overflow in the model's units; divide them by a constant"
            )
        return 0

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

    cdef int blend(self, Py_ssize_t t, double* w, double* U) except -1:
        """James–Stein: move w towards θ, until only the misfit that noise explains is left.

        Noise σ² alone gives a misfit n(θ − w)ᵀD⁺(θ − w) of about σ²·tr(D(D⁺)⁻¹). U is workspace.
        """
        cdef int i, info, d = self.d
        cdef double n = self.n[t], ridge = self.ridge(t), noise = 0.5, freedom = d, misfit, share
        cdef double* theta = &self.theta[t, 0]
        cdef double* pull = &self.work[0]
        if not self.is_classification:
            noise = max(self.c[t] - dot(&self.e[t, 0], theta, d), 0) * n / max(n - 1, 1)
        self.pull(t, w, ridge, pull)
        misfit = n * (dot(theta, pull, d) - dot(w, pull, d))
        if n < 2 or not misfit > 0 or not factor(&self.D[t, 0, 0], ridge, U, d):
            return 0
        dtrtri("L", "N", &d, U, &d, &info)
        for i in range(d):
            freedom -= ridge * dot(U + i * d + i, U + i * d + i, d - i)
        share = max(noise * freedom / misfit, 0)
        for i in range(d if share < 1 else 0):
            w[i] = theta[i] + share * (w[i] - theta[i])
        return 0
