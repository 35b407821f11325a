# cython: auto_pickle=False
"""Tables whose columns are vectors in feature space: task sums, or single stored examples.

All layouts in feature space sum in the same order, so they give the same bits.
"""

from libc.stdlib cimport calloc, free, realloc
from libc.string cimport memmove, memset

from lmtl.learners.kernel._part cimport all_within, grown, require
from lmtl.learners.kernel._rows cimport Row
from lmtl.learners.kernel._vectors cimport add_scaled, add_twice_scaled, combine

import numpy as np
from scipy import sparse


cdef extern from "_vectors.h" nogil:
    void prefetch "PREFETCH" (const void* address)

cdef size_t CACHE_LINE = 64
# A thin table turns into lists once it is both this wide and, if filled, this large.
cdef Py_ssize_t WIDEST_THIN_BLOCK = 64, LARGEST_THIN_BLOCK = 2**22


cdef class Table:
    cdef Table reserve(self, Py_ssize_t n_columns):
        """This table, or an equal one, with room for so many columns."""
        return self

    cdef Py_ssize_t n_columns_used(self) noexcept:
        """How many values `products` writes even if it is asked for fewer."""
        return 0

    cdef double product(self, const Row* row, Py_ssize_t column) noexcept nogil:
        """The inner product of the row and one column."""
        return 0

    cdef void products(self, const Row* row, double* out, Py_ssize_t n_columns) noexcept nogil:
        """Those of the first columns. The others must be empty."""

    cdef int add(self, const Row* row, Py_ssize_t column, double weight) except -1 nogil:
        """column += weight · row"""
        return 0

    cdef int spread(self, const Row* row, const double* weights, Py_ssize_t n) except -1 nogil:
        """Add the row to each of the first n columns."""
        cdef Py_ssize_t column
        for column in range(n):
            if weights[column] != 0:
                self.add(row, column, weights[column])
        return 0

    cdef void clear(self, Py_ssize_t column) noexcept nogil:
        pass


cdef void* resized(void* memory, size_t n_bytes) except NULL nogil:
    memory = realloc(memory, n_bytes + 1)
    if not memory:
        with gil:
            raise MemoryError
    return memory


cdef class BlockTable(Table):
    """One contiguous line for each feature, made when it is first written. Line 0 stays zero.

    It grows in place, so its peak memory is its final size. `is_thin` says that most of a wide
    table would be zeros.
    """

    cdef int[::1] line_of
    cdef char* memory
    cdef double* cells  # the first cache line in `memory`
    cdef Py_ssize_t n_lines, line_capacity, width
    cdef bint is_thin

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
        require(lines.shape[0] <= len(state["line_of"]) + 1)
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

    cdef Table reserve(self, Py_ssize_t n_columns):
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

    cdef Table as_lists(self):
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

    cdef void clear(self, Py_ssize_t column) noexcept nogil:
        cdef Py_ssize_t line
        for line in range(self.n_lines):
            self.cells[line * self.width + column] = 0


