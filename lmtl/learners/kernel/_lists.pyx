# cython: auto_pickle=False
"""Tables that are inverted indexes: each feature lists its (column, value) cells, in no order."""

from libc.stdlib cimport calloc, free
from libc.string cimport memset

from lmtl.learners.kernel._rows cimport Row
from lmtl.learners.kernel._tables cimport VectorTable, resized
from lmtl.learners.kernel._vectors cimport add_scaled, prefetch

import numpy as np
from scipy import sparse

# A list is unpacked once it has one cell in so many columns, and packed again at the second ratio.
cdef Py_ssize_t UNPACK_RATIO = 4, PACK_RATIO = 16, SHORTEST_UNPACKED = 8


cdef packed struct Cell:
    double value
    int key


cdef struct CellList:
    # An unpacked list has a negative capacity, and `cells` then points to −capacity plain values.
    Cell* cells
    int size, capacity


cdef inline double* unpacked(const CellList* items) noexcept nogil:
    return <double*><void*>items.cells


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


cdef int unpack(CellList* items, Py_ssize_t width) except -1 nogil:
    cdef int i
    cdef double* values = <double*>resized(NULL, width * sizeof(double))
    memset(values, 0, width * sizeof(double))
    for i in range(items.size):
        values[items.cells[i].key] = items.cells[i].value
    free(items.cells)
    items.cells, items.capacity = <Cell*><void*>values, -<int>width
    return 0


cdef int pack(CellList* items) except -1 nogil:
    cdef int key
    cdef CellList result = CellList(NULL, 0, 0)
    for key in range(-items.capacity):
        if unpacked(items)[key] != 0:
            append(&result, key, unpacked(items)[key])
    free(items.cells)
    items[0] = result
    return 0


cdef void free_lists(CellList* lists, Py_ssize_t n) noexcept:
    cdef Py_ssize_t i
    for i in range(n if lists else 0):
        if lists[i].cells:
            free(lists[i].cells)
    free(lists)


