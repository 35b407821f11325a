# cython: auto_pickle=False
"""Task-relation rules: the matrix Ω in f_i(x) = Σ_k Ω_ik h_k(x), and how a round changes it.

Tasks are numbered as their first examples arrive. A task below 0 is one not yet seen. The prior
Ω⁰ has 1 on its diagonal and `prior` elsewhere.
"""

from libc.math cimport exp

from lmtl.learners.kernel._part cimport Part, grown
from lmtl.learners.kernel._rows cimport Round, Row
from lmtl.learners.kernel._sums cimport Sums
from lmtl.learners.kernel._vectors cimport dot

import numpy as np

cdef double LARGEST_EXPONENT = 300  # entries this large can still be multiplied together


cdef inline double total(const double* h, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t k
    cdef double result = 0
    for k in range(n):
        result += h[k]
    return result


cdef class Relation(Part):
    """Ω stays at Ω⁰."""

    def __init__(self, double prior):
        self.prior = prior

    def matrix(self):
        """Ω for the tasks seen."""
        cdef Py_ssize_t j, k
        cdef double[:, ::1] omega = np.empty((self.n_tasks, self.n_tasks))
        for j in range(self.n_tasks):
            for k in range(self.n_tasks):
                omega[j, k] = self.weight(j, k)
        return np.asarray(omega)

    cdef int reserve(self, Py_ssize_t n_tasks) except -1:
        return 0

    cdef int check(self, Sums sums) except -1:
        return 0

    cdef int widen(self, Py_ssize_t at, Py_ssize_t n) except -1:
        return 0

    cdef void admit(self) noexcept nogil:
        self.n_tasks += 1

    cdef double weight(self, Py_ssize_t j, Py_ssize_t k) noexcept nogil:
        return 1 if j == k else self.prior

    cdef void read(self, Sums sums, const Row* row, Py_ssize_t task) noexcept nogil:
        """Fill as much of h as this task's score needs."""
        if self.prior == 0:
            sums.read_one(row, task, self.n_tasks)
        else:
            sums.read(row, self.n_tasks)

    cdef double score(self, const double* h, Py_ssize_t task) noexcept nogil:
        cdef double own = h[task] if task >= 0 else 0
        return own + self.prior * (total(h, self.n_tasks) - own) if self.prior else own

    cdef void score_all(self, const double* h, double* out) noexcept nogil:
        cdef Py_ssize_t task
        cdef double everything = total(h, self.n_tasks)
        for task in range(self.n_tasks):
            out[task] = h[task] + self.prior * (everything - h[task])

    cdef int learn(self, Sums sums, const Round* now) except -1 nogil:
        """Store the example of a round that updates."""
        return sums.insert(&now.row, now.task, now.alpha)

    cdef int finish(self, const Round* now) except -1 nogil:
        """End a round, whether or not it updated."""
        return 0


cdef class LearnedRelation(Relation):
    cdef const double* row(self, Py_ssize_t task) noexcept nogil:
        return NULL

    cdef double weight(self, Py_ssize_t j, Py_ssize_t k) noexcept nogil:
        return self.row(j)[k] if j >= 0 else self.prior

    cdef void read(self, Sums sums, const Row* row, Py_ssize_t task) noexcept nogil:
        sums.read(row, self.n_tasks)

    cdef double score(self, const double* h, Py_ssize_t task) noexcept nogil:
        return dot(self.row(task), h, self.n_tasks) if task >= 0 else Relation.score(self, h, task)

    cdef void score_all(self, const double* h, double* out) noexcept nogil:
        cdef Py_ssize_t task
        for task in range(self.n_tasks):
            out[task] = self.score(h, task)


cdef class DerivedRelation(LearnedRelation):
    """Rows of Ω are worked out on demand, and kept until `version` changes."""

    def __cinit__(self):
        self.cached, self.cached_at, self.version = np.zeros((0, 0)), np.zeros(0, np.intp), 1

    cdef int reserve(self, Py_ssize_t n_tasks) except -1:
        self.cached = grown(self.cached, (n_tasks, n_tasks))
        self.cached_at = grown(self.cached_at, (n_tasks,))
        return 0

    cdef void admit(self) noexcept nogil:
        self.n_tasks += 1
        self.version += 1

    cdef void derive(self, Py_ssize_t task, double* out) noexcept nogil:
        pass

    cdef const double* row(self, Py_ssize_t task) noexcept nogil:
        if self.cached_at[task] != self.version:
            self.derive(task, &self.cached[task, 0])
            self.cached_at[task] = self.version
        return &self.cached[task, 0]


cdef class Gradient(Part):
    """OOKLA's step in Λ. An update of task i adds y·h_k(x)/λ to Λ_ik and Λ_ki for k ≠ i, and
    (own_past·y·h_i(x) + own_self·κ(x, x))/λ to Λ_ii.
    """

    def __cinit__(self):
        self.last = np.zeros(0)

    def __init__(self, double regularization, double own_past, double own_self):
        self.regularization, self.own_past, self.own_self = regularization, own_past, own_self

    cdef void add_to(
        self, double* matrix, Py_ssize_t stride, const double* h, Py_ssize_t n, const Round* now
    ) noexcept nogil:
        cdef Py_ssize_t k, i = now.task
        cdef double own = self.own_past * now.y * h[i] + self.own_self * now.row.self_kernel
        for k in range(n):
            self.last[k] = now.y * h[k] / self.regularization
        self.last[i] = own / self.regularization
        for k in range(n):
            if self.last[k] != 0:  # each write to the column is a cache miss
                matrix[i * stride + k] += self.last[k]
                matrix[k * stride + i] = matrix[i * stride + k]


cdef class SumRelation(LearnedRelation):
    """Ω = Ω⁰ + Λ"""

    def __init__(self, double prior, Gradient gradient not None):
        self.prior, self.gradient, self.omega = prior, gradient, np.zeros((0, 0))

    cdef int reserve(self, Py_ssize_t n_tasks) except -1:
        self.omega = grown(self.omega, (n_tasks, n_tasks))
        self.gradient.last = grown(self.gradient.last, (n_tasks,))
        return 0

    cdef void admit(self) noexcept nogil:
        cdef Py_ssize_t k, new = self.n_tasks
        for k in range(new + 1):
            self.omega[new, k] = self.omega[k, new] = Relation.weight(self, new, k)
        self.n_tasks += 1

    cdef const double* row(self, Py_ssize_t task) noexcept nogil:
        return &self.omega[task, 0]

    cdef int learn(self, Sums sums, const Round* now) except -1 nogil:
        self.gradient.add_to(&self.omega[0, 0], self.omega.shape[1], &sums.h[0], self.n_tasks, now)
        return Relation.learn(self, sums, now)


cdef class ExpRelation(DerivedRelation):
    """Ω = Ω⁰·exp(Λ), entry by entry. Scores divide each row by exp(max Λ): always with
    `rescale`, and otherwise by as much of it as would overflow.
    """

    cdef public double[:, ::1] exponents
    cdef public Gradient gradient
    cdef public bint rescale

    def __init__(self, double prior, Gradient gradient not None, bint rescale):
        self.prior, self.gradient, self.exponents = prior, gradient, np.zeros((0, 0))
        self.rescale = rescale

    def matrix(self):
        exponents = np.asarray(self.exponents)[:self.n_tasks, :self.n_tasks]
        excess = exponents.max(initial=LARGEST_EXPONENT) - LARGEST_EXPONENT
        return np.where(np.eye(self.n_tasks), 1, self.prior) * np.exp(exponents - excess)

    cdef int reserve(self, Py_ssize_t n_tasks) except -1:
        self.exponents = grown(self.exponents, (n_tasks, n_tasks))
        self.gradient.last = grown(self.gradient.last, (n_tasks,))
        return DerivedRelation.reserve(self, n_tasks)

    cdef void derive(self, Py_ssize_t task, double* out) noexcept nogil:
        cdef Py_ssize_t k
        cdef double top = self.exponents[task, 0]
        for k in range(self.n_tasks):
            top = max(top, self.exponents[task, k])
        if not self.rescale:
            top = max(0.0, top - LARGEST_EXPONENT)
        for k in range(self.n_tasks):
            out[k] = Relation.weight(self, task, k) * exp(self.exponents[task, k] - top)

    cdef int learn(self, Sums sums, const Round* now) except -1 nogil:
        self.gradient.add_to(
            &self.exponents[0, 0], self.exponents.shape[1], &sums.h[0], self.n_tasks, now
        )
        self.version += 1
        return Relation.learn(self, sums, now)
