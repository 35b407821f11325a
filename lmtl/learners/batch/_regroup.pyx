"""Kang's reassignment: a local search for the groups that minimise Σ_g S_g².

S_g = tr (W_g W_gᵀ + εI)^½, where W_g holds the weights of group g's tasks as rows.
"""

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport fmax, sqrt
from libc.string cimport memcpy
from scipy.linalg.cython_blas cimport dsyr, dsyrk
from scipy.linalg.cython_lapack cimport dsyev

# A gain under this share of the cost is rounding error, and counts as a tie.
cdef double TIE = 1e-12
# With fewer tasks, a trial's eigenvalues cost more than reading its group afresh.
cdef Py_ssize_t MANY_TASKS = 200


cdef class GroupSearch:
    cdef const double[:, ::1] W
    cdef double smoothing
    cdef double[:, ::1] members
    # Each group's W_gᵀ W_g, kept while groups are large, so that a trial need not read them.
    cdef double[:, ::1] moments
    cdef bint keeps_moments
    cdef double[::1] gram, eigenvalues, work, costs
    cdef int[::1] sizes

    def __init__(self, const double[:, ::1] W, Py_ssize_t n_groups, double smoothing):
        side = min(W.shape[0], W.shape[1])
        self.W = W
        self.smoothing = smoothing
        self.members = np.empty_like(W)
        self.keeps_moments = W.shape[0] >= max(MANY_TASKS, n_groups * W.shape[1])
        self.moments = np.empty((n_groups, side * side * self.keeps_moments))
        self.gram = np.empty(side * side)
        self.eigenvalues = np.empty(side)
        self.work = np.empty(66 * side)  # LAPACK's best length for blocks of up to 64
        self.costs = np.empty(n_groups)
        self.sizes = np.empty(n_groups, np.intc)

    def descend(self, Py_ssize_t[::1] groups):
        """Move one task at a time to its best group until none moves. Returns Σ_g S_g²."""
        cdef Py_ssize_t g, task, n_settled = 0
        self.sizes[:] = 0
        self.moments[:, :] = 0
        for task in range(groups.shape[0]):
            self.count(task, groups[task], 1)
        for g in range(self.costs.shape[0]):
            self.costs[g] = self.cost(groups, g, 0, 0)
        task = 0
        while n_settled < groups.shape[0]:
            with nogil:
                n_settled = 1 if self.move(groups, task) else n_settled + 1
            task = (task + 1) % groups.shape[0]
            PyErr_CheckSignals()
        return sum(self.costs)

    cdef bint move(self, Py_ssize_t[::1] groups, Py_ssize_t task) noexcept nogil:
        cdef Py_ssize_t g, home = groups[task], best = home
        cdef double home_without, cost, best_cost = 0, least_rise
        groups[task] = -1
        home_without = self.cost(groups, home, task, -1)
        least_rise = self.costs[home] * (1 - TIE) - home_without
        for g in range(self.costs.shape[0]):
            if g != home:
                groups[task] = g
                cost = self.cost(groups, g, task, 1)
                if cost - self.costs[g] < least_rise:
                    best, best_cost, least_rise = g, cost, cost - self.costs[g]
        groups[task] = best
        if best != home:
            self.costs[home], self.costs[best] = home_without, best_cost
            self.count(task, home, -1)
            self.count(task, best, 1)
        return best != home

    cdef void count(self, Py_ssize_t task, Py_ssize_t group, int change) noexcept nogil:
        self.sizes[group] += change
        if self.keeps_moments:
            self.add_square(&self.moments[group, 0], task, change)

    cdef void add_square(self, double *matrix, Py_ssize_t task, double sign) noexcept nogil:
        cdef int d = self.W.shape[1], step = 1
        dsyr("L", &d, &sign, <double *>&self.W[task, 0], &step, matrix, &d)

    cdef double cost(
        self, const Py_ssize_t[::1] groups, Py_ssize_t group, Py_ssize_t task, int change
    ) noexcept nogil:
        """S_g² once `task` has joined (+1) or left (−1), which `groups` shows already.

        It comes from the smaller of W_g W_gᵀ and W_gᵀ W_g: the other only adds zero eigenvalues.
        """
        cdef int size = self.sizes[group] + change, d = self.W.shape[1], info
        cdef int side = min(size, d), n_work = self.work.shape[0]
        cdef double total = (size - side) * sqrt(self.smoothing)
        cdef double *gram = &self.gram[0]
        cdef Py_ssize_t i
        if size == 0:
            return 0
        if self.keeps_moments and size >= d:
            memcpy(gram, &self.moments[group, 0], d * d * sizeof(double))
            self.add_square(gram, task, change)
        else:
            self.gram_of_members(groups, group)
        dsyev("N", "L", &side, gram, &side, &self.eigenvalues[0], &self.work[0], &n_work, &info)
        for i in range(side):
            total += sqrt(fmax(self.eigenvalues[i], 0) + self.smoothing)
        return total * total

    cdef void gram_of_members(self, const Py_ssize_t[::1] groups, Py_ssize_t group) noexcept nogil:
        cdef int size = 0, d = self.W.shape[1], side, depth
        cdef double one = 1, zero = 0
        cdef double *gram = &self.gram[0]
        cdef char form
        cdef Py_ssize_t i
        for i in range(groups.shape[0]):
            if groups[i] == group:
                memcpy(&self.members[size, 0], &self.W[i, 0], d * sizeof(double))
                size += 1
        side, depth = min(size, d), max(size, d)
        form = c"T" if size < d else c"N"
        dsyrk("L", &form, &side, &depth, &one, &self.members[0, 0], &d, &zero, gram, &side)
