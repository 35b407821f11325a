"""Adds labelled rows to a task's summary: finds the mode, and expands the log-loss there.

`_summary.pyx` and `_log_loss.pyx` define the symbols. Past rows are represented by
ωᵀFω − 2fᵀω + κ, which includes the intercept's prior.
"""

import numpy as np

from libc.math cimport log

from lmtl.learners.lifelong._algebra cimport (
    SHORT, add, add_rows, clear, copy, dot, factor, substitute,
)
from lmtl.learners.lifelong._log_loss cimport LogLoss
from lmtl.learners.lifelong._summary cimport Tasks, expect

# A weak prior on a classifier's intercept keeps a one-class task finite.
cdef double INTERCEPT_RIDGE = 0.01
cdef double TOLERANCE = 1e-8
cdef double UNDERSHOOT = 1.15, STRETCH = 1.6, WORTHWHILE = 0.1
cdef int MAX_HESSIANS = 50, MAX_HALVINGS = 60, MAX_STRETCHES = 4
# With many features a Hessian costs as much as ten gradients, so it serves for several steps.
cdef int REUSES = 3


cdef class LogisticAbsorber:
    """Writes into `summaries`. `converged` turns False once Newton's method reaches its cap."""

    cdef Tasks tasks
    cdef LogLoss rows
    cdef int d, p
    cdef readonly bint converged
    cdef double[::1] work
    cdef double* F
    cdef double* H
    cdef double* U
    cdef double* omega
    cdef double* f
    cdef double* g
    cdef double* step
    cdef double* past
    cdef double* spare

    def __init__(self, summaries):
        self.tasks = Tasks(summaries)
        self.converged = True
        self.d = self.tasks.d
        self.p = self.d + self.tasks.has_intercept
        self.rows = LogLoss(self.d, self.tasks.has_intercept)
        cdef Py_ssize_t m = self.d + 1
        self.work = np.empty((3 * m + 6) * m)
        self.omega, self.f, self.g = &self.work[0], &self.work[m], &self.work[2 * m]
        self.step, self.past, self.spare = &self.work[3 * m], &self.work[4 * m], &self.work[5 * m]
        self.F = &self.work[6 * m]
        self.H, self.U = self.F + m * m, self.F + 2 * m * m

    def add(self, Py_ssize_t t, const double[:, ::1] Xt, const double[::1] y):
        self.begin(t, Xt, y)
        self.absorb(t, y.shape[0], False)

    def replace(
        self, Py_ssize_t t, const double[:, ::1] Xt, const double[::1] y, const double[::1] weight
    ):
        """Weighted rows replace the task's past, which only gives the starting point."""
        self.begin(t, Xt, y)
        expect(weight.shape[0] == y.shape[0])
        self.rows.weight = &weight[0]
        self.tasks.n[t] = 0
        self.absorb(t, round(np.sum(weight)), False)

    def redo(self, Py_ssize_t t, const double[:, ::1] Xt, const double[::1] y):
        """Summarise the same rows under a new α, starting from the old mode and Hessian."""
        self.begin(t, Xt, y)
        self.recall(t)
        copy(self.F, self.H, self.p * self.p)
        self.tasks.n[t] = 0
        self.absorb(t, y.shape[0], self.factor_hessian())

    def expand(
        self, Py_ssize_t t, const double[:, ::1] Xt, const double[::1] y, const double[::1] omega
    ):
        """Replace the summary by the expansion of `mean_loss` at ω, and return its value there."""
        cdef double value = self.mean_loss(Xt, y, omega)
        cdef Py_ssize_t p = self.p
        expect(0 <= t < self.tasks.n.shape[0])
        clear(self.f, p)
        clear(self.H, p * p)
        self.rows.pull(self.f)
        self.rows.add_curvature(self.H)
        add_rows(1, &omega[0], self.H, self.f, p, p)
        if p > self.d:
            self.H[p * p - 1] += INTERCEPT_RIDGE
        self.store(t, y.shape[0], 0)
        return value

    def mean_loss(self, const double[:, ::1] Xt, const double[::1] y, const double[::1] omega):
        """The log-loss and the intercept's prior, over the number of rows."""
        self.rows.bind(Xt, y)
        expect(omega.shape[0] >= self.p)
        cdef double intercept = omega[self.d] if self.p > self.d else 0
        return (self.rows.at(&omega[0]) + INTERCEPT_RIDGE * intercept * intercept) / y.shape[0]

    cdef int begin(self, Py_ssize_t t, const double[:, ::1] Xt, const double[::1] y) except -1:
        """Take the rows, and start ω at the task's mode or, for a new task, at its log-odds."""
        cdef Tasks tasks = self.tasks
        cdef Py_ssize_t i, d = self.d, n = y.shape[0]
        cdef double balance = 0
        expect(0 <= t < tasks.n.shape[0])
        self.rows.bind(Xt, y)
        copy(&tasks.theta[t, 0], self.omega, d)
        self.omega[d] = tasks.offset[t] - dot(&tasks.centre[t, 0], self.omega, d)
        if tasks.n[t] == 0:
            for i in range(n):
                balance += y[i]
            self.omega[d] = log((n + balance + 1) / (n - balance + 1))
        return 0

    cdef int absorb(self, Py_ssize_t t, double count, bint has_factor) except -1:
        cdef Py_ssize_t d = self.d, p = self.p
        cdef double kappa = self.recall(t)
        cdef double value = self.minimise(count, has_factor) + kappa
        clear(self.f, p)
        add_rows(1, self.omega, self.H, self.f, p, p)
        add(self.tasks.alpha, self.omega, self.f, d)
        self.store(t, self.tasks.n[t] + count, value + dot(self.f, self.omega, p))
        copy(self.omega, &self.tasks.theta[t, 0], d)
        return self.tasks.check_finite(t)

    cdef double minimise(self, double count, bint has_factor) except? -1:
        """Move ω to the mode and return the objective less κ. H is left as F plus the Hessian.

        Only a step from a fresh Hessian can be the last.
        """
        cdef Py_ssize_t p = self.p
        cdef int n_hessians = 0, reuses = REUSES if p > SHORT else 0
        cdef int steps_left = 1 + reuses if has_factor else 0
        cdef double loss = self.rows.at(self.omega), goal = TOLERANCE * count, promise = 0
        cdef bint is_last = False
        while not is_last and n_hessians < MAX_HESSIANS:
            self.pull_past()
            copy(self.past, self.g, p)
            self.rows.pull(self.g)
            if steps_left:
                promise = self.find_step()
            if not (steps_left and promise >= goal):
                copy(self.F, self.H, p * p)
                self.rows.add_curvature(self.H)
                if not self.factor_hessian():
                    break
                n_hessians, steps_left = n_hessians + 1, 1 + reuses
                promise = self.find_step()
                is_last = promise < goal
            loss = self.take_step(loss, promise, is_last)
            steps_left -= 1
        self.converged &= is_last
        self.pull_past()
        return loss - dot(self.past, self.omega, p) - dot(self.f, self.omega, p)

    cdef void pull_past(self) noexcept:
        copy(self.f, self.past, self.p)
        add_rows(-1, self.omega, self.F, self.past, self.p, self.p)
        add(-self.tasks.alpha, self.omega, self.past, self.d)

    cdef bint factor_hessian(self) noexcept:
        """Factor H with α added for the slopes alone: the intercept has its own prior in F."""
        cdef Py_ssize_t i, p = self.p
        for i in range(self.d):
            self.spare[i] = self.H[i * p + i]
            self.H[i * p + i] += self.tasks.alpha
        cdef bint is_factored = factor(self.H, 0, self.U, p)
        for i in range(self.d):
            self.H[i * p + i] = self.spare[i]
        return is_factored

    cdef double find_step(self) noexcept:
        """Newton's step under the last factor. Returns the fall that it promises."""
        copy(self.g, self.step, self.p)
        substitute(self.U, self.p, self.step, self.p)
        return dot(self.g, self.step, self.p)

    cdef double take_step(self, double loss, double promise, bint is_last) except? -1:
        """Move ω as far along the step as helps, and return the rows' loss there."""
        cdef Py_ssize_t p = self.p
        cdef double* step = self.step
        cdef double slope, curvature, longer, farther, gain, length = 1, trial = 0, fall = 0
        # Along the step, the past and the prior change by −2·slope·t + curvature·t².
        clear(self.spare, p)
        add_rows(1, step, self.F, self.spare, p, p)
        slope = dot(self.past, step, p)
        curvature = dot(self.spare, step, p) + self.tasks.alpha * dot(step, step, self.d)
        self.rows.aim(step)
        for _ in range(MAX_HALVINGS):
            trial = self.rows.along(length)
            fall = loss - trial - length * (length * curvature - 2 * slope)
            if is_last or fall > 0:
                break
            length /= 2
        # Far from the mode the loss flattens as scores grow, so Newton's steps fall short.
        if length == 1 and not is_last and fall > UNDERSHOOT * promise:
            for _ in range(MAX_STRETCHES):
                longer = STRETCH * length
                farther = self.rows.along(longer)
                gain = loss - farther - longer * (longer * curvature - 2 * slope) - fall
                if not gain > 0:
                    self.rows.along(length)
                    break
                length, trial, fall = longer, farther, fall + gain
                if gain < WORTHWHILE * fall:
                    break
        add(length, step, self.omega, p)
        return trial

    cdef double recall(self, Py_ssize_t t) noexcept:
        """Put the intercept back into the summary: write F and f, and return κ."""
        cdef Tasks tasks = self.tasks
        cdef Py_ssize_t i, d = self.d, p = self.p
        cdef double* F = self.F
        cdef double* f = self.f
        cdef double* centre = &tasks.centre[t, 0]
        cdef double n = tasks.n[t], phi = tasks.phi[t], offset = tasks.offset[t]
        clear(F, p * p)
        clear(f, p)
        if n == 0:
            if p > d:
                F[p * p - 1] = INTERCEPT_RIDGE
            return 0
        for i in range(d):
            add(n, &tasks.D[t, i, 0], F + i * p, d)
        add(n, &tasks.e[t, 0], f, d)
        if p > d:
            for i in range(d):
                add(phi * centre[i], centre, F + i * p, d)
                F[i * p + d] = F[d * p + i] = phi * centre[i]
            add(phi * offset, centre, f, d)
            F[p * p - 1], f[d] = phi, phi * offset
        return n * tasks.c[t] + phi * offset * offset

    cdef void store(self, Py_ssize_t t, double n, double kappa) noexcept:
        """Eliminate the intercept from ωᵀHω − 2fᵀω + κ."""
        cdef Tasks tasks = self.tasks
        cdef Py_ssize_t i, j, d = self.d, p = self.p
        cdef double* H = self.H
        cdef double* f = self.f
        cdef double* centre = &tasks.centre[t, 0]
        cdef double phi = 0, offset = 0
        if p > d:
            phi = H[p * p - 1]
            offset = f[d] / phi
            for i in range(d):
                centre[i] = H[d * p + i] / phi
        for i in range(d):
            for j in range(d):
                tasks.D[t, i, j] = (H[i * p + j] - phi * (centre[i] * centre[j])) / n
            tasks.e[t, i] = (f[i] - phi * offset * centre[i]) / n
        tasks.c[t] = (kappa - phi * offset * offset) / n
        tasks.n[t], tasks.phi[t], tasks.offset[t] = n, phi, offset