cdef class ListTable(VectorTable):
    """The lists of common features are unpacked, so that they need no search and no scatter."""

    cdef CellList* by_feature
    cdef Py_ssize_t n_columns, n_written

    def __init__(self, Py_ssize_t n_features):
        self.by_feature = <CellList*>calloc(n_features + 1, sizeof(CellList))
        if not self.by_feature:
            raise MemoryError
        self.n_features = n_features

    def __dealloc__(self):
        free_lists(self.by_feature, self.n_features)

    def __getstate__(self):
        cdef Py_ssize_t feature, i, at
        cdef CellList* items
        cdef Py_ssize_t[::1] starts = np.zeros(self.n_features + 1, np.intp)
        for feature in range(self.n_features):
            items = self.by_feature + feature
            starts[feature + 1] = starts[feature] + max(items.size, -items.capacity)
        cdef Py_ssize_t[::1] columns = np.zeros(starts[self.n_features], np.intp)
        cdef double[::1] values = np.zeros(starts[self.n_features])
        for feature in range(self.n_features):
            items, at = self.by_feature + feature, starts[feature]
            for i in range(-items.capacity):
                columns[at + i], values[at + i] = i, unpacked(items)[i]
            for i in range(items.size if items.capacity > 0 else 0):
                columns[at + i], values[at + i] = items.cells[i].key, items.cells[i].value
        parts = np.asarray(values), np.asarray(columns), np.asarray(starts)
        cells = sparse.csr_array(parts, (self.n_features, self.n_columns))
        cells.eliminate_zeros()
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
        self.reserve(cells.col.max(initial=0) + 1)
        for i in range(values.shape[0]):
            self.put(features[i], columns[i], values[i])

    cdef VectorTable reserve(self, Py_ssize_t n_columns):
        self.n_columns = max(self.n_columns, n_columns)
        return self

    cdef VectorTable widened(self, Py_ssize_t at, Py_ssize_t n):
        cells = self.__getstate__()["cells"]
        empty = sparse.csr_array((n, self.n_columns))
        cdef ListTable table = type(self).__new__(type(self))
        table.__setstate__({"cells": sparse.vstack([cells[:at], empty, cells[at:]], "csr")})
        return table.reserve(self.n_columns)

    cdef Py_ssize_t n_columns_used(self) noexcept:
        return self.n_written

    cdef int put(self, int feature, int column, double value) except -1 nogil:
        """Fill a cell that was empty."""
        cdef CellList* items = self.by_feature + feature
        self.n_written = max(self.n_written, column + 1)
        if column < -items.capacity:
            unpacked(items)[column] = value
            items.size += 1
            return 0
        if items.capacity < 0:
            pack(items)
        append(items, column, value)
        if items.size >= SHORTEST_UNPACKED and items.size * UNPACK_RATIO >= self.n_columns:
            unpack(items, self.n_columns)
        return 0

    cdef inline void fetch_lists(self, const Row* row) noexcept nogil:
        """With no branch to wait on, these cache misses overlap."""
        cdef Py_ssize_t j
        for j in range(row.size):
            prefetch(self.by_feature[row.indices[j]].cells)

    cdef double product(self, const Row* row, Py_ssize_t column) noexcept nogil:
        cdef Py_ssize_t j
        cdef CellList* items
        cdef Cell* cell
        cdef double total = 0
        self.fetch_lists(row)
        for j in range(row.size):
            items = self.by_feature + row.indices[j]
            if column < -items.capacity:
                total += row.values[j] * unpacked(items)[column]
            elif items.capacity > 0 and (cell := find(items, column)):
                total += row.values[j] * cell.value
        return row.scale * total

    cdef void products(self, const Row* row, double* out, Py_ssize_t n_columns) noexcept nogil:
        cdef Py_ssize_t i, j
        cdef CellList items
        cdef double value
        memset(out, 0, n_columns * sizeof(double))
        self.fetch_lists(row)
        for j in range(row.size):
            items, value = self.by_feature[row.indices[j]], row.values[j]
            if items.capacity < 0:
                add_scaled(out, value, unpacked(&items), min(n_columns, -items.capacity))
            else:
                for i in range(items.size):
                    out[items.cells[i].key] += value * items.cells[i].value
        for i in range(n_columns):
            out[i] *= row.scale

    cdef int add(self, const Row* row, Py_ssize_t column, double weight) except -1 nogil:
        cdef Py_ssize_t j
        cdef CellList* items
        cdef Cell* cell
        weight *= row.scale
        self.n_written = max(self.n_written, column + 1)
        for j in range(row.size):
            items = self.by_feature + row.indices[j]
            if column < -items.capacity:
                unpacked(items)[column] += weight * row.values[j]
            elif items.capacity > 0 and (cell := find(items, column)):
                cell.value += weight * row.values[j]
            else:
                self.put(row.indices[j], <int>column, weight * row.values[j])
        return 0


cdef class EntryListTable(ListTable):
    """Each column is written once, and can be cleared to take another example."""

    cdef CellList* by_column  # the keys say which features to visit to clear a column

    def __dealloc__(self):
        free_lists(self.by_column, self.n_columns)

    cdef VectorTable reserve(self, Py_ssize_t n_columns):
        cdef Py_ssize_t old = self.n_columns
        if n_columns > old:
            self.by_column = <CellList*>resized(self.by_column, n_columns * sizeof(CellList))
            memset(self.by_column + old, 0, (n_columns - old) * sizeof(CellList))
        return ListTable.reserve(self, n_columns)

    cdef int put(self, int feature, int column, double value) except -1 nogil:
        if value != 0:
            ListTable.put(self, feature, column, value)
            append(self.by_column + column, feature, 0)
        return 0

    cdef int add(self, const Row* row, Py_ssize_t column, double weight) except -1 nogil:
        cdef Py_ssize_t j
        self.clear(column)
        weight *= row.scale
        for j in range(row.size):
            self.put(row.indices[j], <int>column, weight * row.values[j])
        return 0

    cdef int clear(self, Py_ssize_t column) except -1 nogil:
        cdef Py_ssize_t j
        cdef CellList* features = self.by_column + column
        cdef CellList* items
        for j in range(features.size):
            prefetch(self.by_feature[features.cells[j].key].cells)
        while features.size:
            features.size -= 1
            items = self.by_feature + features.cells[features.size].key
            if items.capacity < 0:
                unpacked(items)[column] = 0
            else:
                find(items, column)[0] = items.cells[items.size - 1]
            items.size -= 1
            # Else a budgeted model's memory would grow with the vocabulary.
            if items.size == 0:
                free(items.cells)
                items[0] = CellList(NULL, 0, 0)
            elif items.size * PACK_RATIO < -items.capacity:
                pack(items)
        return 0
