# cython: auto_pickle=False
"""The table that stores its zeros."""

from libc.stdlib cimport free
from libc.string cimport memmove, memset

from lmtl.learners.kernel._part cimport all_within, require
from lmtl.learners.kernel._rows cimport Row
from lmtl.learners.kernel._tables cimport VectorTable, padded, resized
from lmtl.learners.kernel._vectors cimport CACHE_LINE, add_scaled, combine

import numpy as np
from scipy import sparse

from lmtl.learners.kernel._lists import ListTable

# A thin table turns into lists once it is both wide and, if filled, this large.
cdef Py_ssize_t LARGEST_THIN_BLOCK = 1 << 22


cdef class BlockTable(VectorTable):
    """One contiguous line for each feature, made when it is first written. Line 0 stays zero.

    It grows in place, so its peak memory is its final size. `is_thin` says that most of a wide
    table would be zeros.
    """

    def __init__(self, Py_ssize_t n_features, bint is_thin=False):
        self.n_features, self.is_thin = n_features, is_thin
        self.line_of = np.zeros(n_features, np.intc)
        self.n_lines = self.line_capacity = 1

    def __dealloc__(self):
        free(self.memory)

    def __getstate__(self):
        return {"line_of": np.asarray(self.line_of), "lines": self.lines(), "is_thin": self.is_thin}

    def __setstate__(self, state):
        cdef const double[:, ::1] lines = np.ascontiguousarray(state["lines"])
        require(lines.shape[0] > 0 and all_within(state["line_of"], 0, lines.shape[0]))
        require(lines.shape[1] == padded(lines.shape[1]))
        self.line_of, self.is_thin = np.array(state["line_of"]), state["is_thin"]
        self.n_features, self.width = self.line_of.shape[0], lines.shape[1]
        self.n_lines = self.line_capacity = lines.shape[0]
        self.allocate(self.n_lines, self.width)
        memmove(self.cells, &lines[0, 0], self.n_lines * self.width * sizeof(double))

    cdef lines(self):
        cdef double[:, ::1] copy = np.empty((self.n_lines, self.width))
        memmove(&copy[0, 0], self.cells, self.n_lines * self.width * sizeof(double))
        return np.asarray(copy)

    cdef int allocate(self, Py_ssize_t n_lines, Py_ssize_t width) except -1 nogil:
        cdef size_t old_offset = <size_t>self.cells - <size_t>self.memory
        cdef size_t n_used = self.n_lines * self.width * sizeof(double) if self.memory else 0
        self.memory = <char*>resized(self.memory, n_lines * width * sizeof(double) + CACHE_LINE)
        cdef size_t offset = CACHE_LINE - <size_t>self.memory % CACHE_LINE
        self.cells = <double*>(self.memory + offset)
        if offset != old_offset:
            memmove(self.cells, self.memory + old_offset, n_used)
        self.line_capacity = n_lines
        return 0

    cdef VectorTable reserve(self, Py_ssize_t n_columns):
        cdef Py_ssize_t line, old = self.width
        if n_columns <= old:
            return self
        if self.is_thin and n_columns > WIDEST_THIN_BLOCK:
            if n_columns * self.n_features > LARGEST_THIN_BLOCK:
                return self.as_lists().reserve(n_columns)
        cdef Py_ssize_t width = padded(max(n_columns, old + old // 32))
        self.allocate(self.line_capacity, width)
        for line in reversed(range(self.n_lines)):
            memmove(self.cells + line * width, self.cells + line * old, old * sizeof(double))
            memset(self.cells + line * width + old, 0, (width - old) * sizeof(double))
        self.width = width
        return self

    cdef VectorTable widened(self, Py_ssize_t at, Py_ssize_t n):
        self.line_of = np.insert(self.line_of, at, np.zeros(n, np.intc))
        self.n_features += n
        return self

    cdef VectorTable as_lists(self):
        lists = ListTable.__new__(ListTable)
        lists.__setstate__({"cells": sparse.csr_array(self.lines())[np.asarray(self.line_of)]})
        return lists

    cdef int make_room(self, Py_ssize_t n_more) except -1 nogil:
        if self.n_lines + n_more > self.line_capacity:
            self.allocate(self.n_lines + max(n_more, self.n_lines), self.width)
        return 0

    cdef int make_lines(self, const Row* row) except -1 nogil:
        cdef Py_ssize_t j, first = self.n_lines, n_lines = first
        cdef int* line
        cdef bint is_new
        self.make_room(row.size)
        for j in range(row.size):
            line = &self.line_of[row.indices[j]]
            is_new = line[0] == 0
            line[0] += is_new * <int>n_lines  # no branch: new features come at random
            n_lines += is_new
        memset(self.cells + first * self.width, 0, (n_lines - first) * self.width * sizeof(double))
        self.n_lines = n_lines
        return 0

    cdef double product(self, const Row* row, Py_ssize_t column) noexcept nogil:
        cdef Py_ssize_t j
        cdef double total = 0
        for j in range(row.size):
            total += row.values[j] * self.cells[self.line_of[row.indices[j]] * self.width + column]
        return row.scale * total

    cdef void products(self, const Row* row, double* out, Py_ssize_t n_columns) noexcept nogil:
        combine(
            out, padded(n_columns), self.cells, self.width, &self.line_of[0],
            row.indices, row.values, row.size, row.scale,
        )

    cdef int add(self, const Row* row, Py_ssize_t column, double weight) except -1 nogil:
        cdef Py_ssize_t j
        self.make_lines(row)
        weight *= row.scale
        for j in range(row.size):
            self.cells[self.line_of[row.indices[j]] * self.width + column] += weight * row.values[j]
        return 0

    cdef int spread(self, const Row* row, const double* weights, Py_ssize_t n) except -1 nogil:
        cdef Py_ssize_t j
        self.make_lines(row)
        for j in range(row.size):
            add_scaled(
                self.cells + self.line_of[row.indices[j]] * self.width,
                row.scale * row.values[j], weights, n,
            )
        return 0

    cdef int clear(self, Py_ssize_t column) except -1 nogil:
        cdef Py_ssize_t line
        for line in range(self.n_lines):
            self.cells[line * self.width + column] = 0
        return 0
