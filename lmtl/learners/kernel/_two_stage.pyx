# cython: auto_pickle=False
"""Algorithm 3: task k scores with its own subset T_k of the support set S.

For entry r of task j, c_k(r) = Ω_jk·(y_r·f_k(x_r) − κ(x_r, x_r)) says how little k needs it.
"""

from libc.math cimport INFINITY
from libc.string cimport memset

from lmtl.learners.kernel._evictions cimport ScoredEviction, highest
from lmtl.learners.kernel._part cimport grown
from lmtl.learners.kernel._relations cimport Relation, SumRelation
from lmtl.learners.kernel._sums cimport SupportSet
from lmtl.learners.kernel._tables cimport padded
from lmtl.learners.kernel._vectors cimport combine

import numpy as np


cdef class TwoStageEviction(ScoredEviction):
    cdef public Py_ssize_t task_budget
    cdef public unsigned char[:, ::1] holds  # task by slot
    cdef public Py_ssize_t[::1] n_held
    cdef int[::1] members  # one task's slots, as `gather` lists them
    cdef int[::1] counting  # 0, 1, 2, ...
    cdef double[::1] weights, f  # Ω_kj·α_s by member; f_k(x_s) by slot

    def __cinit__(self):
        self.members, self.weights, self.f = np.zeros(0, np.intc), np.zeros(0), np.zeros(0)

    def __init__(self, Py_ssize_t budget, Py_ssize_t task_budget, bint refresh):
        self.budget, self.task_budget, self.refresh = budget, task_budget, refresh
        self.holds, self.n_held = np.zeros((0, 0), np.uint8), np.zeros(0, np.intp)

    cdef int reserve(self, Py_ssize_t n_tasks, Py_ssize_t n_slots) except -1:
        self.holds = grown(self.holds, (n_tasks, n_slots))
        self.n_held = grown(self.n_held, (n_tasks,))
        self.members = grown(self.members, (n_slots,))
        self.counting = np.arange(self.members.shape[0], dtype=np.intc)
        self.weights, self.f = grown(self.weights, (n_slots,)), grown(self.f, (padded(n_slots),))
        return ScoredEviction.reserve(self, n_tasks, padded(n_slots))

    cdef inline void hold(self, Py_ssize_t task, Py_ssize_t slot, bint held) noexcept nogil:
        if slot >= 0:
            self.n_held[task] += held - self.holds[task, slot]
            self.holds[task, slot] = held

    cdef void admit(self, SupportSet support, Relation relation) noexcept nogil:
        cdef Py_ssize_t age
        for age in range(min(self.task_budget, support.size)):
            self.hold(relation.n_tasks - 1, support.order[age], True)

    cdef Py_ssize_t gather(self, SupportSet support, SumRelation relation, Py_ssize_t task
                           ) noexcept nogil:
        """List T_k in `members`, with `weights`, and return its size."""
        cdef Py_ssize_t s, m, n = 0
        cdef const unsigned char* holds = &self.holds[task, 0]
        cdef int* members = &self.members[0]
        cdef double* weights = &self.weights[0]
        cdef const double* omega = &relation.omega[task, 0]
        for s in range(support.n_slots):
            members[n] = <int>s
            n += holds[s] != 0
        for m in range(n):
            weights[m] = omega[support.owner[members[m]]] * support.alpha[members[m]]
        return n

    cdef void evaluate(self, Py_ssize_t n_members, Py_ssize_t n_slots) noexcept nogil:
        """Fill `f` for the task that was gathered."""
        combine(
            &self.f[0], padded(n_slots), &self.gram[0, 0], self.gram.shape[1], &self.counting[0],
            &self.members[0], &self.weights[0], n_members, 1,
        )

    cdef double score(self, SupportSet support, Relation relation, Py_ssize_t task) noexcept nogil:
        cdef Py_ssize_t m, s
        cdef double f = 0
        if task < 0:
            for m in range(min(self.task_budget, support.size)):
                s = support.order[m]
                f += relation.prior * support.alpha[s] * support.kernel[s]
        else:
            for m in range(self.gather(support, <SumRelation>relation, task)):
                f += self.weights[m] * support.kernel[self.members[m]]
        return f

    cdef void score_all(self, SupportSet support, Relation relation, double* out) noexcept nogil:
        cdef Py_ssize_t task
        for task in range(relation.n_tasks):
            out[task] = self.score(support, relation, task)

    cdef Py_ssize_t add_surplus(self, SupportSet support, Relation relation, Py_ssize_t task
                                ) noexcept nogil:
        """Add c_k(r) to the score of each r in T_k, and return the size of T_k."""
        cdef Py_ssize_t m, r, n = self.gather(support, <SumRelation>relation, task)
        self.evaluate(n, support.n_slots)
        for m in range(n):  # α = y = ±1, so Ω_jk = weight·α
            r = self.members[m]
            self.scores[r] += self.weights[m] * (self.f[r] - support.alpha[r] * self.gram[r, r])
        return n

    cdef void score_entries(self, SupportSet support, Relation relation) noexcept nogil:
        cdef Py_ssize_t task
        memset(&self.scores[0], 0, support.n_slots * sizeof(double))
        for task in range(relation.n_tasks):
            self.add_surplus(support, relation, task)

    cdef void shed(self, SupportSet support, Relation relation, Py_ssize_t task, double unit
                   ) noexcept nogil:
        cdef Py_ssize_t s
        for s in range(support.n_slots):
            self.scores[s] = 0 if self.holds[task, s] else -INFINITY
        if self.n_by_age == 0:  # else all tie, and the oldest goes
            self.add_surplus(support, relation, task)
        self.hold(task, highest(support, &self.scores[0], unit), False)

    cdef void refill(self, SupportSet support, Relation relation, Py_ssize_t task, double unit
                     ) noexcept nogil:
        """The task takes the entry outside T_k that it gets most wrong."""
        cdef Py_ssize_t s
        cdef const double* omega = &(<SumRelation>relation).omega[task, 0]
        self.evaluate(self.gather(support, <SumRelation>relation, task), support.n_slots)
        for s in range(support.n_slots):
            self.scores[s] = (
                -INFINITY if self.holds[task, s]
                else -omega[support.owner[s]] * support.alpha[s] * self.f[s]
            )
        self.hold(task, highest(support, &self.scores[0], unit), True)

    cdef int after_insert(self, SupportSet support, Relation relation) except -1 nogil:
        cdef Py_ssize_t task, r, new = self.note_newcomer(support), own = support.owner[new]
        cdef double unit = self.gram[new, new]
        for task in range(relation.n_tasks):
            self.hold(task, new, task == own or self.n_held[task] < self.task_budget)
        if self.n_held[own] > self.task_budget:
            self.shed(support, relation, own, unit)
        if support.size > self.budget:
            r = self.choose(support, relation)
            support.remove(r)
            for task in range(relation.n_tasks):
                if self.holds[task, r]:
                    self.hold(task, r, False)
                    self.refill(support, relation, task, unit)
            self.tally(not self.holds[own, new])
        return 0
