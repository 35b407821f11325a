# cython: auto_pickle=False
"""The task sums h_k(x) = Σ α_s κ(x_s, x), over the stored entries s that task k owns."""

from libc.string cimport memmove, memset

from lmtl.learners.kernel._part cimport Part, all_within, grown, require
from lmtl.learners.kernel._rows cimport Row
from lmtl.learners.kernel._tables cimport VectorTable, padded
from lmtl.learners.kernel._vectors cimport add_scaled

import numpy as np

# One product alone costs about as much as this many of a whole table's.
cdef Py_ssize_t LONE_PRODUCT_COST = 32


cdef class Sums(Part):
    """Each sum as one column of the table, for a linear kernel or a Gram matrix with no budget."""

    def __cinit__(self):
        self.h = np.zeros(0)

    def __init__(self, VectorTable table not None):
        self.table = table

    cdef int reserve(self, Py_ssize_t n_sums) except -1:
        self.h = grown(self.h, (padded(n_sums),))
        self.table = self.table.reserve(n_sums)
        return 0

    cdef int check(self, Py_ssize_t n_sums) except -1:
        return require(self.table.n_columns_used() <= n_sums)

    cdef void read(self, const Row* row, Py_ssize_t n_sums) noexcept nogil:
        """Fill `h`."""
        self.table.products(row, &self.h[0], n_sums)

    cdef void read_one(self, const Row* row, Py_ssize_t k, Py_ssize_t n_sums) noexcept nogil:
        """Fill at least h[k]."""
        self.h[k] = self.table.product(row, k)

    cdef void read_rest(self, const Row* row, Py_ssize_t n_sums) noexcept nogil:
        """Fill whatever `read_one` left out."""
        self.read(row, n_sums)

    cdef int insert(self, const Row* row, Py_ssize_t k, double alpha) except -1 nogil:
        self.table.add(row, k, alpha)
        self.size += 1
        return 0

    cdef int spread(self, const Row* row, const double* alphas, Py_ssize_t n_sums) except -1 nogil:
        """Insert an entry that has a weight in every sum."""
        self.table.spread(row, alphas, n_sums)
        self.size += 1
        return 0


cdef class SupportSet(Sums):
    """Each entry as one column of the table. A `gamma` of 0 means the table's own product.

    A free slot has α = 0, so loops may run over all slots.
    """

    def __cinit__(self):
        self.order, self.owner = np.zeros(0, np.intp), np.zeros(0, np.intp)
        self.alpha, self.squared_norm, self.kernel = np.zeros(0), np.zeros(0), np.zeros(0)

    def __init__(self, VectorTable table not None, double gamma):
        self.table, self.gamma = table, gamma

    cdef int reserve(self, Py_ssize_t n_sums) except -1:
        self.h = grown(self.h, (n_sums,))
        return self.reserve_slots(self.n_slots)

    cdef int reserve_slots(self, Py_ssize_t n_slots) except -1:
        self.order = grown(self.order, (n_slots,))
        cdef tuple shape = (self.order.shape[0],)
        self.owner, self.alpha = grown(self.owner, shape), grown(self.alpha, shape)
        self.squared_norm = grown(self.squared_norm, shape)
        self.kernel = grown(self.kernel, (padded(self.order.shape[0]),))
        self.table = self.table.reserve(self.order.shape[0])
        return 0

    cdef int check(self, Py_ssize_t n_sums) except -1:
        require(0 <= self.size <= self.n_slots <= self.order.shape[0])
        require(np.array_equal(np.sort(self.order[:self.n_slots]), np.arange(self.n_slots)))
        require(all_within(self.owner[:self.n_slots], 0, n_sums))
        return require(self.table.n_columns_used() <= self.n_slots)

    cdef void read_kernel(self, const Row* row) noexcept nogil:
        cdef Py_ssize_t s
        self.table.products(row, &self.kernel[0], self.n_slots)
        if self.gamma > 0:
            for s in range(self.n_slots):
                self.kernel[s] = rbf(
                    self.gamma, row.squared_norm, self.squared_norm[s], self.kernel[s]
                )

    cdef void read(self, const Row* row, Py_ssize_t n_sums) noexcept nogil:
        self.read_kernel(row)
        self.add_up(n_sums)

    cdef void read_one(self, const Row* row, Py_ssize_t k, Py_ssize_t n_sums) noexcept nogil:
        self.read(row, n_sums)

    cdef void read_rest(self, const Row* row, Py_ssize_t n_sums) noexcept nogil:
        pass

    cdef void add_up(self, Py_ssize_t n_sums) noexcept nogil:
        cdef Py_ssize_t s
        memset(&self.h[0], 0, n_sums * sizeof(double))
        for s in range(self.n_slots):
            self.h[self.owner[s]] += self.alpha[s] * self.kernel[s]

    cdef int insert(self, const Row* row, Py_ssize_t k, double alpha) except -1 nogil:
        if self.size == self.n_slots:
            if self.n_slots == self.order.shape[0]:
                with gil:
                    self.reserve_slots(self.n_slots + 128)
            self.order[self.size] = self.n_slots
            self.n_slots += 1
        cdef Py_ssize_t slot = self.order[self.size]
        self.table.add(row, slot, 1)
        self.owner[slot], self.alpha[slot] = k, alpha
        self.squared_norm[slot], self.kernel[slot] = row.squared_norm, row.self_kernel
        self.size += 1
        return 0

    cdef int remove(self, Py_ssize_t slot) except -1 nogil:
        cdef Py_ssize_t age = self.size - 1
        while self.order[age] != slot:
            age -= 1
        self.size -= 1
        memmove(&self.order[age], &self.order[age + 1], (self.size - age) * sizeof(Py_ssize_t))
        self.order[self.size] = slot
        self.alpha[slot] = 0
        return self.table.clear(slot)


