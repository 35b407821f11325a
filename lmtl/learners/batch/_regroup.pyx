"""Kang's reassignment: a local search for the groups that minimise Σ_g S_g².

S_g = tr (W_g W_gᵀ + εI)^½, where W_g holds the weights of group g's tasks as rows.

A trial needs no eigenvalues. As ∫₀^∞ log((a + t²) / (b + t²)) dt = π (√a − √b), a task w that
joins (σ = 1) or leaves (σ = −1) changes S_g by

    σ √ε + (1 / π) ∫₀^∞ log(1 + σ wᵀ (W_gᵀ W_g + sI)⁻¹ w) dt,    s = ε + t²,

and once the matrix is tridiagonal, each s costs one pass along it. With t = √ε sinh u, the
trapezoid rule's error falls as exp(−π² / spacing).
"""

import numpy as np

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport M_PI, fmax, log1p, sqrt
from scipy.linalg.cython_blas cimport dsyr, dsyrk
from scipy.linalg.cython_lapack cimport dorm2r, dsterf, dsytd2

from lmtl.learners.compiled._blas cimport dot, dot_rows

# A gain under this share of the cost is within the integral's error, and counts as a tie.
cdef double TIE = 1e-10
cdef double SPACING = 0.35
# Beyond this multiple of ‖W‖, the logarithm is σ ‖w‖² / s.
cdef double REACH = 1e4
# A smaller ε, as a share of ‖W‖², would be lost in the rounding of W_gᵀ W_g.
cdef double LEAST_SMOOTHING = 1e-13
cdef int MOST_PASSES = 1000
cdef int STEP = 1
cdef double ONE = 1, ZERO = 0


@cython.final
cdef class GroupSearch:
    cdef object array
    cdef Py_ssize_t n_groups
    cdef double smoothing, tail_weight
    # The integral's nodes s and their weights; the rest is scratch that the groups share.
    cdef double[::1] shifts, weights, pivots, solved, forms, vector

    def __init__(self, W, Py_ssize_t n_groups, double smoothing):
        squares = np.vdot(W, W)
        self.array, self.n_groups = W, n_groups
        self.smoothing = max(smoothing, LEAST_SMOOTHING * squares)
        n_nodes = int(np.arcsinh(REACH * sqrt(1 + squares / self.smoothing)) / SPACING)
        roots = sqrt(self.smoothing) * np.cosh(SPACING * (np.arange(n_nodes + 100) + 0.5))
        self.shifts, self.weights = roots[:n_nodes] ** 2, roots[:n_nodes] * SPACING / M_PI
        self.tail_weight = np.sum(SPACING / M_PI / roots[n_nodes:])
        self.pivots, self.solved, self.forms = np.empty((3, n_nodes))
        self.vector = np.empty(W.shape[1])

    def descend(self, Py_ssize_t[::1] labels):
        """Move one task at a time to its best group until none moves. Returns Σ_g S_g²."""
        cdef Py_ssize_t turn, n_tasks = labels.shape[0], n_settled = 0
        groups = [Group(self, np.flatnonzero(np.equal(labels, g))) for g in range(self.n_groups)]
        for turn in range(MOST_PASSES * n_tasks):
            n_settled = 1 if self.move(groups, labels, turn % n_tasks) else n_settled + 1
            if n_settled == n_tasks:
                break
            PyErr_CheckSignals()
        return sum([(<Group>group).exact_norm() ** 2 for group in groups])

    cdef bint move(self, list groups, Py_ssize_t[::1] labels, Py_ssize_t task) except -1:
        cdef Group group, home = groups[labels[task]]
        cdef double without = home.norm_after(task, -1), norm, rise, best_norm = 0
        cdef double least_rise = home.norm * home.norm * (1 - TIE) - without * without
        cdef Py_ssize_t g, best = -1
        for g in range(self.n_groups):
            group = groups[g]
            if group is not home:
                norm = group.norm_after(task, 1)
                rise = norm * norm - group.norm * group.norm
                if rise < least_rise:
                    best, best_norm, least_rise = g, norm, rise - TIE * norm * norm
        if best >= 0:
            labels[task] = best
            home.change(task, -1, without)
            (<Group>groups[best]).change(task, 1, best_norm)
        return best >= 0


