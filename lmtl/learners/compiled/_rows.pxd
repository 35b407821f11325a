cimport cython

from lmtl.learners.compiled cimport _blas


cdef struct Stored:
    # The values that a matrix stores for one row. A dense row has no `columns`.
    const double* values
    const int* columns
    Py_ssize_t size


@cython.final
cdef class Rows:
    cdef readonly Py_ssize_t n_rows, n_features
    cdef bint is_dense
    cdef const double[::1] data
    cdef const Py_ssize_t[::1] starts
    cdef const int[::1] columns

    cdef inline Stored stored(self, Py_ssize_t row) noexcept nogil:
        if self.is_dense:
            return Stored(&self.data[row * self.n_features], NULL, self.n_features)
        cdef Py_ssize_t start = self.starts[row]
        return Stored(&self.data[start], &self.columns[start], self.starts[row + 1] - start)

    cdef inline Py_ssize_t gather(
        self, Py_ssize_t row, int* columns, double* values
    ) noexcept nogil:
        """Copy out a row's non-zeros, without a branch on each, and return how many there are."""
        cdef Stored x = self.stored(row)
        cdef Py_ssize_t j, n = 0
        cdef double value
        for j in range(x.size):
            value = x.values[j]
            columns[n], values[n] = x.columns[j] if x.columns else <int>j, value
            n += value != 0
        return n

    cdef inline double dot(self, Py_ssize_t row, const double* vector) noexcept nogil:
        cdef Stored x = self.stored(row)
        cdef Py_ssize_t j
        cdef double total = 0
        if self.is_dense:
            return _blas.dot(x.values, vector, <int>x.size)
        for j in range(x.size):
            total += x.values[j] * vector[x.columns[j]]
        return total

    cdef inline void add(self, Py_ssize_t row, double factor, double* total) noexcept nogil:
        """total += factor·row"""
        cdef Stored x = self.stored(row)
        cdef Py_ssize_t j
        if self.is_dense:
            _blas.add(factor, x.values, total, <int>x.size)
        else:
            for j in range(x.size):
                total[x.columns[j]] += factor * x.values[j]
