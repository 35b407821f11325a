# cython: auto_pickle=False
"""OOKLA's eviction rules. Entry r of task j scores y_r·Σ_k W_jk·h_k(x_r) − w_j·κ(x_r, x_r).

h_k is 0 for a task that owns no entry. So the sum runs over seats, of which there is at most one
for each slot, and a task needs one only while it owns an entry.
"""

from lmtl.learners.kernel._evictions cimport ScoredEviction
from lmtl.learners.kernel._part cimport all_within, grown, require
from lmtl.learners.kernel._relations cimport Relation, SumRelation
from lmtl.learners.kernel._sums cimport SupportSet
from lmtl.learners.kernel._vectors cimport add_scaled, dot

import numpy as np


cdef class OwnTaskEviction(ScoredEviction):
    """Equation 7: W = Ω and w = 1."""

    cdef public Py_ssize_t n_seats
    cdef public Py_ssize_t[::1] task_at, n_owned  # by seat
    cdef public Py_ssize_t[::1] seat_of  # by slot
    cdef public double[:, ::1] sums  # h_k(x_r), slot by seat
    cdef public double[:, ::1] weights  # W, by seats
    cdef public double[::1] self_weights  # w, by seat

    def __cinit__(self):
        self.task_at, self.n_owned, self.seat_of = np.zeros((3, 0), np.intp)
        self.sums, self.weights, self.self_weights = np.zeros((0, 0)), np.zeros((0, 0)), np.zeros(0)

    cdef int reserve(self, Py_ssize_t n_tasks, Py_ssize_t n_slots) except -1:
        cdef Py_ssize_t n = max(self.n_seats, min(n_tasks, n_slots))
        self.task_at, self.n_owned = grown(self.task_at, (n,)), grown(self.n_owned, (n,))
        self.seat_of, self.sums = grown(self.seat_of, (n_slots,)), grown(self.sums, (n_slots, n))
        self.weights = grown(self.weights, (n, n))
        self.self_weights = grown(self.self_weights, (n,))
        return ScoredEviction.reserve(self, n_tasks, n_slots)

    cdef int check(self, SupportSet support, Relation relation) except -1:
        require(0 <= self.n_seats <= min(self.task_at.shape[0], support.n_slots))
        tasks = np.asarray(self.task_at)[:self.n_seats]
        require(all_within(tasks, 0, relation.n_tasks) and len(set(tasks)) == self.n_seats)
        require(all_within(self.seat_of, 0, max(1, self.n_seats)))
        require(self.seat_of.shape[0] >= support.n_slots)
        seats = np.asarray(self.seat_of)[np.asarray(support.order)[:support.size]]
        require(np.array_equal(np.bincount(seats, minlength=len(self.n_owned)), self.n_owned))
        return ScoredEviction.check(self, support, relation)

    cdef Py_ssize_t take_seat(self, SupportSet support, Py_ssize_t task) noexcept nogil:
        """The task's seat, else the first whose task owns nothing, else a new one."""
        cdef Py_ssize_t r, seat, vacant = self.n_seats
        for seat in range(self.n_seats):
            if self.task_at[seat] == task:
                return seat
            if self.n_owned[seat] == 0:
                vacant = min(vacant, seat)
        self.task_at[vacant] = task
        self.n_seats = max(self.n_seats, vacant + 1)
        for r in range(support.n_slots):
            self.sums[r, vacant] = 0
        return vacant

    cdef void follow(self, SumRelation relation, Py_ssize_t own) noexcept nogil:
        """The row and column of Ω of the task in this seat have changed: catch up."""
        cdef Py_ssize_t seat
        cdef const double* row = &relation.omega[self.task_at[own], 0]
        for seat in range(self.n_seats):
            self.weights[own, seat] = self.weights[seat, own] = row[self.task_at[seat]]
        self.self_weights[own] = 1

    cdef void count(self, SupportSet support, Py_ssize_t s, int sign) noexcept nogil:
        cdef Py_ssize_t r, seat = self.seat_of[s]
        cdef double alpha = sign * support.alpha[s]
        self.n_owned[seat] += sign
        for r in range(support.n_slots):
            self.sums[r, seat] += alpha * self.gram[s, r]

    cdef int after_insert(self, SupportSet support, Relation relation) except -1 nogil:
        cdef Py_ssize_t seat, r, new = self.note_newcomer(support)
        self.seat_of[new] = self.take_seat(support, support.owner[new])
        self.follow(<SumRelation>relation, self.seat_of[new])
        for seat in range(self.n_seats):
            self.sums[new, seat] = support.h[self.task_at[seat]]
        self.count(support, new, 1)
        if support.size > self.budget:
            r = self.choose(support, relation)
            self.count(support, r, -1)
            support.remove(r)
            self.tally(r == new)
        return 0

    cdef void score_entries(self, SupportSet support, Relation relation) noexcept nogil:
        cdef Py_ssize_t r, seat
        cdef double f
        for r in range(support.n_slots):
            seat = self.seat_of[r]
            f = dot(&self.weights[seat, 0], &self.sums[r, 0], self.n_seats)
            self.scores[r] = support.alpha[r] * f - self.gram[r, r] * self.self_weights[seat]


cdef class AllTasksEviction(OwnTaskEviction):
    """Equation 6, Σ_k Ω_jk·(y_r·f_k(x_r) − κ(x_r, x_r)): W = Ω², and w holds Ω's row totals."""

    cdef double[::1] row, step  # by seat

    def __cinit__(self):
        self.row, self.step = np.zeros(0), np.zeros(0)

    cdef int reserve(self, Py_ssize_t n_tasks, Py_ssize_t n_slots) except -1:
        self.row, self.step = grown(self.row, (n_tasks,)), grown(self.step, (n_tasks,))
        return OwnTaskEviction.reserve(self, n_tasks, n_slots)

    cdef void admit(self, SupportSet support, Relation relation) noexcept nogil:
        cdef Py_ssize_t a, b
        for a in range(self.n_seats):
            self.self_weights[a] += relation.prior
            for b in range(self.n_seats):
                self.weights[a, b] += relation.prior * relation.prior

    cdef void follow(self, SumRelation relation, Py_ssize_t own) noexcept nogil:
        cdef Py_ssize_t k, seat, n = self.n_seats
        cdef const double* omega = &relation.omega[self.task_at[own], 0]
        cdef double* row = &self.row[0]
        cdef double* step = &self.step[0]
        cdef double total = 0
        for seat in range(n):
            k = self.task_at[seat]
            row[seat], step[seat] = omega[k], relation.gradient.last[k]
        for seat in range(n):  # Ω² grows by row·rowᵀ less what that was before the step
            if step[seat] != 0:
                add_scaled(&self.weights[seat, 0], step[seat], row, n)
            if row[seat] != step[seat]:
                add_scaled(&self.weights[seat, 0], row[seat] - step[seat], step, n)
            self.self_weights[seat] += step[seat]
        for seat in range(n):
            self.weights[own, seat] = self.weights[seat, own] = dot(
                omega, &relation.omega[self.task_at[seat], 0], relation.n_tasks
            )
        for k in range(relation.n_tasks):
            total += omega[k]
        self.self_weights[own] = total
