"""The state of a fit, and the updates of its spike-and-slab prior sites.

Gaussians are kept as precision τ and precision times mean ν. Each weight has a site for each
sample that has its feature, the sum of those sites, and a prior site. The sum and the prior
site stay apart, because the prior site of a weight that is switched off becomes huge.
"""

cimport cython
from libc.math cimport fabs, isfinite, log
from libc.stdint cimport int32_t

from lmtl.learners.ep._sweep cimport (
    FIELDS, PRIOR_NU, PRIOR_TAU, SUM_NU, SUM_TAU, PackedRows, Visit, visit_block
)

import numpy as np

from lmtl.learners.ep._packing import aligned_zeros

# The range of a prior site's precision, as a multiple of the slab's.
cdef double LEAST_PRECISION = 0.01, MOST_PRECISION = 1e6


cdef void* address(array) except? NULL:
    return <void*><size_t>array.ctypes.data


@cython.final
cdef class Sites:
    """The sites of all tasks, for the length of one fit. The intercept is the last weight."""

    cdef object layout, arrays
    cdef PackedRows rows
    cdef Visit first_block
    cdef char* state
    cdef bint is_single, is_shared
    cdef Py_ssize_t n_tasks, n_features, n_weights, n_lanes, vector_bytes, n_slots, n_entries
    cdef double slab_variance
    # A weight's first number in the state is at task_offsets[task] + weight_offsets[weight].
    cdef const Py_ssize_t[::1] task_offsets, weight_offsets
    cdef double[:, ::1] means

    def __init__(
        self,
        layout,
        *,
        double slab_variance,
        double intercept_variance,
        double inclusion_prior,
        double noise,
        double step,
    ):
        self.layout, self.slab_variance = layout, slab_variance
        self.n_tasks, self.n_features = layout.n_tasks, layout.n_features
        self.n_weights, self.n_lanes = layout.n_weights, layout.n_lanes
        self.n_slots, self.n_entries = layout.n_slots, len(layout.slots)
        self.is_shared = layout.owners is None
        dtype = layout.values.dtype
        self.is_single, self.vector_bytes = dtype == np.float32, self.n_lanes * dtype.itemsize
        n_blocks, n_copies = layout.n_blocks, layout.n_blocks if self.is_shared else 1

        state = aligned_zeros(n_blocks * self.n_slots * FIELDS * self.n_lanes, dtype)
        sites = aligned_zeros(n_copies * self.n_entries * 2 * self.n_lanes, dtype)
        cavities = aligned_zeros(self.n_slots * 2 * self.n_lanes, dtype)
        self.arrays = state, sites, cavities
        self.rows = PackedRows(
            <Py_ssize_t*>address(layout.starts),
            <int32_t*>address(layout.slots),
            address(layout.values),
            not self.is_shared,
        )
        self.state = <char*>address(state)
        self.first_block = Visit(
            order=NULL,
            n_rows=0,
            sites=address(sites),
            cavities=address(cavities),
            labels=<signed char*>address(layout.labels),
            label_stride=layout.labels.shape[1],
            noise=noise,
            step=step,
            is_damped=step != 1,
            least_tau=0,
            least_shrinkage=1e-6,
        )

        task_lanes = self.n_lanes if self.is_shared else 1
        block, lane = np.divmod(np.arange(self.n_tasks), task_lanes)
        self.task_offsets = block * (self.n_slots * FIELDS * self.n_lanes) + lane
        slot, lane = np.divmod(np.arange(self.n_weights), self.n_lanes // task_lanes)
        self.weight_offsets = slot * (FIELDS * self.n_lanes) + lane
        priors = state.reshape(n_blocks, self.n_slots, FIELDS, self.n_lanes)[:, :, PRIOR_TAU]
        priors[:] = min(1 / inclusion_prior, MOST_PRECISION) / slab_variance
        if self.n_weights > self.n_features:
            intercepts = np.asarray(self.task_offsets) + self.weight_offsets[self.n_features]
            state[intercepts + PRIOR_TAU * self.n_lanes] = 1 / intercept_variance
        self.means = np.zeros((self.n_tasks, self.n_weights))

    cdef inline double read(self, Py_ssize_t weight, int field) noexcept nogil:
        cdef Py_ssize_t at = weight + field * self.n_lanes
        return (<float*>self.state)[at] if self.is_single else (<double*>self.state)[at]

    cdef inline void move(
        self, Py_ssize_t weight, int field, double target, double step
    ) noexcept nogil:
        cdef double value = self.read(weight, field)
        value += step * (target - value)
        if self.is_single:
            (<float*>self.state)[weight + field * self.n_lanes] = <float>value
        else:
            (<double*>self.state)[weight + field * self.n_lanes] = value

    cdef void visit(self, Py_ssize_t block, const Py_ssize_t* order, Py_ssize_t n) noexcept nogil:
        cdef Visit visit = self.first_block
        cdef char* state = self.state + block * self.n_slots * FIELDS * self.vector_bytes
        visit.order, visit.n_rows = order, n
        if self.is_shared:
            visit.sites = <char*>visit.sites + block * self.n_entries * 2 * self.vector_bytes
            visit.labels += block * self.n_lanes
        visit_block(state, self.rows, visit, self.is_single, self.n_lanes)

    def update_samples(self, const Py_ssize_t[::1] order):
        """Visit these rows, each for all of its tasks. Rows of one task should come together."""
        cdef Py_ssize_t block, start = 0, stop, n = order.shape[0]
        cdef const Py_ssize_t[::1] owners = self.layout.owners
        with nogil:
            if self.is_shared:
                for block in range((self.n_tasks + self.n_lanes - 1) // self.n_lanes):
                    self.visit(block, &order[0], n)
            else:
                for stop in range(1, n + 1):
                    if stop == n or owners[order[stop]] != owners[order[start]]:
                        self.visit(owners[order[start]], &order[start], stop - start)
                        start = stop

    def evidence(self):
        """The log Bayes factor of slab against spike, as tasks by features."""
        result = np.empty((self.n_tasks, self.n_features))
        cdef double[:, ::1] evidence = result
        cdef Py_ssize_t t, j, weight
        cdef double nu, shrinkage, slab = self.slab_variance
        with nogil:
            for t in range(self.n_tasks):
                for j in range(self.n_features):
                    weight = self.task_offsets[t] + self.weight_offsets[j]
                    nu = self.read(weight, SUM_NU)
                    shrinkage = 1 + slab * max(self.read(weight, SUM_TAU), 0.0)
                    evidence[t, j] = 0.5 * (slab / shrinkage * nu * nu - log(shrinkage))
        return result

    def update_priors(self, const double[:, :] inclusion, double step):
        """Move the prior sites towards those that these inclusion probabilities ask for."""
        cdef Py_ssize_t t, j, weight
        cdef double tau, nu, p, v, m, variance, prior_tau, slab = self.slab_variance
        cdef double lowest = LEAST_PRECISION / slab, highest = MOST_PRECISION / slab
        with nogil:
            for t in range(self.n_tasks):
                for j in range(self.n_features):
                    weight = self.task_offsets[t] + self.weight_offsets[j]
                    tau, nu = max(self.read(weight, SUM_TAU), 0.0), self.read(weight, SUM_NU)
                    p, v = inclusion[t, j], slab / (1 + slab * tau)
                    m = v * nu
                    variance = p * v + p * (1 - p) * m * m
                    # The floor rules out negative site variances; ν still matches the mean.
                    prior_tau = min(max(1 / variance - tau, lowest), highest)
                    self.move(weight, PRIOR_TAU, prior_tau, step)
                    self.move(weight, PRIOR_NU, p * m * (prior_tau + tau) - nu, step)

    cdef inline double variance(self, Py_ssize_t weight) noexcept nogil:
        return 1 / (self.read(weight, PRIOR_TAU) + max(self.read(weight, SUM_TAU), 0.0))

    def update_means(self):
        """Refresh the posterior means, and return their largest change over their largest size.

        The result is not finite if a mean is not.
        """
        cdef Py_ssize_t t, j, weight
        cdef double mean, change = 0, size = 1e-12, total = 0
        with nogil:
            for t in range(self.n_tasks):
                for j in range(self.n_weights):
                    weight = self.task_offsets[t] + self.weight_offsets[j]
                    mean = self.read(weight, PRIOR_NU) + self.read(weight, SUM_NU)
                    mean *= self.variance(weight)
                    change, size = max(change, fabs(mean - self.means[t, j])), max(size, fabs(mean))
                    self.means[t, j] = mean
                    total += mean
        return change / size if isfinite(total) else total

    def posterior(self):
        """The means, as last refreshed, and the variances, both as tasks by weights."""
        cdef double[:, ::1] variances = np.empty((self.n_tasks, self.n_weights))
        cdef Py_ssize_t t, j
        for t in range(self.n_tasks):
            for j in range(self.n_weights):
                variances[t, j] = self.variance(self.task_offsets[t] + self.weight_offsets[j])
        return np.asarray(self.means), np.asarray(variances)
