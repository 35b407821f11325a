"""Each column's bulk, which is all its cells but the wild ones, and the bulk's statistics.

The bulk grows from the median. It takes the next value on a side unless the gap to it is over
twice the bulk's range. A gap counts for less the heavier the bulk's tails are, and the more rows
lie beyond it. Many different values beyond a gap are a population, and never wild.
"""

cimport cython
from libc.math cimport INFINITY, fabs, sqrt

import numpy as np

cdef double ROUNDING = 1e-13
#: In ranges of the bulk: the gap that makes a training cell wild, and how far a trend may run.
cdef double WILD_GAP = 2, TREND = 4
#: NumPy sorts longer columns faster than insertion does, call and all.
cdef Py_ssize_t SHORT = 40


def describe(values, const Py_ssize_t[::1] starts, Py_ssize_t n_rows):
    """The fields of `Columns`. Column j is `values[starts[j]:starts[j + 1]]`, and zeros.

    It sorts the values in place. NaN is a gap, and is passed over.
    """
    cdef double[::1] cells = values
    cdef Py_ssize_t j, start, end
    cdef Column column = Column(n_rows)
    fields = np.zeros((len(starts) - 1, 9))
    fields[:, 7:] = -INFINITY, INFINITY
    cdef double[:, ::1] out = fields
    for j in range(len(starts) - 1):
        start, end = starts[j], starts[j + 1]
        if end - start > SHORT:
            values[start:end].sort()
        elif end > start:
            _insertion_sort(&cells[start], end - start)
        column.tally(&cells[start], end - start, n_rows - (end - start))
        if column.size:
            column.describe(&out[j, 0])
    return fields.T.copy()


cdef void _insertion_sort(double* cells, Py_ssize_t n) noexcept:
    cdef Py_ssize_t i, k
    cdef double cell
    for i in range(1, n):
        cell, k = cells[i], i
        while k and (cells[k - 1] > cell or cells[k - 1] != cells[k - 1]):
            cells[k] = cells[k - 1]
            k -= 1
        cells[k] = cell


