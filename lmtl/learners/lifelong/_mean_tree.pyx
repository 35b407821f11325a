# cython: boundscheck=True
"""A tree of fixed shape: region 1 holds every task, and region p ≤ P divides into 2p and 2p + 1.

A task goes down until it opens an empty region or runs out of partitions.
"""

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport exp

from lmtl.learners.lifelong._algebra cimport (
    add, add_rows, clear, copy, dot, factor, soft, solve, substitute,
)
from lmtl.learners.lifelong._regions cimport NONE, Regions
from lmtl.learners.lifelong._summary cimport expect

cdef int ROOT = 1


cdef class MeanTree(Regions):
    """The routing, with TREE's weights. It fits no region models."""

    cdef Py_ssize_t n_partitions
    cdef double learning_rate
    cdef double[:, ::1] plane, steps

    def __init__(
        self, summaries, state, rule="exact", task_penalty=0, region_penalty=0, learning_rate=0
    ):
        super().__init__(summaries, state, rule, task_penalty, region_penalty)
        self.n_partitions = self.parent.shape[0] // 2 - 1
        self.learning_rate = learning_rate
        self.plane, self.steps = state.plane, state.steps
        expect(self.plane.shape[1] == self.d + 1)

    def shrunk_to_means(self, const Py_ssize_t[::1] tasks, double precision, double decay):
        """Each task's posterior mode, with a prior at the other tasks' mean in each region."""
        result = np.zeros((tasks.shape[0], self.d))
        cdef double[:, ::1] w = result
        cdef double[::1] U = np.empty(self.d * self.d)
        cdef Py_ssize_t i, t, r, d = self.d
        cdef double weight, total
        cdef double* theta
        for i in range(tasks.shape[0]):
            PyErr_CheckSignals()
            t = tasks[i]
            r, theta = self.region_of[t], &self.tasks.theta[t, 0]
            weight, total = precision / self.tasks.n[t], 0
            while r != NONE:
                if self.count[r] > 1:
                    add(weight / (self.count[r] - 1), &self.theta_sum[r, 0], &w[i, 0], d)
                    add(-weight / (self.count[r] - 1), theta, &w[i, 0], d)
                    total += weight
                    weight /= decay
                r = self.parent[r]
            if total > 0:
                add(1, &self.tasks.e[t, 0], &w[i, 0], d)
                solve(&self.tasks.D[t, 0, 0], total, &w[i, 0], &U[0], d)
            else:
                copy(theta, &w[i, 0], d)
        return result

    cdef int insert(self, Py_ssize_t t) except -1:
        return self.join(t, self.route(t))

    cdef int remove(self, Py_ssize_t t) except -1:
        return self.leave(t)

    cdef Py_ssize_t route(self, Py_ssize_t t) except -1:
        cdef Py_ssize_t j, p = ROOT, depth = 0
        self.steps[t, :] = 0
        while p <= self.n_partitions:
            if self.count[2 * p] == 0:
                return 2 * p
            if self.count[2 * p + 1] == 0:
                for j in range(self.d):
                    self.plane[p, j] = (
                        self.theta_sum[2 * p, j] / self.count[2 * p] - self.tasks.theta[t, j]
                    ) / 2
                return 2 * p + 1
            p = self.nearer(t, 2 * p, 2 * p + 1) if self.is_exact else self.cross(t, p, depth)
            depth += 1
        return p

    cdef Py_ssize_t cross(self, Py_ssize_t t, Py_ssize_t p, Py_ssize_t depth) except -1:
        """The thesis rule: a gradient step on a plane through the origin, then its side."""
        cdef int d = self.d
        cdef double* theta = &self.tasks.theta[t, 0]
        cdef double* plane = &self.plane[p, 0]
        cdef double z = 1 / (1 + exp(-dot(plane, theta, d)))
        self.steps[t, depth] = self.learning_rate * z * (1 - z) * (
            (2 * z - 1) * dot(theta, theta, d)
            - dot(&self.theta_sum[2 * p, 0], theta, d) / self.count[2 * p]
            + dot(&self.theta_sum[2 * p + 1, 0], theta, d) / self.count[2 * p + 1]
        )
        add(-self.steps[t, depth], theta, plane, d)
        return 2 * p if dot(plane, theta, d) >= 0 else 2 * p + 1


