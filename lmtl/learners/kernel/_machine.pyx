# cython: auto_pickle=False
"""The one loop of every kernel learner: score, then let a step rule, a task-relation rule and,
under a budget, an eviction rule learn from the label.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from cpython.time cimport monotonic

from lmtl.learners.kernel._average cimport Average
from lmtl.learners.kernel._evictions cimport Eviction
from lmtl.learners.kernel._part cimport Part, all_within, grown, require
from lmtl.learners.kernel._relations cimport Relation
from lmtl.learners.kernel._rows cimport KernelRows, Round, Row
from lmtl.learners.kernel._steps cimport PerceptronStep
from lmtl.learners.kernel._sums cimport Sums, SupportSet

import numpy as np


cdef inline int allow_interrupt(Py_ssize_t count, double* checked_at) except -1 nogil:
    """Let Ctrl-C through, between rounds, about ten times a second."""
    if count % 16 == 15 and monotonic() > checked_at[0] + 0.1:
        checked_at[0] = monotonic()
        with gil:
            PyErr_CheckSignals()
    return 0


@cython.final
cdef class Machine:
    """Callers name tasks by code. `places[code]` is the task's number in the rules, or −1 until
    its first example.
    """

    cdef readonly Sums sums
    cdef readonly PerceptronStep step
    cdef readonly Relation relation
    cdef readonly Eviction eviction
    cdef public Average average  # None, or set before the first round
    cdef Py_ssize_t[::1] places
    cdef readonly Py_ssize_t n_codes
    cdef Py_ssize_t n_slots
    cdef cython.pymutex lock  # scoring writes to scratch arrays, and threads may share a model

    def __init__(
        self,
        Sums sums not None,
        PerceptronStep step not None,
        Relation relation not None,
        Eviction eviction,
    ):
        require(eviction is None or type(sums) is SupportSet)
        self.sums, self.step, self.relation, self.eviction = sums, step, relation, eviction
        self.places = np.zeros(0, np.intp)

    def __getstate__(self):
        parts = [self.sums, self.step, self.relation, self.eviction]
        places = np.array(self.places[:self.n_codes])
        return {"parts": parts, "average": self.average, "places": places}

    def __setstate__(self, state):
        self.__init__(*state["parts"])
        self.average, self.places = state["average"], np.array(state["places"])
        require(all_within(self.places, -1, self.relation.n_tasks))
        require(self.relation.n_tasks == np.count_nonzero(np.asarray(self.places) >= 0))
        self.sums.check(self.relation.n_tasks)
        self.relation.check(self.sums)
        if self.eviction is not None:
            self.eviction.check(<SupportSet>self.sums, self.relation)
            require(self.sums.size <= self.eviction.budget)
            require((<SupportSet>self.sums).n_slots <= self.eviction.budget + 1)
        if self.average is not None:
            self.average.check(self.sums.table.n_features)
        shapes = self.shapes()
        self.reserve(self.places.shape[0], 0)
        require(shapes == self.shapes())  # none was too short

    cdef list shapes(self):
        parts = self.sums, self.relation, self.eviction, self.average
        return [(<Part>part).shapes() for part in parts if part is not None]

    cdef int reserve(self, Py_ssize_t n_codes, Py_ssize_t n_rounds) except -1:
        cdef Py_ssize_t n_slots = 0
        if self.eviction is not None:
            n_slots = min(self.eviction.budget, (<SupportSet>self.sums).n_slots + n_rounds) + 1
        if n_codes > self.n_codes or n_slots > self.n_slots:
            n_codes, n_slots = max(n_codes, self.n_codes), max(n_slots, self.n_slots)
            self.places = grown(self.places, (n_codes,), -1)
            self.sums.reserve(n_codes)
            self.relation.reserve(n_codes)
            if self.average is not None:
                self.average.reserve(n_codes)
            if self.eviction is not None:
                (<SupportSet>self.sums).reserve_slots(n_slots)
                self.eviction.reserve(n_codes, n_slots)
            self.n_codes, self.n_slots = n_codes, n_slots
        return 0

    cdef inline Py_ssize_t place(self, Py_ssize_t code) noexcept nogil:
        return self.places[code] if 0 <= code < self.n_codes else -1

    cdef inline double combined(self, Py_ssize_t task) noexcept nogil:
        """The task's score for the row that was read last."""
        if self.eviction is None:
            return self.relation.score(&self.sums.h[0], task)
        return self.eviction.score(<SupportSet>self.sums, self.relation, task)

    cdef inline double present_score(self, const Row* row, Py_ssize_t task) noexcept nogil:
        if task < 0:
            self.sums.read(row, self.relation.n_tasks)
        else:
            self.relation.read(self.sums, row, task)
        return self.combined(task)

    cdef void present_scores(self, const Row* row, double* out) noexcept nogil:
        self.sums.read(row, self.relation.n_tasks)
        if self.eviction is None:
            self.relation.score_all(&self.sums.h[0], out)
        else:
            self.eviction.score_all(<SupportSet>self.sums, self.relation, out)

    cdef inline double score(self, const Row* row, Py_ssize_t task, double* f) noexcept nogil:
        """The score to give. `f` gets the present model's, and the row is left read."""
        cdef Row others
        cdef double rest = 0
        if self.average is not None and self.average.split(row, &others):
            rest = self.present_score(&others, task)
        f[0] = self.present_score(row, task)
        return f[0] if self.average is None else self.average.blend(row, task, f[0], rest)

    cdef void take_snapshot(self) noexcept nogil:
        """A feature's weights are the scores of a row with a 1 there alone."""
        cdef Py_ssize_t line
        cdef double one = 1
        cdef Row row = Row(NULL, &one, 1, 1, 1, 1, 0)
        for line in range(self.average.features.shape[0]):
            row.indices = &self.average.features[line]
            self.present_scores(&row, &self.average.snapshot[line, 0])
        self.average.take_snapshot(self.relation.n_tasks)

    cdef inline void admit(self, Py_ssize_t code) noexcept nogil:
        self.places[code] = self.relation.n_tasks
        self.relation.admit()
        if self.eviction is not None:
            self.eviction.admit(<SupportSet>self.sums, self.relation)

    cdef inline int update(self, const Round* now) except -1 nogil:
        if self.eviction is None:
            return self.relation.learn(self.sums, now)
        if not self.eviction.absorbs(<SupportSet>self.sums, self.relation, now):
            self.relation.learn(self.sums, now)
            self.eviction.after_insert(<SupportSet>self.sums, self.relation)
        return 0

    def learn(
        self,
        KernelRows rows not None,
        const Py_ssize_t[:] numbers,
        const Py_ssize_t[:] codes,
        const double[:] y,
        Py_ssize_t n_codes,
    ):
        """Play one round for each label, and return the scores given before learning."""
        cdef Py_ssize_t t
        cdef Round now
        cdef double checked_at = monotonic()
        result = np.empty(y.shape[0])
        cdef double[::1] scores = result
        require(rows.n_features == self.sums.table.n_features)
        now.row.number = -1
        with self.lock:
            self.reserve(n_codes, y.shape[0])
            with nogil:
                for t in range(y.shape[0]):
                    allow_interrupt(t, &checked_at)
                    if numbers[t] != now.row.number:
                        rows.load(numbers[t], &now.row)
                    if self.places[codes[t]] < 0:
                        self.admit(codes[t])
                    now.task, now.y = self.places[codes[t]], y[t]
                    scores[t] = self.score(&now.row, now.task, &now.f)
                    now.alpha = self.step.alpha(&now) if now.row.self_kernel > 0 else 0
                    if now.alpha != 0:
                        self.update(&now)
                    self.relation.finish(&now)
                    if self.average is not None:
                        if self.average.is_due(&now, scores[t], self.relation.n_tasks):
                            self.take_snapshot()
        return result

    def scores(
        self, KernelRows rows not None, const Py_ssize_t[:] codes, const Py_ssize_t[:] numbers
    ):
        """The score of each numbered row (None: each row) for its task."""
        cdef Py_ssize_t t
        cdef Row row
        cdef double f, checked_at = monotonic()
        result = np.empty(codes.shape[0])
        cdef double[::1] scores = result
        require(rows.n_features == self.sums.table.n_features)
        with self.lock, nogil:
            for t in range(codes.shape[0]):
                allow_interrupt(t, &checked_at)
                rows.load(t if numbers is None else numbers[t], &row)
                scores[t] = self.score(&row, self.place(codes[t]), &f)
        return result

    def all_scores(
        self, KernelRows rows not None, Py_ssize_t n_codes, const Py_ssize_t[:] numbers
    ):
        """The scores of the numbered rows (None: all rows) by tasks."""
        cdef Py_ssize_t t, code, task
        cdef Row row, others
        cdef bint has_others
        cdef double checked_at = monotonic()
        result = np.empty((rows.n_rows if numbers is None else numbers.shape[0], n_codes))
        cdef double[:, ::1] scores = result
        cdef double[::1] f = np.empty(max(n_codes, self.n_codes) + 1), rest = np.empty(len(f))
        require(rows.n_features == self.sums.table.n_features)
        with self.lock, nogil:
            for t in range(scores.shape[0]):
                allow_interrupt(t, &checked_at)
                rows.load(t if numbers is None else numbers[t], &row)
                has_others = self.average is not None and self.average.split(&row, &others)
                if has_others:
                    self.present_scores(&others, &rest[1])
                self.present_scores(&row, &f[1])
                f[0] = self.combined(-1)
                for code in range(scores.shape[1]):
                    task = self.place(code)
                    scores[t, code] = f[task + 1] if self.average is None else self.average.blend(
                        &row, task, f[task + 1], rest[task + 1] if has_others else 0
                    )
        return result

    def widen(self, Py_ssize_t at, Py_ssize_t n):
        """Make room, before feature `at`, for n features that have been zero so far."""
        with self.lock:
            self.sums.table = self.sums.table.widened(at, n)
            self.relation.widen(at, n)
            if self.average is not None:
                self.average.widen(at, n)

    def relations(self, Py_ssize_t n_codes):
        """Ω by code. A task with no example yet has its prior row."""
        with self.lock:
            learned = self.relation.matrix()
        places = np.asarray(self.places)[:n_codes]
        seen = np.flatnonzero(places >= 0)
        omega = np.where(np.eye(n_codes, dtype=bool), 1.0, self.relation.prior)
        omega[np.ix_(seen, seen)] = learned[np.ix_(places[seen], places[seen])]
        return omega
