# cython: boundscheck=True
"""What the trees share: each region's sums over its tasks, and each task's own part v.

Region r has a model u and sums θ, A = ΣD and B = Σterm over the tasks in or below it. A task's
weights are v plus a base that a subclass makes of the u's. Under the exact rule its term is
e − Dv; under the thesis rule v is frozen on arrival and the subclass defines the term.
"""

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport sqrt

from lmtl.learners.lifelong._algebra cimport add, clear, copy, size, squared_distance, trace
from lmtl.learners.lifelong._summary cimport expect

cdef double THESIS_TASK_PENALTY = 0.01
# A sum that falls below this share of itself has lost too many digits to keep.
cdef double CANCELLED = 1e-6
cdef int ALTERNATIONS = 2


cdef class Regions:
    def __init__(self, summaries, state, rule, task_penalty, double region_penalty):
        self.tasks = Tasks(summaries)
        self.d, self.n_first_features = self.tasks.d, summaries.n_first_features
        self.lasso = Lasso(self.d)
        self.is_exact = rule == "exact"
        self.is_automatic = task_penalty == "auto"
        self.task_penalty = THESIS_TASK_PENALTY if self.is_automatic else task_penalty
        self.region_penalty = region_penalty
        self.parent, self.count = state.parent, state.n_tasks
        self.n_samples, self.theta_sum = state.n_samples, state.slope_sum
        self.A, self.B, self.u = state.quadratic, state.linear, state.model
        self.region_of, self.term, self.own = state.region_of, state.term, state.own
        self.has_quadratic = self.A.shape[1] > 0
        expect(self.d == self.theta_sum.shape[1] == self.B.shape[1] == self.u.shape[1])
        expect(self.d == self.term.shape[1] == self.own.shape[1])
        expect(self.A.shape[1] == self.A.shape[2] and self.A.shape[1] in (0, self.d))
        cdef double[:, ::1] work = np.empty((3, self.d))
        self.base, self.h, self.v = work[0], work[1], work[2]

    @property
    def converged(self):
        return self.lasso.converged

    def admit(self, const Py_ssize_t[::1] tasks):
        """Place tasks, one after another."""
        for i in range(tasks.shape[0]):
            PyErr_CheckSignals()
            self.insert(tasks[i])

    def withdraw(self, Py_ssize_t task):
        """Take a task out, while its summary is still the one that it was admitted with."""
        self.remove(task)

    def slopes(self, const Py_ssize_t[::1] tasks):
        """Each task's weights. The exact rule solves for v afresh, and stores nothing."""
        result = np.zeros((tasks.shape[0], self.d))
        cdef double[:, ::1] w = result
        cdef Py_ssize_t i, t
        for i in range(tasks.shape[0]):
            PyErr_CheckSignals()
            t = tasks[i]
            self.find_base(self.region_of[t], &self.base[0])
            if self.is_exact:
                self.solve_own(t, &w[i, 0])
            else:
                copy(&self.own[t, 0], &w[i, 0], self.d)
            add(1, &self.base[0], &w[i, 0], self.d)
        return result

    cdef int insert(self, Py_ssize_t t) except -1:
        raise NotImplementedError

    cdef int remove(self, Py_ssize_t t) except -1:
        raise NotImplementedError

    cdef int refit(self, Py_ssize_t region) except -1:
        """Update the models that the tasks of this region use."""
        raise NotImplementedError

    cdef int find_base(self, Py_ssize_t region, double* out) except -1:
        raise NotImplementedError

    cdef int join(self, Py_ssize_t t, Py_ssize_t region) except -1:
        self.region_of[t] = region
        while region != NONE:
            self.tally(t, region, 1)
            region = self.parent[region]
        return 0

    cdef int leave(self, Py_ssize_t t) except -1:
        cdef Py_ssize_t r = self.region_of[t], d = self.d, width = self.A.shape[1]
        cdef double slopes, linear, quadratic
        self.region_of[t] = NONE
        while r != NONE:
            slopes, linear = size(&self.theta_sum[r, 0], d), size(&self.B[r, 0], d)
            quadratic = trace(&self.A[r, 0, 0], d) if width else 0
            self.tally(t, r, -1)
            if (
                self.count[r] == 0
                or size(&self.theta_sum[r, 0], d) < CANCELLED * slopes
                or size(&self.B[r, 0], d) < CANCELLED * linear
                or (width and trace(&self.A[r, 0, 0], d) < CANCELLED * quadratic)
            ):
                self.rebuild(r)
            r = self.parent[r]
        return 0

    cdef int settle(self, Py_ssize_t t) except -1:
        """The exact rule: alternate between the regions' models and the new member's v."""
        cdef Py_ssize_t r, region = self.region_of[t], d = self.d
        cdef double* change = &self.h[0]
        clear(&self.v[0], d)
        self.refit(region)
        for _ in range(ALTERNATIONS):
            self.find_base(region, &self.base[0])
            self.solve_own(t, &self.v[0])
            self.tasks.pull(t, &self.v[0], 0, change)
            add(-1, &self.term[t, 0], change, d)
            add(1, change, &self.term[t, 0], d)
            r = region
            while r != NONE:
                add(1, change, &self.B[r, 0], d)
                r = self.parent[r]
            self.refit(region)
        return 0

    cdef int freeze(self, Py_ssize_t t, Py_ssize_t region) except -1:
        """The thesis rule: fix v against the region's present base, and set the term to θ − v."""
        cdef double ridge = self.tasks.ridge(t)
        cdef double* v = &self.own[t, 0]
        self.find_base(region, &self.base[0])
        self.tasks.pull(t, &self.base[0], ridge, &self.h[0])
        clear(v, self.d)
        self.lasso.minimise(&self.tasks.D[t, 0, 0], ridge, &self.h[0], self.task_penalty, v)
        copy(&self.tasks.theta[t, 0], &self.term[t, 0], self.d)
        add(-1, v, &self.term[t, 0], self.d)
        return 0

    cdef int solve_own(self, Py_ssize_t t, double* v) except -1:
        """Minimise q(base + v) + λ₁‖v‖₁. The automatic λ₁ is half the noise in q's gradient."""
        cdef double* D = &self.tasks.D[t, 0, 0]
        cdef double noise = 0.5, penalty = self.task_penalty
        if self.is_automatic:
            if not self.tasks.is_classification:
                noise = max(self.tasks.loss(t, &self.base[0]), 0)
            penalty = sqrt(noise / (self.n_first_features * self.tasks.n[t]))
            penalty *= sqrt(max(trace(D, self.d), 0))
        self.tasks.pull(t, &self.base[0], 0, &self.h[0])
        return self.lasso.minimise(D, 0, &self.h[0], penalty, v)

    cdef int solve_region(self, Py_ssize_t r, const double* h, double penalty) except -1:
        return self.lasso.minimise(&self.A[r, 0, 0], self.ridge(r), h, penalty, &self.u[r, 0])

    cdef double ridge(self, Py_ssize_t r) except? -1:
        return self.tasks.alpha * self.count[r] / self.n_samples[r]

    cdef int tally(self, Py_ssize_t t, Py_ssize_t r, int sign) except -1:
        self.count[r] += sign
        self.n_samples[r] += sign * self.tasks.n[t]
        add(sign, &self.tasks.theta[t, 0], &self.theta_sum[r, 0], self.d)
        add(sign, &self.term[t, 0], &self.B[r, 0], self.d)
        if self.has_quadratic:
            add(sign, &self.tasks.D[t, 0, 0], &self.A[r, 0, 0], self.d * self.d)
        return 0

    cdef int rebuild(self, Py_ssize_t r) except -1:
        cdef Py_ssize_t t, members = self.count[r]
        self.count[r], self.n_samples[r] = 0, 0
        self.theta_sum[r, :] = 0
        self.A[r, :, :] = 0
        self.B[r, :] = 0
        if members == 0:
            self.u[r, :] = 0
            return 0
        for t in range(self.region_of.shape[0]):
            if self.is_within(self.region_of[t], r):
                self.tally(t, r, 1)
        return 0

    cdef bint is_within(self, Py_ssize_t region, Py_ssize_t r) except -1:
        while region != NONE and region != r:
            region = self.parent[region]
        return region == r

    cdef Py_ssize_t nearer(self, Py_ssize_t t, Py_ssize_t left, Py_ssize_t right) except -1:
        """The region whose mean θ is nearer the task's; the left one in a tie."""
        cdef double* theta = &self.tasks.theta[t, 0]
        cdef double to_left, to_right
        to_left = squared_distance(theta, 1.0 / self.count[left], &self.theta_sum[left, 0], self.d)
        to_right = squared_distance(
            theta, 1.0 / self.count[right], &self.theta_sum[right, 0], self.d
        )
        return right if to_right < to_left else left