cdef class PathSumTree(MeanTree):
    """LiLeLopam: a task's base is the sum of the models on its path."""

    #: The root's model is refitted three times for each change to its A, so the factor is kept.
    cdef double[:, ::1] root_factor
    cdef bint is_root_factored

    def __init__(self, summaries, state, rule, task_penalty, region_penalty, learning_rate):
        super().__init__(summaries, state, rule, task_penalty, region_penalty, learning_rate)
        self.root_factor = np.empty((self.A.shape[1], self.A.shape[1]))

    cdef int insert(self, Py_ssize_t t) except -1:
        cdef Py_ssize_t region = self.route(t)
        expect(self.has_quadratic == self.is_exact)
        self.is_root_factored = False
        if self.is_exact:
            copy(&self.tasks.e[t, 0], &self.term[t, 0], self.d)
            self.join(t, region)
            return self.settle(t)
        self.freeze(t, region)
        self.join(t, region)
        return self.refit(region)

    cdef int remove(self, Py_ssize_t t) except -1:
        cdef Py_ssize_t depth, region = self.region_of[t]
        cdef Py_ssize_t n_levels = int(region).bit_length() - 1
        self.is_root_factored = False
        self.leave(t)
        if self.is_exact:
            return self.refit(region)
        for depth in range(n_levels):
            add(
                self.steps[t, depth],
                &self.tasks.theta[t, 0],
                &self.plane[region >> (n_levels - depth), 0],
                self.d,
            )
        return 0

    cdef int find_base(self, Py_ssize_t region, double* out) except -1:
        clear(out, self.d)
        while region >= ROOT:
            add(1, &self.u[region, 0], out, self.d)
            region //= 2
        return 0

    cdef int refit(self, Py_ssize_t region) except -1:
        """Minimise over each model on the path, root first, with all the others fixed."""
        cdef Py_ssize_t j
        cdef double* h = &self.h[0]
        cdef double penalty = 0 if region == ROOT else self.region_penalty
        if region > ROOT:
            self.refit(region // 2)
        if self.count[region] == 0:
            return 0
        copy(&self.B[region, 0], h, self.d)
        self.find_base(region // 2, &self.base[0])
        self.subtract(region, &self.base[0], h)
        self.subtract_below(region, h)
        if self.is_exact:
            return self.solve_root(h) if region == ROOT else self.solve_region(region, h, penalty)
        for j in range(self.d):
            self.u[region, j] = soft(h[j], penalty) / self.count[region]
        return 0

    cdef int solve_root(self, const double* h) except -1:
        cdef double* U = &self.root_factor[0, 0]
        if not self.is_root_factored:
            self.is_root_factored = factor(&self.A[ROOT, 0, 0], self.ridge(ROOT), U, self.d)
            self.lasso.converged &= self.is_root_factored
        if self.is_root_factored:
            copy(h, &self.u[ROOT, 0], self.d)
            substitute(U, self.d, &self.u[ROOT, 0], self.d)
        return 0

    cdef int subtract(self, Py_ssize_t r, const double* w, double* h) except -1:
        """h −= Aw. The thesis rule gives every task the identity for D."""
        if self.is_exact:
            add_rows(-1, w, &self.A[r, 0, 0], h, self.d, self.d)
        else:
            add(-self.count[r], w, h, self.d)
        return 0

    cdef int subtract_below(self, Py_ssize_t p, double* h) except -1:
        cdef Py_ssize_t r
        if p <= self.n_partitions:
            for r in range(2 * p, 2 * p + 2):
                if self.count[r]:
                    self.subtract(r, &self.u[r, 0], h)
                    self.subtract_below(r, h)
        return 0