cdef class SpreadTable(BlockTable):
    """A block for sums that are only ever spread to, over rare features.

    The features that one row is the first to write have proportional lines. So in a wide table
    they share one, each with a factor, until they are written again. A factor of 0 marks the rest.
    """

    cdef double[::1] factors
    cdef int[::1] n_sharing  # by line

    def __init__(self, Py_ssize_t n_features):
        super().__init__(n_features)
        self.factors, self.n_sharing = np.zeros(n_features), np.zeros(n_features + 1, np.intc)

    def __getstate__(self):
        return {**super().__getstate__(), "factors": np.asarray(self.factors)}

    def __setstate__(self, state):
        super().__setstate__(state)
        self.factors = np.array(state["factors"])
        require(self.factors.shape[0] == self.n_features)
        sharing = np.asarray(self.line_of)[np.flatnonzero(self.factors)]
        # Each feature can add two lines at most, even if the state is damaged.
        self.n_sharing = np.zeros(self.n_lines + 2 * self.n_features, np.intc)
        np.add.at(np.asarray(self.n_sharing), sharing, 1)

    cdef inline double* line(self, Py_ssize_t number) noexcept nogil:
        return self.cells + number * self.width

    cdef double product(self, const Row* row, Py_ssize_t column) noexcept nogil:
        cdef Py_ssize_t j, feature
        cdef double total = 0
        if self.width <= WIDEST_THIN_BLOCK:
            return BlockTable.product(self, row, column)
        for j in range(row.size):
            feature = row.indices[j]
            total += row.values[j] * (
                (self.factors[feature] or 1.0) * self.line(self.line_of[feature])[column]
            )
        return row.scale * total

    cdef void products(self, const Row* row, double* out, Py_ssize_t n_columns) noexcept nogil:
        cdef Py_ssize_t j, k
        if self.width <= WIDEST_THIN_BLOCK:
            BlockTable.products(self, row, out, n_columns)
            return
        memset(out, 0, n_columns * sizeof(double))
        for j in range(row.size):
            add_twice_scaled(
                out, row.values[j], self.factors[row.indices[j]] or 1.0,
                self.line(self.line_of[row.indices[j]]), n_columns,
            )
        for k in range(n_columns):
            out[k] *= row.scale

    cdef int spread(self, const Row* row, const double* weights, Py_ssize_t n) except -1 nogil:
        cdef Py_ssize_t j, feature
        cdef int shared = 0
        cdef double value
        if self.width <= WIDEST_THIN_BLOCK:
            return BlockTable.spread(self, row, weights, n)
        self.make_room(row.size)
        for j in range(row.size):
            feature, value = row.indices[j], row.scale * row.values[j]
            if self.line_of[feature]:
                add_scaled(self.own_line(feature), value, weights, n)
            elif value:
                if not shared:
                    shared = self.new_line(weights, n)
                self.line_of[feature], self.factors[feature] = shared, value
                self.n_sharing[shared] += 1
        return 0

    cdef int new_line(self, const double* values, Py_ssize_t n) noexcept nogil:
        memset(self.line(self.n_lines), 0, self.width * sizeof(double))
        memmove(self.line(self.n_lines), values, n * sizeof(double))
        self.n_lines += 1
        return <int>self.n_lines - 1

    cdef double* own_line(self, Py_ssize_t feature) noexcept nogil:
        """The feature's line, no longer shared. The last one to share a line takes it over."""
        cdef Py_ssize_t k, old = self.line_of[feature]
        cdef double factor = self.factors[feature]
        cdef double* line = self.line(old)
        if factor:
            self.n_sharing[old] -= 1
            if self.n_sharing[old]:
                self.line_of[feature] = self.new_line(line, self.width)
                line = self.line(self.line_of[feature])
            for k in range(self.width):
                line[k] *= factor
            self.factors[feature] = 0
        return line


cdef class ColumnTable(Table):
    """Each column contiguous, for thin rows that read one column each. Large ones become blocks."""

    cdef double[:, ::1] values

    def __init__(self, Py_ssize_t n_features):
        self.n_features, self.values = n_features, np.zeros((0, n_features))

    def __getstate__(self):
        return {"columns": sparse.csr_array(np.asarray(self.values))}

    def __setstate__(self, state):
        self.values = state["columns"].toarray()
        self.n_features = self.values.shape[1]

    cdef Table reserve(self, Py_ssize_t n_columns):
        if n_columns * self.n_features > LARGEST_THIN_BLOCK:
            return self.as_block().reserve(n_columns)
        self.values = grown(self.values, (n_columns, self.n_features))
        return self

    cdef Table as_block(self):
        values = np.asarray(self.values)
        used = np.flatnonzero(values.any(axis=0))
        line_of = np.zeros(self.n_features, np.intc)
        line_of[used] = np.arange(1, len(used) + 1)
        lines = np.pad(values.T[used], [(1, 0), (0, padded(len(values)) - len(values))])
        block = BlockTable.__new__(BlockTable)
        block.__setstate__({"line_of": line_of, "lines": lines, "is_thin": True})
        return block

    cdef double product(self, const Row* row, Py_ssize_t column) noexcept nogil:
        cdef Py_ssize_t j
        cdef const double* values = &self.values[column, 0]
        cdef double total = 0
        for j in range(row.size):
            total += row.values[j] * values[row.indices[j]]
        return row.scale * total

    cdef void products(self, const Row* row, double* out, Py_ssize_t n_columns) noexcept nogil:
        cdef Py_ssize_t column
        for column in range(n_columns):
            out[column] = self.product(row, column)

    cdef int add(self, const Row* row, Py_ssize_t column, double weight) except -1 nogil:
        cdef Py_ssize_t j
        cdef double* values = &self.values[column, 0]
        weight *= row.scale
        for j in range(row.size):
            values[row.indices[j]] += weight * row.values[j]
        return 0