@cython.final
cdef class Column:
    """The distinct values in order, and how many rows lie below each. The bulk is [low, high]."""

    cdef double[::1] value, below
    cdef Py_ssize_t size, middle, low, high
    #: The bulk's total distance from the median.
    cdef double distance

    def __init__(self, n_rows):
        self.value, self.below = np.empty(n_rows + 1), np.zeros(n_rows + 2)

    cdef void tally(self, const double* cells, Py_ssize_t n, Py_ssize_t n_zeros) noexcept:
        cdef Py_ssize_t i
        self.size = 0
        for i in range(n):
            if n_zeros and not cells[i] < 0:
                self.append(0, n_zeros)
                n_zeros = 0
            if cells[i] == cells[i]:
                self.append(cells[i], 1)
        if n_zeros:
            self.append(0, n_zeros)

    cdef inline void append(self, double cell, double count) noexcept:
        if not self.size or cell - self.value[self.size - 1] > ROUNDING * fabs(cell):
            self.value[self.size] = cell
            self.size += 1
            self.below[self.size] = self.below[self.size - 1]
        self.below[self.size] += count

    cdef inline double rows(self, Py_ssize_t first, Py_ssize_t last) noexcept:
        return self.below[last + 1] - self.below[first]

    cdef double reach(self, double n_beyond) noexcept:
        """The bulk's range, stretched for heavy tails and for having few rows against these."""
        cdef double span = self.value[self.high] - self.value[self.low]
        cdef double n_rows = self.rows(self.low, self.high)
        cdef double doubt = 15 * n_beyond / (n_rows - self.rows(self.middle, self.middle))
        # A normal sample's range is about ten times its mean distance from the median.
        return span * max(1.0, span / self.distance * n_rows / 10) * (1 + doubt * doubt)

    cdef inline void take(self, Py_ssize_t i) noexcept:
        self.distance += self.rows(i, i) * fabs(self.value[i] - self.value[self.middle])
        self.low, self.high = min(self.low, i), max(self.high, i)

    cdef void find_bulk(self) noexcept:
        cdef Py_ssize_t last = self.size - 1
        cdef double n_rows = self.rows(0, last), down, up
        cdef Py_ssize_t most_wild = 3 + <Py_ssize_t>(n_rows / 100)
        self.middle = 0
        while self.below[self.middle + 1] < n_rows / 2:
            self.middle += 1
        self.low, self.high, self.distance = self.middle, self.middle, 0
        while self.low > most_wild:
            self.take(self.low - 1)
        while self.high < last - most_wild:
            self.take(self.high + 1)
        while self.low > 0 or self.high < last:
            down, up = self.gap_down(), self.gap_up()
            if self.low == self.high:
                self.take(self.low - 1 if down < up else self.high + 1)
            elif self.low > 0 and down <= WILD_GAP * self.reach(self.rows(0, self.low - 1)):
                self.take(self.low - 1)
            elif self.high < last and up <= WILD_GAP * self.reach(self.rows(self.high + 1, last)):
                self.take(self.high + 1)
            else:
                break

    cdef inline double gap_down(self) noexcept:
        return self.value[self.low] - self.value[self.low - 1] if self.low else INFINITY

    cdef inline double gap_up(self) noexcept:
        if self.high == self.size - 1:
            return INFINITY
        return self.value[self.high + 1] - self.value[self.high]

    cdef void describe(self, double* out) noexcept:
        self.find_bulk()
        cdef Py_ssize_t i
        cdef double low = self.value[self.low], high = self.value[self.high]
        cdef double median = self.value[self.middle], n_rows = self.rows(self.low, self.high)
        cdef double offset = 0, squares = 0, n_zeros = 0, step, reach, down, up
        for i in range(self.low, self.high + 1):
            step = self.value[i] - median
            offset += self.rows(i, i) * step
            squares += self.rows(i, i) * step * step
            n_zeros += self.rows(i, i) * (self.value[i] == 0)
        offset /= n_rows
        out[0], out[1] = median, median + offset
        out[2] = sqrt(max(0.0, squares / n_rows - offset * offset))
        out[3], out[4], out[5] = low, high, n_zeros / n_rows
        out[6] = 1 - max(0.0, self.rows(self.low + 1, self.high - 1)) / n_rows
        if self.low == self.high:
            return
        reach = self.reach(1)
        # A column that never changed sign is not expected to go far past zero.
        down = min(TREND * reach, low + reach if low >= 0 else INFINITY)
        up = min(TREND * reach, reach - high if high <= 0 else INFINITY)
        # Taming is complete at twice the fence's distance from the mean.
        out[7] = min(low, max(low - down, (low - self.gap_down() + out[1]) / 2))
        out[8] = max(high, min(high + up, (high + self.gap_up() + out[1]) / 2))


def beyond(X, const double[::1] low, const double[::1] high):
    """The places, among the values that X stores, of those outside their column's bounds."""
    cdef const double[:, ::1] table
    cdef Py_ssize_t i, j
    cdef bint is_out
    if not isinstance(X, np.ndarray):
        return _stored_beyond(X.data, X.indices, low, high)
    table, found = X, []
    for i in range(table.shape[0]):
        is_out = False
        for j in range(table.shape[1]):
            is_out |= (table[i, j] < low[j]) | (table[i, j] > high[j])
        if is_out:
            for j in range(table.shape[1]):
                if table[i, j] < low[j] or table[i, j] > high[j]:
                    found.append(i * table.shape[1] + j)
    return found


def _stored_beyond(
    const double[::1] values,
    const cython.integral[::1] columns,
    const double[::1] low,
    const double[::1] high,
):
    cdef Py_ssize_t i
    return [
        i for i in range(len(values)) if values[i] < low[columns[i]] or values[i] > high[columns[i]]
    ]
