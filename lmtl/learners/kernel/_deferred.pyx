# cython: auto_pickle=False
"""A table for many sums that every update adds to, over features of which most are rare."""

from libc.string cimport memmove, memset

from lmtl.learners.kernel._blocks cimport WIDEST_THIN_BLOCK, BlockTable
from lmtl.learners.kernel._part cimport all_within, grown, require
from lmtl.learners.kernel._rows cimport Row
from lmtl.learners.kernel._tables cimport VectorTable
from lmtl.learners.kernel._vectors cimport add_scaled

import numpy as np

cdef Py_ssize_t MOST_TERMS = 8
# A row may defer one term more for each so many non-zeros. That keeps the updates' lines to a few
# percent of a full block, should every feature come to need a line of its own.
cdef Py_ssize_t NON_ZEROS_A_TERM = 32


cdef class DeferredTable(BlockTable):
    """In a wide table an update's weights get one line, and a rare feature notes only its terms:
    which such lines it sums, with which factors. It gets a line of its own when it has too many.

    `note_of[feature]` is its row in `sources` and `factors`. Row 0 stays empty, and a source of 0
    ends a row. A feature that has a line has no note.
    """

    cdef int[::1] note_of
    cdef int[:, ::1] sources
    cdef double[:, ::1] factors
    cdef int[::1] n_terms_on  # by line; for a spare line, the next spare one
    cdef int n_notes, spare
    cdef double[::1] scratch

    def __init__(self, Py_ssize_t n_features):
        super().__init__(n_features)
        self.note_of, self.n_notes = np.zeros(n_features, np.intc), 1
        self.sources, self.factors = np.zeros((1, MOST_TERMS), np.intc), np.zeros((1, MOST_TERMS))
        self.n_terms_on, self.scratch = np.zeros(1, np.intc), np.zeros(0)

    def __getstate__(self):
        note_of = np.asarray(self.note_of)
        features = np.flatnonzero(note_of)
        sources, factors = np.asarray(self.sources), np.asarray(self.factors)
        notes = features, sources[note_of[features]], factors[note_of[features]]
        return {**super().__getstate__(), "notes": notes}

    def __setstate__(self, state):
        self.__init__(len(state["line_of"]))
        super().__setstate__(state)
        features, sources, factors = state["notes"]
        require(sources.shape == factors.shape == (len(features), MOST_TERMS))
        require(all_within(features, 0, self.n_features) and all_within(sources, 0, self.n_lines))
        self.sources = np.vstack([self.sources, sources])
        self.factors = np.vstack([self.factors, factors])
        self.n_notes, self.scratch = len(features) + 1, np.zeros(self.width)
        np.asarray(self.note_of)[features] = np.arange(1, self.n_notes)
        self.n_terms_on = np.bincount(sources.ravel(), minlength=self.n_lines).astype(np.intc)
        is_used = np.asarray(self.n_terms_on) > 0
        is_used[0] = is_used[np.asarray(self.line_of)] = True
        for number in np.flatnonzero(~is_used):
            self.release(number)

    cdef VectorTable reserve(self, Py_ssize_t n_columns):
        table = BlockTable.reserve(self, n_columns)
        self.scratch = grown(self.scratch, (self.width,))
        return table

    cdef VectorTable widened(self, Py_ssize_t at, Py_ssize_t n):
        self.note_of = np.insert(self.note_of, at, np.zeros(n, np.intc))
        return BlockTable.widened(self, at, n)

    cdef inline double* line(self, Py_ssize_t number) noexcept nogil:
        return self.cells + number * self.width

    cdef inline Py_ssize_t n_terms(self, int note) noexcept nogil:
        cdef Py_ssize_t n = 0
        while n < MOST_TERMS and self.sources[note, n]:
            n += 1
        return n

    cdef const double* summed(self, int note, Py_ssize_t n_columns) noexcept nogil:
        """The line that a note stands for, until the next call."""
        cdef Py_ssize_t term
        cdef double* total = &self.scratch[0]
        memset(total, 0, n_columns * sizeof(double))
        for term in range(self.n_terms(note)):
            add_scaled(
                total, self.factors[note, term], self.line(self.sources[note, term]), n_columns
            )
        return total

    cdef double product(self, const Row* row, Py_ssize_t column) noexcept nogil:
        cdef Py_ssize_t j, term
        cdef int note
        cdef double cell, total = 0
        if self.width <= WIDEST_THIN_BLOCK:
            return BlockTable.product(self, row, column)
        for j in range(row.size):
            note = self.note_of[row.indices[j]]
            cell = self.line(self.line_of[row.indices[j]])[column]
            for term in range(self.n_terms(note)):
                cell += self.factors[note, term] * self.line(self.sources[note, term])[column]
            total += row.values[j] * cell
        return row.scale * total

    cdef void products(self, const Row* row, double* out, Py_ssize_t n_columns) noexcept nogil:
        cdef Py_ssize_t j, k
        cdef int note, number
        if self.width <= WIDEST_THIN_BLOCK:
            BlockTable.products(self, row, out, n_columns)
            return
        memset(out, 0, n_columns * sizeof(double))
        for j in range(row.size):
            note, number = self.note_of[row.indices[j]], self.line_of[row.indices[j]]
            if number:
                add_scaled(out, row.values[j], self.line(number), n_columns)
            elif note:
                add_scaled(out, row.values[j], self.summed(note, n_columns), n_columns)
        for k in range(n_columns):
            out[k] *= row.scale

    cdef int spread(self, const Row* row, const double* weights, Py_ssize_t n) except -1 nogil:
        cdef Py_ssize_t j, term, feature
        cdef Py_ssize_t most_terms = min(MOST_TERMS, 1 + row.size // NON_ZEROS_A_TERM)
        cdef int source = 0
        cdef double value
        if self.width <= WIDEST_THIN_BLOCK:
            return BlockTable.spread(self, row, weights, n)
        self.make_room(row.size)
        for j in range(row.size):
            feature, value = row.indices[j], row.scale * row.values[j]
            term = self.n_terms(self.note_of[feature])
            if self.line_of[feature] or term >= most_terms:
                add_scaled(self.own_line(feature), value, weights, n)
                continue
            if not source:
                source = self.new_line(weights, n)
            if not self.note_of[feature]:
                self.note_of[feature] = self.n_notes
                self.n_notes += 1
            self.sources[self.note_of[feature], term] = source
            self.factors[self.note_of[feature], term] = value
            self.n_terms_on[source] += 1
        return 0

    cdef int make_room(self, Py_ssize_t n_more) except -1 nogil:
        BlockTable.make_room(self, n_more)
        cdef Py_ssize_t n_notes = self.n_notes + n_more
        if self.line_capacity > self.n_terms_on.shape[0] or n_notes > self.factors.shape[0]:
            with gil:
                self.n_terms_on = grown(self.n_terms_on, (self.line_capacity,))
                self.sources = grown(self.sources, (n_notes, MOST_TERMS))
                self.factors = grown(self.factors, (n_notes, MOST_TERMS))
        return 0

    cdef int new_line(self, const double* values, Py_ssize_t n) noexcept nogil:
        cdef int number = self.spare
        if number:
            self.spare = self.n_terms_on[number]
        else:
            number = <int>self.n_lines
            self.n_lines += 1
        self.n_terms_on[number] = 0
        memmove(self.line(number), values, n * sizeof(double))
        memset(self.line(number) + n, 0, (self.width - n) * sizeof(double))
        return number

    cdef inline void release(self, int number) noexcept nogil:
        self.n_terms_on[number], self.spare = self.spare, number

    cdef double* own_line(self, Py_ssize_t feature) noexcept nogil:
        """The feature's line, made from its terms if it has none yet."""
        cdef Py_ssize_t term
        cdef int source, note = self.note_of[feature]
        cdef const double* total
        if not self.line_of[feature]:
            total = self.summed(note, self.width)
            for term in range(self.n_terms(note)):
                source = self.sources[note, term]
                self.n_terms_on[source] -= 1
                if not self.n_terms_on[source]:
                    self.release(source)
            self.line_of[feature], self.note_of[feature] = self.new_line(total, self.width), 0
        return self.line(self.line_of[feature])
