# cython: auto_pickle=False
"""Eviction rules: which entry leaves when an insertion takes the support set past its budget."""

from libc.math cimport INFINITY, fabs, sqrt

from lmtl.learners.kernel._part cimport Part, grown, require
from lmtl.learners.kernel._relations cimport Relation, SumRelation
from lmtl.learners.kernel._rows cimport Round
from lmtl.learners.kernel._sums cimport SupportSet

import numpy as np

# Scores that are equal on paper differ by rounding, which must not decide between them.
cdef double TIE = 1e-10
cdef double STALE_RATE = 0.8


cdef Py_ssize_t highest(SupportSet support, const double* scores, double unit) noexcept nogil:
    """The oldest slot with the highest score, or −1 if all are −∞. `unit` is a typical term."""
    cdef Py_ssize_t age
    cdef double score, top = -INFINITY, largest = 0
    for age in range(support.size):
        score = scores[support.order[age]]
        if score > -INFINITY:
            top, largest = max(top, score), max(largest, fabs(score))
    for age in range(support.size if top > -INFINITY else 0):
        if scores[support.order[age]] >= top - TIE * (largest + unit):
            return support.order[age]
    return -1


cdef class Eviction(Part):
    cdef int reserve(self, Py_ssize_t n_tasks, Py_ssize_t n_slots) except -1:
        return 0

    cdef int check(self, SupportSet support, Relation relation) except -1:
        return require(self.budget > 0)

    cdef void admit(self, SupportSet support, Relation relation) noexcept nogil:
        """The relation has just admitted a task."""

    cdef double score(self, SupportSet support, Relation relation, Py_ssize_t task) noexcept nogil:
        return relation.score(&support.h[0], task)

    cdef void score_all(self, SupportSet support, Relation relation, double* out) noexcept nogil:
        relation.score_all(&support.h[0], out)

    cdef bint absorbs(self, SupportSet support, Relation relation, const Round* now) noexcept nogil:
        """Whether the rule has dealt with an update itself, so that nothing is inserted."""
        return False

    cdef int after_insert(self, SupportSet support, Relation relation) except -1 nogil:
        return 0


cdef class RandomEviction(Eviction):
    """Any entry but the newcomer, with equal chances."""

    cdef public object generator
    cdef public double[::1] draws
    cdef public Py_ssize_t n_used

    def __init__(self, Py_ssize_t budget, generator):
        self.budget, self.generator, self.draws = budget, generator, np.zeros(0)

    cdef int check(self, SupportSet support, Relation relation) except -1:
        draws = np.asarray(self.draws)
        require(0 <= self.n_used <= len(draws) and ((0 <= draws) & (draws < 1)).all())
        return Eviction.check(self, support, relation)

    cdef int after_insert(self, SupportSet support, Relation relation) except -1 nogil:
        if support.size <= self.budget:
            return 0
        if self.n_used == self.draws.shape[0]:
            with gil:
                self.draws, self.n_used = self.generator.random(256), 0
        support.remove(support.order[<Py_ssize_t>(self.draws[self.n_used] * self.budget)])
        self.n_used += 1
        return 0


cdef class GramEviction(Eviction):
    """Keeps the entries' Gram matrix, whose rows prediction has worked out already."""

    def __cinit__(self):
        self.gram = np.zeros((0, 0))

    cdef int reserve(self, Py_ssize_t n_tasks, Py_ssize_t n_slots) except -1:
        self.gram = grown(self.gram, (n_slots, n_slots))
        return 0

    cdef Py_ssize_t note_newcomer(self, SupportSet support) noexcept nogil:
        cdef Py_ssize_t s, new = support.order[support.size - 1]
        for s in range(support.n_slots):
            self.gram[new, s] = self.gram[s, new] = support.kernel[s]
        return new


cdef class ShrinkingEviction(GramEviction):
    """The self-tuned Forgetron: shrink every α by φ, then drop the oldest entry. φ is the
    largest factor that keeps the total damage Q within 15/32 of the number of updates.
    """

    cdef public double damage
    cdef public Py_ssize_t n_updates

    def __init__(self, Py_ssize_t budget):
        self.budget = budget

    cdef int after_insert(self, SupportSet support, Relation relation) except -1 nogil:
        cdef Py_ssize_t s, r = support.order[0]
        cdef double a, b, c, f = 0, phi = 1
        self.note_newcomer(support)
        self.n_updates += 1
        if support.size <= self.budget:
            return 0
        for s in range(support.n_slots):
            a = relation.weight(support.owner[r], support.owner[s])
            f += a * support.alpha[s] * self.gram[r, s]
        a = support.alpha[r] * (support.alpha[r] - 2 * f)
        b = 2 * fabs(support.alpha[r])
        c = self.damage - 15.0 / 32 * self.n_updates
        if a + b + c > 0:
            phi = -2 * c / (b + sqrt(max(0.0, b * b - 4 * a * c)))
        self.damage += (a * phi + b) * phi
        for s in range(support.n_slots):
            support.alpha[s] *= phi
        support.remove(r)
        return 0


cdef class ScoredEviction(GramEviction):
    """The entry that `score_entries` rates highest, the newcomer included.

    With `refresh`, once newcomers are nearly all that is evicted, the whole set is renewed by age.
    """

    def __cinit__(self):
        self.scores = np.zeros(0)

    def __init__(self, Py_ssize_t budget, bint refresh):
        self.budget, self.refresh = budget, refresh

    cdef int reserve(self, Py_ssize_t n_tasks, Py_ssize_t n_slots) except -1:
        self.scores = grown(self.scores, (n_slots,))
        return GramEviction.reserve(self, n_tasks, n_slots)

    cdef int check(self, SupportSet support, Relation relation) except -1:
        require(isinstance(relation, SumRelation))
        return Eviction.check(self, support, relation)

    cdef void score_entries(self, SupportSet support, Relation relation) noexcept nogil:
        pass

    cdef Py_ssize_t choose(self, SupportSet support, Relation relation) noexcept nogil:
        cdef Py_ssize_t new = support.order[support.size - 1]
        if self.n_by_age > 0:
            return support.order[0]
        self.score_entries(support, relation)
        return max(0, highest(support, &self.scores[0], self.gram[new, new]))

    cdef void tally(self, bint was_turned_away) noexcept nogil:
        """End an eviction, noting what became of the newcomer."""
        if self.n_by_age > 0:
            self.n_by_age -= 1
            return
        self.newcomer_rate += (was_turned_away - self.newcomer_rate) / self.budget
        if self.refresh and self.newcomer_rate > STALE_RATE:
            self.newcomer_rate, self.n_by_age = 0, self.budget