cdef packed struct Cell:
    double value
    int key


cdef struct CellList:
    Cell* cells
    int size, capacity


cdef inline int append(CellList* items, int key, double value) except -1 nogil:
    if items.size == items.capacity:
        items.cells = <Cell*>resized(items.cells, (2 * items.size + 2) * sizeof(Cell))
        items.capacity = 2 * items.size + 2
    items.cells[items.size] = Cell(value, key)
    items.size += 1
    return 0


cdef inline Cell* find(const CellList* items, Py_ssize_t key) noexcept nogil:
    cdef int i
    for i in range(items.size):
        if items.cells[i].key == key:
            return items.cells + i
    return NULL


cdef void free_lists(CellList* lists, Py_ssize_t n) noexcept:
    cdef Py_ssize_t i
    for i in range(n if lists else 0):
        if lists[i].cells:
            free(lists[i].cells)
    free(lists)


cdef class ListTable(Table):
    """An inverted index: each feature lists its (column, value) cells, in no order."""

    cdef CellList* by_feature
    cdef CellList* by_column  # the keys say which features to visit to clear a column
    cdef Py_ssize_t n_columns

    def __init__(self, Py_ssize_t n_features):
        self.by_feature = <CellList*>calloc(n_features + 1, sizeof(CellList))
        if not self.by_feature:
            raise MemoryError
        self.n_features = n_features

    def __dealloc__(self):
        free_lists(self.by_feature, self.n_features)
        free_lists(self.by_column, self.n_columns)

    def __getstate__(self):
        cdef Py_ssize_t feature, i
        cdef Py_ssize_t[::1] starts = np.zeros(self.n_features + 1, np.intp)
        for feature in range(self.n_features):
            starts[feature + 1] = starts[feature] + self.by_feature[feature].size
        cdef Py_ssize_t[::1] columns = np.empty(starts[self.n_features], np.intp)
        cdef double[::1] values = np.empty(starts[self.n_features])
        for feature in range(self.n_features):
            for i in range(self.by_feature[feature].size):
                columns[starts[feature] + i] = self.by_feature[feature].cells[i].key
                values[starts[feature] + i] = self.by_feature[feature].cells[i].value
        parts = np.asarray(values), np.asarray(columns), np.asarray(starts)
        cells = sparse.csr_array(parts, (self.n_features, self.n_columns))
        cells.sort_indices()
        return {"cells": cells}

    def __setstate__(self, state):
        state["cells"].check_format()
        cells = state["cells"].tocoo(copy=True)
        cells.sum_duplicates()
        cdef const int[::1] features = cells.row.astype(np.intc)
        cdef const int[::1] columns = cells.col.astype(np.intc)
        cdef const double[::1] values = cells.data
        cdef Py_ssize_t i
        self.__init__(cells.shape[0])
        self.reserve(cells.shape[1])
        for i in range(values.shape[0]):
            self.put(features[i], columns[i], values[i])

    cdef Table reserve(self, Py_ssize_t n_columns):
        cdef Py_ssize_t old = self.n_columns
        if n_columns > old:
            self.by_column = <CellList*>resized(self.by_column, n_columns * sizeof(CellList))
            memset(self.by_column + old, 0, (n_columns - old) * sizeof(CellList))
            self.n_columns = n_columns
        return self

    cdef Py_ssize_t n_columns_used(self) noexcept:
        cdef Py_ssize_t n = self.n_columns
        while n and self.by_column[n - 1].size == 0:
            n -= 1
        return n

    cdef int put(self, int feature, int column, double value) except -1 nogil:
        append(self.by_feature + feature, column, value)
        return append(self.by_column + column, feature, 0)

    cdef double product(self, const Row* row, Py_ssize_t column) noexcept nogil:
        cdef Py_ssize_t j
        cdef Cell* cell
        cdef double total = 0
        for j in range(row.size):
            cell = find(self.by_feature + row.indices[j], column)
            if cell:
                total += row.values[j] * cell.value
        return row.scale * total

    cdef void products(self, const Row* row, double* out, Py_ssize_t n_columns) noexcept nogil:
        cdef Py_ssize_t i, j
        cdef CellList items
        cdef double value
        memset(out, 0, n_columns * sizeof(double))
        for j in range(row.size):  # with no branch to wait on, these cache misses overlap
            prefetch(self.by_feature[row.indices[j]].cells)
        for j in range(row.size):
            items, value = self.by_feature[row.indices[j]], row.values[j]
            for i in range(items.size):
                out[items.cells[i].key] += value * items.cells[i].value
        for i in range(n_columns):
            out[i] *= row.scale

    cdef int add(self, const Row* row, Py_ssize_t column, double weight) except -1 nogil:
        cdef Py_ssize_t j
        cdef Cell* cell
        cdef bint was_empty = self.by_column[column].size == 0
        weight *= row.scale
        for j in range(row.size):
            cell = NULL if was_empty else find(self.by_feature + row.indices[j], column)
            if cell:
                cell.value += weight * row.values[j]
            else:
                self.put(row.indices[j], <int>column, weight * row.values[j])
        return 0

    cdef void clear(self, Py_ssize_t column) noexcept nogil:
        cdef Py_ssize_t j
        cdef CellList* items
        cdef Cell* cell
        for j in range(self.by_column[column].size):
            prefetch(self.by_feature[self.by_column[column].cells[j].key].cells)
        for j in range(self.by_column[column].size):
            items = self.by_feature + self.by_column[column].cells[j].key
            cell = find(items, column)
            items.size -= 1
            cell[0] = items.cells[items.size]
            if items.size == 0:  # or a budgeted model's memory would grow with the vocabulary
                free(items.cells)
                items[0] = CellList(NULL, 0, 0)
        self.by_column[column].size = 0


