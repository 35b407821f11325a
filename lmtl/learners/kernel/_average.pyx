# cython: auto_pickle=False
"""The average of a linear model over its stream, which is far steadier than its latest state.

It is taken from snapshots of each task's weights, so it serves every rule alike. Directions and
lengths are averaged apart, since some rules' weights grow without end. The present model counts
as one more snapshot, and alone scores the features that are not averaged.
"""

from libc.math cimport sqrt

from lmtl.learners.kernel._part cimport Part, all_within, grown, require
from lmtl.learners.kernel._rows cimport Round, Row

import numpy as np

cdef Py_ssize_t FEWEST_ROUNDS = 16
# How many snapshots a direction and a length remember.
cdef double DIRECTION_MEMORY = 256, LENGTH_MEMORY = 16
# Past so many, snapshots grow rarer in proportion.
cdef double SETTLED_COUNT = 32
# A task that changes leaves its average behind. Its doubt rises by 1 when only the average errs,
# and falls by 2 when only the present model does. At this much, most of the past is forgotten.
cdef double MOST_DOUBT = 8


cdef class Average(Part):
    def __cinit__(self):
        self.snapshot, self.factors = np.zeros((0, 0)), np.zeros(0)

    def __init__(self, Py_ssize_t n_features, averaged):
        line_of = np.full(n_features, -1, np.intc)
        line_of[averaged] = np.arange(len(averaged))
        self.line_of, self.directions = line_of, np.zeros((len(averaged), 0))
        self.lengths, self.counts, self.doubts = np.zeros((3, 0))
        self.check(n_features)

    cdef int check(self, Py_ssize_t n_features) except -1:
        line_of = np.asarray(self.line_of)
        features = np.flatnonzero(line_of >= 0)
        require(len(line_of) == n_features and all_within(self.counts, 0, 1 << 30))
        require(np.array_equal(line_of[features], np.arange(self.directions.shape[0])))
        self.features = features.astype(np.intc)
        self.other_indices, self.other_values = np.empty(n_features, np.intc), np.empty(n_features)
        return 0

    cdef int reserve(self, Py_ssize_t n_tasks) except -1:
        cdef tuple shape = (self.features.shape[0], n_tasks), by_task = (n_tasks,)
        self.directions, self.snapshot = grown(self.directions, shape), grown(self.snapshot, shape)
        self.lengths, self.counts = grown(self.lengths, by_task), grown(self.counts, by_task)
        self.doubts, self.factors = grown(self.doubts, by_task), grown(self.factors, by_task)
        return 0

    cdef int widen(self, Py_ssize_t at, Py_ssize_t n) except -1:
        self.line_of = np.insert(self.line_of, at, np.full(n, -1))
        return self.check(self.line_of.shape[0])

    cdef bint split(self, const Row* row, Row* others) noexcept nogil:
        """Whether the row has features that are not averaged. `others` gets just those."""
        cdef Py_ssize_t j, n = 0
        if self.features.shape[0] == self.line_of.shape[0]:
            return False
        for j in range(row.size):
            self.other_indices[n], self.other_values[n] = row.indices[j], row.values[j]
            n += self.line_of[row.indices[j]] < 0
        others[0] = row[0]
        others.indices, others.values = &self.other_indices[0], &self.other_values[0]
        others.size = n
        return n > 0

    cdef double blend(self, const Row* row, Py_ssize_t task, double f, double rest) noexcept nogil:
        """The averaged score, from the present model's: `f` in all, and `rest` on `others`."""
        cdef Py_ssize_t j, line
        cdef double past = 0
        if task < 0 or self.counts[task] == 0:
            return f
        for j in range(row.size):
            line = self.line_of[row.indices[j]]
            if line >= 0:
                past += row.values[j] * self.directions[line, task]
        past = rest + past * row.scale * self.lengths[task]
        return past + (f - past) / (self.counts[task] + 1)

    cdef bint is_due(self, const Round* now, double blended, Py_ssize_t n_tasks) noexcept nogil:
        """End a round. A snapshot is due once the rounds have cost as much as it will."""
        cdef Py_ssize_t j
        cdef bint errs = now.y * blended < 0, present_errs = now.y * now.f < 0
        cdef double* doubt = &self.doubts[now.task]
        doubt[0] = max(0.0, doubt[0] + (errs > present_errs) - 2 * (errs < present_errs))
        if doubt[0] >= MOST_DOUBT:
            doubt[0] = 0
            self.counts[now.task] /= 8
        self.n_rounds += 1
        for j in range(now.row.size):
            self.n_cells += now.row.values[j] != 0
        cdef double pause = max(1.0, self.counts[now.task] / SETTLED_COUNT)
        return (
            self.n_rounds >= pause * FEWEST_ROUNDS
            and self.n_cells >= pause * n_tasks * self.features.shape[0]
        )

    cdef void take_snapshot(self, Py_ssize_t n_tasks) noexcept nogil:
        """Take in the weights that the machine has written to `snapshot`."""
        cdef Py_ssize_t line, k
        cdef double length
        self.n_rounds = self.n_cells = 0
        for k in range(n_tasks):
            self.factors[k] = 0
        for line in range(self.features.shape[0]):
            for k in range(n_tasks):
                self.factors[k] += self.snapshot[line, k] * self.snapshot[line, k]
        for k in range(n_tasks):
            length = sqrt(self.factors[k])
            if length > 0:
                self.counts[k] = min(self.counts[k] + 1, DIRECTION_MEMORY)
                self.lengths[k] += (length - self.lengths[k]) / min(self.counts[k], LENGTH_MEMORY)
                self.factors[k] = 1 / length
        for line in range(self.features.shape[0]):
            for k in range(n_tasks):
                if self.factors[k] > 0:
                    self.directions[line, k] += (
                        self.snapshot[line, k] * self.factors[k] - self.directions[line, k]
                    ) / self.counts[k]
