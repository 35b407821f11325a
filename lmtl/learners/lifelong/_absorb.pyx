"""Turns a batch of rows into a task's summary, whose symbols `_summary.pyx` defines.

Rows arrive transposed, as features by rows, so that the long loops run over adjacent numbers.
ω is the slopes, followed by the intercept if there is one. Past rows are represented by
ωᵀFω − 2fᵀω + κ, which includes the intercept's prior.
"""

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport M_SQRT1_2, copysign, fabs, log, log1p, sqrt
from scipy.linalg.cython_blas cimport dgemm, dgemv, dsyrk

from lmtl.learners.lifelong._algebra cimport SHORT, add, add_rows, clear, copy, dot, solve
from lmtl.learners.lifelong._summary cimport Tasks, expect

# A weak prior on a classifier's intercept keeps a one-class task finite.
cdef double INTERCEPT_RIDGE = 0.01
cdef double TOLERANCE = 1e-8
cdef double LEAST_EXPONENT = -100
cdef double UNDERSHOOT = 1.15, STRETCH = 1.6, WORTHWHILE = 0.1
cdef int MAX_STEPS = 50, MAX_HALVINGS = 60, MAX_STRETCHES = 4, BLOCK = 320
cdef object exp = np.exp


cdef class Absorber:
    """Writes into `summaries`. `converged` turns False once Newton's method reaches its cap."""

    cdef Tasks tasks
    cdef int d, p, n
    cdef readonly bint converged
    cdef const double* X
    cdef const double* y
    cdef const double* weight
    cdef double[:, ::1] F, H, U, block, vectors, by_row
    cdef const double[:, ::1] scattered
    cdef object decay_array
    cdef double* z
    cdef double* decay
    cdef double* root
    cdef double* error
    cdef double* start
    cdef double* move

    def __init__(self, summaries):
        self.tasks = Tasks(summaries)
        self.converged = True
        self.d = self.tasks.d
        self.p = self.d + self.tasks.has_intercept
        self.F, self.H, self.U = np.empty((3, self.d + 1, self.d + 1))
        self.block = np.empty((self.d + 1, BLOCK))
        self.vectors = np.empty((6, self.d + 1))
        self.scattered = None

    def add_targets(self, Py_ssize_t t, const double[:, ::1] Xt, const double[::1] y):
        """Regression, exactly. Scatter is taken about the means, so offsets cost no digits."""
        self.bind(t, Xt, y)
        cdef Tasks tasks = self.tasks
        cdef Py_ssize_t i, j, d = self.d
        cdef double* scatter = &self.H[0, 0]
        cdef double* mean = &self.vectors[0, 0]
        cdef double* gap = &self.vectors[1, 0]
        cdef const double* column
        cdef double old = tasks.n[t], total = old + self.n, between = old * self.n / total
        cdef double level = self.centre_of(self.y), rise = level - tasks.offset[t], cross
        # Tasks that share their rows share the scatter too.
        if self.scattered is None or &self.scattered[0, 0] != self.X:
            self.find_scatter(mean)
            self.scattered = Xt
        for i in range(self.n):
            self.z[i] = self.y[i] - level
        for j in range(d):
            gap[j] = mean[j] - tasks.centre[t, j]
        for j in range(d):
            column, cross = &Xt[j, 0], between * gap[j] * rise
            for i in range(self.n):
                cross += (column[i] - mean[j]) * self.z[i]
            tasks.e[t, j] = (old * tasks.e[t, j] + cross) / total
            for i in range(j, d):
                cross = scatter[j * d + i] + between * gap[j] * gap[i]
                tasks.D[t, j, i] = tasks.D[t, i, j] = (old * tasks.D[t, j, i] + cross) / total
        cross = dot(self.z, self.z, self.n) + between * rise * rise
        tasks.c[t] = (old * tasks.c[t] + cross) / total
        add(self.n / total, gap, &tasks.centre[t, 0], d)
        tasks.offset[t] += self.n / total * rise
        tasks.n[t] = tasks.phi[t] = total
        copy(&tasks.e[t, 0], &tasks.theta[t, 0], d)
        if not solve(&tasks.D[t, 0, 0], tasks.ridge(t), &tasks.theta[t, 0], &self.U[0, 0], d):
            self.converged = False

    def add_labels(
        self,
        Py_ssize_t t,
        const double[:, ::1] Xt,
        const double[::1] y,
        const double[::1] weight=None,
    ):
        """Classification: find the mode by Newton's method, and expand the log-loss there.

        Weighted rows replace the task's past, which then only gives the starting point.
        """
        self.bind(t, Xt, y)
        cdef Tasks tasks = self.tasks
        cdef Py_ssize_t i, d = self.d, p = self.p
        cdef double* omega = &self.vectors[0, 0]
        cdef double* f = &self.vectors[1, 0]
        cdef double count = self.n, balance = 0, kappa, value
        copy(&tasks.theta[t, 0], omega, d)
        omega[d] = tasks.offset[t] - dot(&tasks.centre[t, 0], omega, d)
        if tasks.n[t] == 0:
            for i in range(self.n):
                balance += y[i]
            omega[d] = log((count + balance + 1) / (count - balance + 1))
        if weight is not None:
            expect(weight.shape[0] == self.n)
            self.weight = &weight[0]
            count = round(np.sum(weight))
            tasks.n[t] = 0
        kappa = self.recall(t, f)
        value = self.minimise(omega, f, count) + kappa
        clear(f, p)
        add_rows(1, omega, &self.H[0, 0], f, p, p)
        add(tasks.alpha, omega, f, d)
        self.store(t, tasks.n[t] + count, f, value + dot(f, omega, p))
        copy(omega, &tasks.theta[t, 0], d)

    def expand(
        self, Py_ssize_t t, const double[:, ::1] Xt, const double[::1] y, const double[::1] omega
    ):
        """Replace the summary by the expansion of `mean_loss` at ω, and return its value there."""
        cdef double value = self.mean_loss(Xt, y, omega)
        cdef Py_ssize_t p = self.p
        cdef double* f = &self.vectors[1, 0]
        expect(0 <= t < self.tasks.n.shape[0])
        clear(f, p)
        clear(&self.H[0, 0], p * p)
        self.differentiate(f)
        add_rows(1, &omega[0], &self.H[0, 0], f, p, p)
        if p > self.d:
            (&self.H[0, 0])[p * p - 1] += INTERCEPT_RIDGE
        self.store(t, self.n, f, 0)
        return value

    def mean_loss(self, const double[:, ::1] Xt, const double[::1] y, const double[::1] omega):
        """The log-loss and the intercept's prior, over the number of rows."""
        self.bind(0, Xt, y)
        expect(omega.shape[0] >= self.p)
        self.score(&omega[0], self.z)
        cdef double intercept = omega[self.d] if self.p > self.d else 0
        return (self.log_loss() + INTERCEPT_RIDGE * intercept * intercept) / self.n

    cdef int bind(self, Py_ssize_t t, const double[:, ::1] Xt, const double[::1] y) except -1:
        expect(Xt.shape[0] == self.d and Xt.shape[1] == y.shape[0] > 0)
        expect(0 <= t < self.tasks.n.shape[0])
        self.X, self.y, self.weight = &Xt[0, 0], &y[0], NULL
        if self.n != y.shape[0]:
            by_row = np.empty((6, y.shape[0]))
            self.n, self.by_row, self.decay_array = y.shape[0], by_row, by_row[1]
            self.z, self.decay = &self.by_row[0, 0], &self.by_row[1, 0]
            self.root, self.error = &self.by_row[2, 0], &self.by_row[3, 0]
            self.start, self.move = &self.by_row[4, 0], &self.by_row[5, 0]
        return 0

    cdef double centre_of(self, const double* column) noexcept:
        """The mean, exact for a constant column; or zero, for a model without an intercept."""
        cdef Py_ssize_t i
        cdef double total = 0
        if self.p == self.d:
            return 0
        for i in range(self.n):
            total += column[i] - column[0]
        return column[0] + total / self.n

    cdef int find_scatter(self, double* mean) except -1:
        cdef Py_ssize_t i, j, first, count
        cdef const double* column
        clear(&self.H[0, 0], <Py_ssize_t>self.d * self.d)
        for j in range(self.d):
            mean[j] = self.centre_of(self.X + j * self.n)
        for first in range(0, self.n, BLOCK):
            count = min(BLOCK, self.n - first)
            for j in range(self.d):
                column = self.X + j * self.n + first
                for i in range(count):
                    self.block[j, i] = column[i] - mean[j]
            self.add_block(self.d, count)
        return 0

    cdef double minimise(self, double* omega, const double* f, double count) except? -1:
        """Move ω to the mode and return the objective less κ. H is left as F plus the Hessian."""
        cdef Py_ssize_t d = self.d, p = self.p
        cdef double* H = &self.H[0, 0]
        cdef double* g = &self.vectors[2, 0]
        cdef double* step = &self.vectors[3, 0]
        cdef double* past = &self.vectors[4, 0]
        cdef double* bend = &self.vectors[5, 0]
        cdef double loss, slope, curvature, length, longer, farther, gain, trial = 0, fall = 0
        cdef bint is_last = False
        self.score(omega, self.z)
        loss = self.log_loss()
        for _ in range(MAX_STEPS):
            self.past_pull(omega, f, past)
            copy(past, g, p)
            copy(&self.F[0, 0], H, p * p)
            self.differentiate(g)
            copy(g, step, p)
            self.newton_step(step)
            is_last = dot(g, step, p) < TOLERANCE * count
            # Along the step, the past and the prior change by −2·slope·t + curvature·t².
            clear(bend, p)
            add_rows(1, step, &self.F[0, 0], bend, p, p)
            slope = dot(past, step, p)
            curvature = dot(bend, step, p) + self.tasks.alpha * dot(step, step, d)
            self.score(step, self.move)
            copy(self.z, self.start, self.n)
            length = 1
            for _ in range(MAX_HALVINGS):
                trial = self.loss_along(length)
                fall = loss - trial - length * (length * curvature - 2 * slope)
                if is_last or fall > 0:
                    break
                length /= 2
            # Far from the mode the loss flattens as scores grow, so Newton's steps fall short.
            if length == 1 and not is_last and fall > UNDERSHOOT * dot(g, step, p):
                for _ in range(MAX_STRETCHES):
                    longer = STRETCH * length
                    farther = self.loss_along(longer)
                    gain = loss - farther - longer * (longer * curvature - 2 * slope) - fall
                    if not gain > 0:
                        self.loss_along(length)
                        break
                    length, trial, fall = longer, farther, fall + gain
                    if gain < WORTHWHILE * fall:
                        break
            add(length, step, omega, p)
            loss = trial
            if is_last:
                break
        self.converged &= is_last
        self.past_pull(omega, f, past)
        return loss - dot(past, omega, p) - dot(f, omega, p)

    cdef void past_pull(self, const double* omega, const double* f, double* out) noexcept:
        copy(f, out, self.p)
        add_rows(-1, omega, &self.F[0, 0], out, self.p, self.p)
        add(-self.tasks.alpha, omega, out, self.d)

    cdef void newton_step(self, double* step) noexcept:
        """Solve with α added for the slopes alone: the intercept has its own prior in F."""
        cdef Py_ssize_t i, p = self.p
        cdef double* H = &self.H[0, 0]
        cdef double* diagonal = &self.vectors[5, 0]
        for i in range(self.d):
            diagonal[i] = H[i * p + i]
            H[i * p + i] += self.tasks.alpha
        self.converged &= solve(H, 0, step, &self.U[0, 0], p)
        for i in range(self.d):
            H[i * p + i] = diagonal[i]

    cdef void score(self, const double* omega, double* out) noexcept:
        cdef Py_ssize_t i
        cdef double intercept = omega[self.d] if self.p > self.d else 0
        for i in range(self.n):
            out[i] = intercept
        add_rows(1, omega, self.X, out, self.d, self.n)

    cdef double loss_along(self, double length) except? -1:
        copy(self.start, self.z, self.n)
        add(length, self.move, self.z, self.n)
        return self.log_loss()

    cdef double log_loss(self) except? -1:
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

    cdef int differentiate(self, double* g) except -1:
        """After `log_loss`: subtract half its gradient from g, and add half its Hessian to H."""
        cdef Py_ssize_t i, j, first, n = self.n, p = self.p
        cdef int count, one = 1
        cdef double odds, likelier, is_right, keep = 1, total = 0
        cdef double* H = &self.H[0, 0]
        cdef double* root = self.root
        cdef double* error = self.error
        cdef double* out
        cdef const double* column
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
        if p > self.d:
            for i in range(self.n):
                total += error[i]
            g[self.d] += total
        for first in range(0, self.n, BLOCK):
            count = min(BLOCK, self.n - first)
            for j in range(self.d):
                column, out = self.X + j * self.n + first, &self.block[j, 0]
                for i in range(count):
                    out[i] = column[i] * root[first + i]
            copy(root + first, &self.block[self.d, 0], count)
            self.add_block(p, count)
        for i in range(p):
            for j in range(i):
                H[i * p + j] = H[j * p + i]
        return 0

    cdef int add_block(self, int p, int count) except -1:
        """Add the block's Gram matrix to the upper triangle of H."""
        cdef double one = 1
        PyErr_CheckSignals()
        cdef double* Z = &self.block[0, 0]
        if p > SHORT:
            dsyrk("L", "T", &p, &count, &one, Z, &BLOCK, &one, &self.H[0, 0], &p)
        else:  # twice the arithmetic, but BLAS has a quick path for small products
            dgemm("T", "N", &p, &p, &count, &one, Z, &BLOCK, Z, &BLOCK, &one, &self.H[0, 0], &p)
        return 0

    cdef double recall(self, Py_ssize_t t, double* f) noexcept:
        """Put the intercept back into the summary: write F and f, and return κ."""
        cdef Tasks tasks = self.tasks
        cdef Py_ssize_t i, d = self.d, p = self.p
        cdef double* F = &self.F[0, 0]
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

    cdef void store(self, Py_ssize_t t, double n, const double* f, double kappa) noexcept:
        """Eliminate the intercept from ωᵀHω − 2fᵀω + κ."""
        cdef Tasks tasks = self.tasks
        cdef Py_ssize_t i, j, d = self.d, p = self.p
        cdef double* H = &self.H[0, 0]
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