@cython.final
cdef class Group:
    """Holds the smaller of W_g W_gᵀ and W_gᵀ W_g, as Q T Qᵀ with T tridiagonal."""

    cdef GroupSearch search
    cdef const double[:, ::1] W
    cdef list members
    cdef double norm
    cdef int side
    #: Whether the matrix is W_gᵀ W_g. If not, `rows` is W_g.
    cdef bint is_tall
    cdef double[:, ::1] rows, matrix, reflectors
    cdef double[::1] diagonal, beside, scales

    def __init__(self, GroupSearch search, members):
        self.search, self.W, self.members = search, search.array, members.tolist()
        self.multiply_rows()
        self.tridiagonalise()
        self.norm = self.exact_norm()

    cdef int change(self, Py_ssize_t task, double sign, double norm) except -1:
        cdef int d = self.W.shape[1]
        self.norm = norm
        if sign > 0:
            self.members.append(task)
        else:
            self.members.remove(task)
        if self.is_tall and len(self.members) > d:
            dsyr("L", &d, &sign, <double*>&self.W[task, 0], &STEP, &self.matrix[0, 0], &d)
        else:
            self.multiply_rows()
        self.tridiagonalise()
        return 0

    cdef int multiply_rows(self) except -1:
        cdef int size = len(self.members), d = self.W.shape[1], depth = max(size, d)
        cdef char form = c"N" if size > d else c"T"
        self.is_tall, self.side = size > d, min(size, d)
        self.rows = self.search.array.take(self.members, axis=0)
        cdef double[:, ::1] space = np.zeros((2 * self.side + 3, self.side))
        self.matrix, self.reflectors = space[:self.side], space[self.side:2 * self.side]
        self.diagonal = space[2 * self.side]
        self.beside, self.scales = space[2 * self.side + 1], space[2 * self.side + 2]
        if size:
            dsyrk(
                "L", &form, &self.side, &depth, &ONE, &self.rows[0, 0], &d,
                &ZERO, &self.matrix[0, 0], &self.side,
            )
        return 0

    cdef int tridiagonalise(self) except -1:
        cdef int info
        if self.side:
            self.reflectors[:, :] = self.matrix
            dsytd2(
                "L", &self.side, &self.reflectors[0, 0], &self.side,
                &self.diagonal[0], &self.beside[0], &self.scales[0], &info,
            )
        return 0

    cdef double exact_norm(self) except -1:
        """S_g, from the eigenvalues. The larger matrix would only add zeros to them."""
        cdef double[::1] values = np.array(self.diagonal), beside = np.array(self.beside)
        cdef double total = (len(self.members) - self.side) * sqrt(self.search.smoothing)
        cdef int i, info
        dsterf(&self.side, &values[0], &beside[0], &info)
        for i in range(self.side):
            total += sqrt(fmax(values[i], 0) + self.search.smoothing)
        return total

    cdef double norm_after(self, Py_ssize_t task, double sign) except? -1:
        """S_g if the task joined (+1) or left (−1)."""
        cdef GroupSearch search = self.search
        cdef int k, d = self.W.shape[1]
        cdef const double* w = &self.W[task, 0]
        cdef double* vector = &search.vector[0]
        cdef double square = dot(w, w, d), form, shift, excess
        cdef double total = sign * (sqrt(search.smoothing) + square * search.tail_weight)
        if self.is_tall:
            search.vector[:] = self.W[task]
        elif sign < 0:
            search.vector[:] = 0
            vector[<Py_ssize_t>self.members.index(task)] = 1
        else:
            dot_rows(1, &self.rows[0, 0], w, 0, vector, self.side, d)
        self.find_forms(vector)
        for k in range(search.shifts.shape[0]):
            form, shift = search.forms[k], search.shifts[k]
            # The other two cases are the first, rewritten for W_g W_gᵀ by Woodbury's identity.
            if self.is_tall:
                excess = sign * form
            elif sign < 0:
                excess = shift * form - 1
            else:
                excess = (square - form) / shift
            total += search.weights[k] * log1p(fmax(excess, 1e-15 - 1))
        return self.norm + total

    cdef int find_forms(self, double* vector) except -1:
        """vectorᵀ (matrix + sI)⁻¹ vector for each node s, through T + sI = L D Lᵀ."""
        cdef const double* shifts = &self.search.shifts[0]
        cdef double* pivots = &self.search.pivots[0]
        cdef double* solved = &self.search.solved[0]
        cdef double* forms = &self.search.forms[0]
        cdef int i, k, info, rest = self.side - 1, n_nodes = self.search.shifts.shape[0]
        cdef double work, ratio, entry, diagonal, beside = 0
        if rest > 0:
            dorm2r(
                "L", "T", &rest, &STEP, &rest, &self.reflectors[0, 1], &self.side,
                &self.scales[0], vector + 1, &rest, &work, &info,
            )
        for k in range(n_nodes):
            pivots[k] = solved[k] = forms[k] = 0  # `pivots` holds reciprocals
        for i in range(self.side):
            entry, diagonal = vector[i], self.diagonal[i]
            for k in range(n_nodes):
                ratio = beside * pivots[k]
                pivots[k] = 1 / (diagonal + shifts[k] - ratio * beside)
                solved[k] = entry - ratio * solved[k]
                forms[k] += solved[k] * solved[k] * pivots[k]
            beside = self.beside[i]
        return 0
