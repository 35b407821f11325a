"""The EP sweep for a probit likelihood, a spike-and-slab prior and a factorised posterior.

Gaussians are kept as precision τ and precision times mean ν. Each weight has a site for each
sample that has its feature, the sum of those sites, and a prior site. The sum and the prior
site stay apart, because the prior site of a weight that is switched off becomes huge.
"""

cimport cython
from libc.math cimport M_PI, M_SQRT1_2, fabs, isfinite, log, sqrt
from libc.stdint cimport int32_t
from libc.string cimport memset
from scipy.special.cython_special cimport erfcx

import numpy as np


cdef extern from "lanes.h" nogil:
    # Cython sees only arithmetic types, and tells them apart by their declared bases.
    ctypedef float Floats
    ctypedef long double Doubles
    ctypedef void dispatched
    double at_least(...)
    void prefetch(const void* address)

ctypedef fused vector:
    Floats
    Doubles
    double

# The vectors of one weight's state.
cdef enum:
    SUM_TAU, SUM_NU, PRIOR_TAU, PRIOR_NU, FIELDS

cdef double INTERCEPT_VARIANCE = 10
# The range of a prior site's precision, as a multiple of the slab's.
cdef double LEAST_PRECISION = 0.01, MOST_PRECISION = 1e6

LANES = {"float32": sizeof(Floats) // sizeof(float), "float64": sizeof(Doubles) // sizeof(double)}


cdef struct Rows:
    # Row i has the entries starts[i] to starts[i + 1]. An entry is a slot of the state and a
    # value: one number if the lanes are tasks, a vector of neighbouring features if not.
    const Py_ssize_t* starts
    const int32_t* slots
    const void* values
    bint lanes_are_features


cdef struct Visit:
    # One block of tasks meets these rows. Row i's labels start at labels[i · label_stride].
    const Py_ssize_t* order
    Py_ssize_t n_rows
    void* sites
    void* cavities
    const signed char* labels
    Py_ssize_t label_stride
    double noise
    double step
    bint is_damped
    # These two are data, since GCC's maximum with a constant takes two instructions.
    double least_tau
    double least_shrinkage


cdef inline double get(const vector* numbers, Py_ssize_t i) noexcept nogil:
    if vector is Floats:
        return (<const float*>numbers)[i]
    else:
        return (<const double*>numbers)[i]


cdef inline void put(vector* numbers, Py_ssize_t i, double value) noexcept nogil:
    if vector is Floats:
        (<float*>numbers)[i] = <float>value
    else:
        (<double*>numbers)[i] = value


cdef inline void fill(vector* lanes, double value) noexcept nogil:
    cdef vector zero
    memset(&zero, 0, sizeof(vector))
    if vector is Floats:
        lanes[0] = <float>value - zero
    else:
        lanes[0] = value - zero


cdef inline void read_entry(vector* x, const Rows* rows, Py_ssize_t entry) noexcept nogil:
    cdef const vector* values = <const vector*>rows.values
    if rows.lanes_are_features:
        x[0] = values[entry]
    else:
        fill(x, get(values, entry))


cdef inline void raise_to(vector* lanes, double least) noexcept nogil:
    if vector is double:
        lanes[0] = max(lanes[0], least)
    else:
        lanes[0] = at_least(lanes[0], least)


cpdef inline (double, double) probit_slopes(
    double label, double mean, double variance
) noexcept nogil:
    """α and β, the slope and the negated curvature of log Φ(label · mean / √variance) in mean."""
    cdef double scale = 1 / sqrt(variance), z = label * mean * scale, ratio, excess = 0
    cdef int k
    if label == 0 or z > 8:
        return 0, 0
    if z > -10:
        ratio = sqrt(2 / M_PI) / erfcx(-z * M_SQRT1_2)  # N(z) / Φ(z)
        excess = ratio + z
    else:
        # ratio + z would cancel, so Laplace's continued fraction gives it directly.
        for k in range(12, 0, -1):
            excess = k / (excess - z)
        ratio = excess - z
    return label * ratio * scale, ratio * excess * scale * scale


cdef inline bint has_label(const signed char* labels, int n_lanes) noexcept nogil:
    cdef int lane
    for lane in range(n_lanes):
        if labels[lane]:
            return True
    return False


cdef inline void look_ahead(
    const vector* sites, const Rows* rows, const Visit* visit, Py_ssize_t i
) noexcept nogil:
    """Rows come in random order, so short ones would spend most of their time on cache misses."""
    cdef Py_ssize_t entry, row = visit.order[min(i + 6, visit.n_rows - 1)]
    prefetch(rows.starts + row)
    prefetch(visit.labels + row * visit.label_stride)
    entry = rows.starts[visit.order[min(i + 3, visit.n_rows - 1)]]
    prefetch(rows.slots + entry)
    if rows.lanes_are_features:
        for entry in range(entry, entry + 4):
            prefetch(<const vector*>rows.values + entry)
            prefetch(sites + 2 * entry)


cdef inline void update_rows(vector* state, Rows rows, Visit visit) noexcept nogil:
    """Match the moments of each row in turn, and update its sites and their sums."""
    cdef int lane, n_lanes = sizeof(vector) // (4 if vector is Floats else 8)
    cdef Py_ssize_t i, row, entry, first, last
    cdef vector x, u, w, gain, tau, nu, mean, variance, alpha, beta, steps
    cdef vector* sites = <vector*>visit.sites
    cdef vector* upcoming
    cdef vector* weight
    cdef vector* cavities
    cdef vector* cavity
    cdef const signed char* labels
    cdef double row_mean, row_variance
    cdef (double, double) slopes
    fill(&alpha, 0)
    fill(&beta, 0)
    fill(&steps, visit.step)

    for i in range(visit.n_rows):
        look_ahead(sites, &rows, &visit, i)
        row = visit.order[i]
        labels = visit.labels + row * visit.label_stride
        if not (rows.lanes_are_features or has_label(labels, n_lanes)):
            continue
        first, last = rows.starts[row], rows.starts[row + 1]
        # Each of the two passes fetches half of the next row's sites.
        upcoming = sites + 2 * rows.starts[visit.order[min(i + 1, visit.n_rows - 1)]]

        # A weight's cavity, with variance v and mean m, adds u = x² v to the variance of the
        # row's score and w = x m to its mean.
        fill(&mean, 0)
        fill(&variance, 0)
        # Only damping needs the old sites again. Otherwise u and w borrow their place in cache.
        cavity = cavities = <vector*>visit.cavities if visit.is_damped else sites + 2 * first
        for entry in range(first, last):
            prefetch(upcoming)
            upcoming += 1
            read_entry(&x, &rows, entry)
            weight = state + FIELDS * <Py_ssize_t>rows.slots[entry]
            tau = weight[SUM_TAU] - sites[2 * entry]
            nu = weight[SUM_NU] - sites[2 * entry + 1]
            weight[SUM_TAU] = tau
            weight[SUM_NU] = nu
            raise_to(&tau, visit.least_tau)
            gain = x / (weight[PRIOR_TAU] + tau)
            u = gain * x
            w = gain * (weight[PRIOR_NU] + nu)
            cavity[0] = u
            cavity[1] = w
            cavity += 2
            variance = variance + u
            mean = mean + w

        if rows.lanes_are_features:
            row_mean, row_variance = 0, visit.noise
            for lane in range(n_lanes):
                row_mean += get(&mean, lane)
                row_variance += get(&variance, lane)
            slopes = probit_slopes(labels[0], row_mean, row_variance)
            fill(&alpha, slopes[0])
            fill(&beta, slopes[1])
        else:
            for lane in range(n_lanes):
                row_variance = visit.noise + get(&variance, lane)
                slopes = probit_slopes(labels[lane], get(&mean, lane), row_variance)
                put(&alpha, lane, slopes[0])
                put(&beta, lane, slopes[1])

        cavity = cavities
        for entry in range(first, last):
            prefetch(upcoming)
            upcoming += 1
            read_entry(&x, &rows, entry)
            weight = state + FIELDS * <Py_ssize_t>rows.slots[entry]
            gain = 1 - beta * cavity[0]
            raise_to(&gain, visit.least_shrinkage)
            gain = x / gain
            tau = gain * (beta * x)
            nu = gain * (alpha + beta * cavity[1])
            cavity += 2
            if visit.is_damped:
                tau = sites[2 * entry] + steps * (tau - sites[2 * entry])
                nu = sites[2 * entry + 1] + steps * (nu - sites[2 * entry + 1])
            weight[SUM_TAU] = weight[SUM_TAU] + tau
            weight[SUM_NU] = weight[SUM_NU] + nu
            sites[2 * entry] = tau
            sites[2 * entry + 1] = nu


cdef dispatched visit_rows(vector* state, Rows rows, Visit visit) noexcept nogil:
    # Each call is inlined with these flags known, which takes their tests out of the inner loops.
    if visit.is_damped:
        update_rows(state, rows, visit)
    elif rows.lanes_are_features:
        update_rows(state, rows, visit)
    else:
        update_rows(state, rows, visit)


def aligned_zeros(size, dtype):
    """Zeros that start on a cache line, so that no vector straddles two."""
    padded = np.zeros(size + 64, dtype)
    return padded[-padded.ctypes.data % 64 // padded.itemsize:][:size]


cdef void* address(array) except? NULL:
    return <void*><size_t>array.ctypes.data


@cython.final
cdef class Sites:
    """The sites of all tasks, for the length of one fit. The intercept is the last weight."""

    cdef object layout, arrays
    cdef Rows rows
    cdef Visit first_block
    cdef char* state
    cdef bint is_single, is_shared
    cdef Py_ssize_t n_tasks, n_features, n_weights, n_lanes, vector_bytes, n_slots, n_entries
    cdef double slab_variance
    # A weight's first number in the state is at task_offsets[task] + weight_offsets[weight].
    cdef const Py_ssize_t[::1] task_offsets, weight_offsets
    cdef double[:, ::1] means

    def __init__(
        self, layout, *, double slab_variance, double inclusion_prior, double noise, double step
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
        self.rows = Rows(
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
            state[intercepts + PRIOR_TAU * self.n_lanes] = 1 / INTERCEPT_VARIANCE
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
            put(<Floats*>self.state, weight + field * self.n_lanes, value)
        else:
            put(<double*>self.state, weight + field * self.n_lanes, value)

    cdef void visit(self, Py_ssize_t block, const Py_ssize_t* order, Py_ssize_t n) noexcept nogil:
        cdef Visit visit = self.first_block
        cdef char* state = self.state + block * self.n_slots * FIELDS * self.vector_bytes
        visit.order, visit.n_rows = order, n
        if self.is_shared:
            visit.sites = <char*>visit.sites + block * self.n_entries * 2 * self.vector_bytes
            visit.labels += block * self.n_lanes
        if self.is_single:
            visit_rows(<Floats*>state, self.rows, visit)
        elif self.n_lanes > 1:
            visit_rows(<Doubles*>state, self.rows, visit)
        else:
            visit_rows(<double*>state, self.rows, visit)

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
