# cython: boundscheck=True
"""Task weights as Ls + v, for ELLA and GO-MTL. L is stored as its k columns, one a row.

Given the codes s, the basis solves (A + ridge·I)vec(L) = b, where A = Σssᵀ ⊗ D⁺ and
b = Σs ⊗ (e − D⁺v). With few tasks, conjugate gradients do that without forming A.
"""

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY

from lmtl.learners.lifelong._algebra cimport (
    add, add_rows, clear, copy, dot, factor, solve, substitute, trace,
)
from lmtl.learners.lifelong._lasso cimport Lasso
from lmtl.learners.lifelong._summary cimport Tasks, expect

cdef double TOLERANCE = 1e-8, CANCELLED = 1e-6, VANISHED = 1e-10, WELL_CONDITIONED = 1e3
cdef int MAX_ITERATIONS = 200
# Factoring A costs about as much as conjugate gradients over k³d / this many tasks.
cdef double BREAK_EVEN = 3000


cdef class Basis:
    cdef object state, learner, random
    cdef Tasks tasks
    cdef Lasso lasso
    cdef int d, k
    cdef bint is_solved
    cdef double[:, ::1] L, S, V, A, b, DL, G, U, system
    cdef double[::1] h, w, pull
    cdef unsigned char[::1] is_member

    def __init__(self, summaries, state, learner=None, random=None):
        self.state, self.learner, self.random = state, learner, random
        self.tasks = Tasks(summaries)
        self.L, self.S, self.V = state.vectors, state.codes, state.own
        self.A, self.b, self.is_member = state.quadratic, state.linear, state.is_member
        self.k, self.d = self.L.shape[0], self.tasks.d
        cdef int k = self.k, d = self.d
        expect(d == self.L.shape[1] == self.V.shape[1] == self.b.shape[1])
        expect(k == self.S.shape[1] == self.b.shape[0])
        expect(self.A.shape[0] == self.A.shape[1] and self.A.shape[0] in (0, k * d))
        self.lasso, self.is_solved = Lasso(k), True
        self.DL, self.G = np.empty((k, d)), np.empty((k, k))
        self.U, self.system = np.empty((d, d)), np.empty((0, 0))
        self.h, self.w, self.pull = np.empty(k), np.empty(d), np.empty(d)

    @property
    def converged(self):
        return self.is_solved and self.lasso.converged

    def admit(self, const Py_ssize_t[::1] tasks):
        """ELLA: code each task in turn and update the basis."""
        learner = self.learner
        cdef double basis_penalty = learner.basis_penalty, code_penalty = learner.code_penalty
        cdef Py_ssize_t i, t, n_tasks = self.state.n_tasks
        cdef bint is_stale = False
        task_penalty = learner.task_penalty
        for i in range(tasks.shape[0]):
            PyErr_CheckSignals()
            t = tasks[i]
            # A known task was withdrawn, and still counts.
            if self.is_member[t] or n_tasks >= self.k:
                if is_stale:
                    self.solve_vectors(basis_penalty * n_tasks, n_tasks)
                self.revive(min(n_tasks, self.k))
                self.code_with_own_part(t, code_penalty, task_penalty)
            else:
                self.S[t, n_tasks] = 1
            n_tasks += not self.is_member[t]
            self.is_member[t] = True
            self.tally(t, 1)
            is_stale = True
        self.state.n_tasks = n_tasks
        if is_stale:
            self.solve_vectors(basis_penalty * n_tasks, n_tasks)

    def withdraw(self, Py_ssize_t t):
        """Take out a task's terms, while its summary is still the one that gave them."""
        cdef Py_ssize_t n = self.A.shape[0]
        cdef double* b = &self.b[0, 0]
        cdef double linear = dot(b, b, self.k * self.d)
        cdef double quadratic = trace(&self.A[0, 0], n) if n else 0
        self.tally(t, -1)
        self.S[t, :] = 0
        if (
            dot(b, b, self.k * self.d) < CANCELLED * CANCELLED * linear
            or (n and trace(&self.A[0, 0], n) < CANCELLED * quadratic)
        ):
            self.rebuild()

    def fit_codes(self, double penalty):
        """GO-MTL: each member's code, given the basis."""
        for t in range(self.S.shape[0]):
            PyErr_CheckSignals()
            if self.is_member[t]:
                self.code(t, penalty, INFINITY)

    def fit_vectors(self, double ridge):
        """GO-MTL: the basis, given the codes."""
        self.rebuild()
        self.solve_vectors(ridge, self.state.n_tasks)

    cdef int revive(self, Py_ssize_t n_started) except -1:
        """Offer the next task a random vector in place of each one that has vanished."""
        cdef double[::1] drawn
        for j in range(n_started):
            if dot(&self.L[j, 0], &self.L[j, 0], self.d) < VANISHED:
                drawn = self.random.standard_normal(self.d)
                self.L[j, :] = drawn
        return 0

    cdef int code_with_own_part(self, Py_ssize_t t, double penalty, task_penalty) except -1:
        cdef double* w = &self.w[0]
        cdef double* v = &self.V[t, 0]
        cdef double own_penalty = INFINITY if task_penalty == "auto" else task_penalty
        self.code(t, penalty, own_penalty)
        clear(w, self.d)
        add_rows(1, &self.S[t, 0], &self.L[0, 0], w, self.k, self.d)
        copy(w, v, self.d)
        self.tasks.shrink(t, own_penalty, v, &self.U[0, 0])
        add(-1, w, v, self.d)
        return 0

    cdef int code(self, Py_ssize_t t, double penalty, double own_penalty) except -1:
        """Minimise over s, with v eliminated: that turns D⁺ into μ₂(D⁺ + μ₂I)⁻¹D⁺."""
        cdef Py_ssize_t i, j, d = self.d
        cdef bint has_own = own_penalty < INFINITY and factor(
            &self.tasks.D[t, 0, 0], self.tasks.ridge(t) + own_penalty, &self.U[0, 0], d
        )
        cdef double scale = own_penalty if has_own else 1
        cdef double* KL = &self.w[0]
        for i in range(self.k):
            self.multiply(t, &self.L[i, 0], &self.DL[i, 0])
            copy(&self.L[i, 0], KL, d)
            if has_own:
                substitute(&self.U[0, 0], d, KL, d)
            self.h[i] = scale * dot(KL, &self.tasks.e[t, 0], d)
            for j in range(i + 1):
                self.G[i, j] = self.G[j, i] = scale * dot(KL, &self.DL[j, 0], d)
        return self.lasso.minimise(&self.G[0, 0], 0, &self.h[0], penalty, &self.S[t, 0])

    cdef int multiply(self, Py_ssize_t t, const double* x, double* out) except -1:
        """out = D⁺x."""
        clear(out, self.d)
        add_rows(1, x, &self.tasks.D[t, 0, 0], out, self.d, self.d)
        add(self.tasks.ridge(t), x, out, self.d)
        return 0

    cdef int tally(self, Py_ssize_t t, double sign) except -1:
        """Add the task's terms to b, and to the upper blocks of A if that is kept."""
        cdef Py_ssize_t i, j, row, d = self.d, width = self.A.shape[0]
        cdef double* s = &self.S[t, 0]
        cdef double* D = &self.tasks.D[t, 0, 0]
        cdef double* block
        cdef double weight, ridge = self.tasks.ridge(t)
        self.tasks.pull(t, &self.V[t, 0], ridge, &self.pull[0])
        for i in range(self.k):
            add(sign * s[i], &self.pull[0], &self.b[i, 0], d)
            for j in range(i, self.k if width else 0):
                weight, block = sign * s[i] * s[j], &self.A[i * d, j * d]
                if weight != 0:
                    for row in range(d):
                        add(weight, D + row * d, block + row * width, d)
                        block[row * width + row] += weight * ridge
        return 0

    cdef int rebuild(self) except -1:
        self.A[:, :] = 0
        self.b[:, :] = 0
        for t in range(self.S.shape[0]):
            PyErr_CheckSignals()
            if self.is_member[t]:
                self.tally(t, 1)
        return 0

    cdef int solve_vectors(self, double ridge, Py_ssize_t n_tasks) except -1:
        cdef Py_ssize_t k = self.k, n = k * self.d
        if self.A.shape[0] == 0:
            if n_tasks * BREAK_EVEN < k * k * n and self.iterate(ridge):
                return 0
            self.A = self.state.quadratic = np.empty((n, n))
            self.rebuild()
        if self.system.shape[0] == 0:
            self.system = np.empty((n, n))
        copy(&self.b[0, 0], &self.L[0, 0], n)
        self.is_solved &= solve(&self.A[0, 0], ridge, &self.L[0, 0], &self.system[0, 0], n)
        return 0

    cdef bint iterate(self, double ridge) except -1:
        """Conjugate gradients from the present basis. False if they do not converge.

        The preconditioner is A's diagonal blocks, in coordinates where the codes are orthogonal.
        With as many tasks as vectors, each task can have a coordinate of its own.
        """
        cdef Py_ssize_t i, j, k = self.k, d = self.d, n = k * d
        cdef const Py_ssize_t[::1] members = np.flatnonzero(self.is_member)
        codes = np.asarray(self.S)[members]
        spread, change = np.linalg.eigh(codes.T @ codes)
        if len(codes) == k and spread[k - 1] < WELL_CONDITIONED * spread[0]:
            change = np.linalg.inv(codes)
        cdef double[:, ::1] M = np.ascontiguousarray(change), S = codes @ change
        cdef double[::1] lengths = np.square(change).sum(axis=0)
        cdef double[:, :, ::1] factors = np.empty((k, d, d))
        cdef double[:, ::1] work = np.empty((5, n))
        cdef double* x = &self.L[0, 0]
        cdef double* r = &work[0, 0]
        cdef double* z = &work[1, 0]
        cdef double* direction = &work[2, 0]
        cdef double* product = &work[3, 0]
        cdef double* changed = &work[4, 0]
        copy(&self.b[0, 0], r, n)
        cdef double goal = TOLERANCE * TOLERANCE * dot(r, r, n), shift, weight
        cdef double fit, earlier = INFINITY
        for j in range(k):
            clear(&self.U[0, 0], d * d)
            shift = ridge * lengths[j]
            for i in range(members.shape[0]):
                weight = S[i, j] * S[i, j]
                add(weight, &self.tasks.D[members[i], 0, 0], &self.U[0, 0], d * d)
                shift += weight * self.tasks.ridge(members[i])
            if not factor(&self.U[0, 0], shift, &factors[j, 0, 0], d):
                return False
        if goal == 0:
            clear(x, n)
        self.apply(members, ridge, x, product)
        add(-1, product, r, n)
        clear(direction, n)
        for _ in range(MAX_ITERATIONS):
            if dot(r, r, n) <= goal:
                return True
            clear(changed, n)
            clear(z, n)
            for j in range(k):
                for i in range(k):
                    add(M[i, j], r + i * d, changed + j * d, d)
                substitute(&factors[j, 0, 0], d, changed + j * d, d)
            for i in range(k):
                add_rows(1, &M[i, 0], changed, z + i * d, k, d)
            fit = dot(r, z, n)
            add(fit / earlier, direction, z, n)
            copy(z, direction, n)
            self.apply(members, ridge, direction, product)
            weight, earlier = fit / dot(direction, product, n), fit
            add(weight, direction, x, n)
            add(-weight, product, r, n)
        return False

    cdef int apply(
        self, const Py_ssize_t[::1] members, double ridge, const double* x, double* out
    ) except -1:
        """out = (A + ridge·I)x."""
        cdef Py_ssize_t i, j, d = self.d
        PyErr_CheckSignals()
        clear(out, self.k * d)
        add(ridge, x, out, self.k * d)
        for i in range(members.shape[0]):
            clear(&self.w[0], d)
            add_rows(1, &self.S[members[i], 0], x, &self.w[0], self.k, d)
            self.multiply(members[i], &self.w[0], &self.pull[0])
            for j in range(self.k):
                add(self.S[members[i], j], &self.pull[0], out + j * d, d)
        return 0