cdef class UnsharedSupportSet(SupportSet):
    """An RBF support set for tasks that read their own entries alone."""

    cdef void read_one(self, const Row* row, Py_ssize_t k, Py_ssize_t n_sums) noexcept nogil:
        cdef Py_ssize_t s, n_own = 0
        cdef const Py_ssize_t* owner = &self.owner[0]
        cdef double product, total = 0
        for s in range(self.n_slots):
            n_own += owner[s] == k
        cdef bint are_few = n_own * LONE_PRODUCT_COST < self.n_slots
        if not are_few:
            self.table.products(row, &self.kernel[0], self.n_slots)
        for s in range(self.n_slots):
            if owner[s] == k:
                product = self.table.product(row, s) if are_few else self.kernel[s]
                total += self.alpha[s] * rbf(
                    self.gamma, row.squared_norm, self.squared_norm[s], product
                )
        self.h[k] = total


cdef class SpreadSupportSet(SupportSet):
    """A support set whose entries each have a weight in every sum."""

    cdef public double[:, ::1] alphas

    def __cinit__(self):
        self.alphas = np.zeros((0, 0))

    cdef int reserve_slots(self, Py_ssize_t n_slots) except -1:
        SupportSet.reserve_slots(self, n_slots)
        self.alphas = grown(self.alphas, (self.order.shape[0], self.h.shape[0]))
        return 0

    cdef void read_one(self, const Row* row, Py_ssize_t k, Py_ssize_t n_sums) noexcept nogil:
        cdef Py_ssize_t s
        cdef double total = 0
        self.read_kernel(row)
        for s in range(self.n_slots):
            total += self.kernel[s] * self.alphas[s, k]
        self.h[k] = total

    cdef void read_rest(self, const Row* row, Py_ssize_t n_sums) noexcept nogil:
        self.add_up(n_sums)

    cdef void add_up(self, Py_ssize_t n_sums) noexcept nogil:
        cdef Py_ssize_t s
        memset(&self.h[0], 0, n_sums * sizeof(double))
        for s in range(self.n_slots):
            add_scaled(&self.h[0], self.kernel[s], &self.alphas[s, 0], n_sums)

    cdef int spread(self, const Row* row, const double* alphas, Py_ssize_t n_sums) except -1 nogil:
        self.insert(row, 0, 1)
        memmove(&self.alphas[self.order[self.size - 1], 0], alphas, n_sums * sizeof(double))
        return 0
