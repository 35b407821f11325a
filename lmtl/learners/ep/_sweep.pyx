"""EP's pass over the samples, for a probit likelihood and a factorised posterior.

τ is a precision, and ν a precision times a mean. `_sites` holds the state that this updates.
"""

from libc.math cimport M_PI, M_SQRT1_2, sqrt
from libc.string cimport memset
from scipy.special.cython_special cimport erfcx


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

LANES = {"float32": sizeof(Floats) // sizeof(float), "float64": sizeof(Doubles) // sizeof(double)}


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


cdef inline void read_entry(vector* x, const PackedRows* rows, Py_ssize_t entry) noexcept nogil:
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
    const vector* sites, const PackedRows* rows, const Visit* visit, Py_ssize_t i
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


cdef inline void update_rows(vector* state, PackedRows rows, Visit visit) noexcept nogil:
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


cdef dispatched visit_rows(vector* state, PackedRows rows, Visit visit) noexcept nogil:
    # Each call is inlined with these flags known, which takes their tests out of the inner loops.
    if visit.is_damped:
        update_rows(state, rows, visit)
    elif rows.lanes_are_features:
        update_rows(state, rows, visit)
    else:
        update_rows(state, rows, visit)


cdef void visit_block(
    void* state, PackedRows rows, Visit visit, bint is_single, Py_ssize_t n_lanes
) noexcept nogil:
    if is_single:
        visit_rows(<Floats*>state, rows, visit)
    elif n_lanes > 1:
        visit_rows(<Doubles*>state, rows, visit)
    else:
        visit_rows(<double*>state, rows, visit)