cdef class GramTable(Table):
    """Each column as its kernel values with all rows of a Gram matrix, so reading is free."""

    cdef const double[:, ::1] gram
    cdef double[:, ::1] values

    def __cinit__(self, gram):
        self.gram, self.n_features = gram, len(gram)
        self.values = np.zeros((0, len(gram)))

    cdef Table reserve(self, Py_ssize_t n_columns):
        self.values = grown(self.values, (n_columns, self.n_features))
        return self

    cdef double product(self, const Row* row, Py_ssize_t column) noexcept nogil:
        return self.values[column, row.number]

    cdef void products(self, const Row* row, double* out, Py_ssize_t n_columns) noexcept nogil:
        cdef Py_ssize_t column
        for column in range(n_columns):
            out[column] = self.values[column, row.number]

    cdef int add(self, const Row* row, Py_ssize_t column, double weight) except -1 nogil:
        add_scaled(&self.values[column, 0], weight, &self.gram[row.number, 0], self.n_features)
        return 0


cdef class GramEntryTable(Table):
    """Each column as the number of one row of a Gram matrix, or −1, so storing is free too."""

    cdef const double[:, ::1] gram
    cdef Py_ssize_t[::1] numbers

    def __cinit__(self, gram):
        self.gram, self.n_features = gram, len(gram)
        self.numbers = np.zeros(0, np.intp)

    cdef Table reserve(self, Py_ssize_t n_columns):
        self.numbers = grown(self.numbers, (n_columns,), -1)
        return self

    cdef void products(self, const Row* row, double* out, Py_ssize_t n_columns) noexcept nogil:
        cdef Py_ssize_t column, number
        for column in range(n_columns):
            number = self.numbers[column]
            out[column] = self.gram[number, row.number] if number >= 0 else 0

    cdef int add(self, const Row* row, Py_ssize_t column, double weight) except -1 nogil:
        """A support set adds only to an empty column, and with a weight of 1."""
        self.numbers[column] = row.number
        return 0

    cdef void clear(self, Py_ssize_t column) noexcept nogil:
        self.numbers[column] = -1
