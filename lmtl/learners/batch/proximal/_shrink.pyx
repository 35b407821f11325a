"""Proximal maps, in place: V becomes argmin_W ½ Σ metric·(W − V)² + Ω(W). Rows are tasks."""

from cpython.mem cimport PyMem_Calloc, PyMem_Free
from libc.math cimport copysign, fabs, sqrt


cdef double* zeros(Py_ssize_t n) except NULL:
    cdef double* memory = <double*>PyMem_Calloc(n, sizeof(double))
    if not memory:
        raise MemoryError
    return memory


def shrink_lengths(double[:, ::1] V, const double[:, ::1] metric, double strength):
    """Ω = strength Σ_j ‖W_j‖₂.

    An entry keeps the share h·r / (h·r + strength), where h is its metric and r is the length that
    its column ends with.
    """
    cdef Py_ssize_t t, j, n, n_tasks = V.shape[0], d = V.shape[1]
    cdef double* lengths = zeros(d + 2 * n_tasks)
    cdef double* pulls = lengths + d
    cdef double* metrics = pulls + n_tasks
    cdef double pull
    for t in range(n_tasks):
        for j in range(d):
            pull = metric[t, j] * V[t, j]
            lengths[j] += pull * pull
    for j in range(d):
        n = 0
        for t in range(n_tasks if lengths[j] > strength * strength else 0):
            pulls[n], metrics[n] = metric[t, j] * V[t, j], metric[t, j]
            n += V[t, j] != 0
        lengths[j] = find_length(pulls, metrics, n, strength) if n else 0
    for t in range(n_tasks):
        for j in range(d):
            pull = metric[t, j] * lengths[j]
            V[t, j] *= pull / (pull + strength)
    PyMem_Free(lengths)


cdef double find_length(
    const double* pulls, const double* metrics, Py_ssize_t n, double strength
) noexcept:
    """The r at which pulls / (metrics·r + strength) has length 1.

    The length's inverse is concave in r and nearly linear, so Newton's method rises to it fast.
    """
    cdef Py_ssize_t i
    cdef double inverse, square, total, falling, step, r = 0
    while True:
        total = falling = 0
        for i in range(n):
            inverse = 1 / (metrics[i] * r + strength)
            square = (pulls[i] * inverse) * (pulls[i] * inverse)
            total += square
            falling += square * metrics[i] * inverse
        step = (sqrt(total) - 1) * total / falling
        if not step > 1e-8 * r:
            return max(r + step, 0.0)
        r += step


def shrink_dirty(double[:, ::1] V, const double[:, ::1] metric, double shared, double own):
    """Ω = min over B + S = W of shared Σ_j ‖B_j‖_∞ + own ‖S‖₁.

    A column loses its projection onto the dual ball, {‖g‖₁ ≤ shared, ‖g‖_∞ ≤ own}: each entry
    gives up what it has above a common level, but no more than `own` over its metric.
    """
    cdef Py_ssize_t t, j, n, n_tasks = V.shape[0]
    cdef double* sizes = zeros(2 * n_tasks)
    cdef double* metrics = sizes + n_tasks
    cdef double size, level
    for j in range(V.shape[1]):
        n = 0
        for t in range(n_tasks):
            sizes[n], metrics[n] = fabs(V[t, j]), metric[t, j]
            n += V[t, j] != 0
        level = find_level(sizes, metrics, n, own, shared)
        for t in range(n_tasks):
            size = fabs(V[t, j])
            V[t, j] = copysign(max(min(size, level), size - own / metric[t, j]), V[t, j])
    PyMem_Free(sizes)


cdef double find_level(
    const double* sizes, const double* metrics, Py_ssize_t n, double cap, double total
) noexcept:
    """The least level ≥ 0 at which Σ clip(metrics·(sizes − level), 0, cap) ≤ total.

    The sum is piecewise linear, so Newton's method within a bracket ends on the right piece.
    """
    cdef Py_ssize_t i
    cdef double above, excess, falling, low = 0, high = 0, level = 0
    for i in range(n):
        high = max(high, sizes[i])
    cdef double precision = 1e-15 * high
    while high - low > precision:
        excess, falling = -total, 0
        for i in range(n):
            above = metrics[i] * (sizes[i] - level)
            excess += min(max(above, 0.0), cap)
            falling += metrics[i] * ((above > 0) & (above <= cap))
        if fabs(excess) <= 1e-14 * (total + falling * level):
            break
        if excess > 0:
            low = level
        else:
            high = level
        level += excess / falling
        if not low < level < high:
            level = (low + high) / 2
    return level


def shrink_to_mean(double[:, ::1] V, const double[:, ::1] metric, double own, double shared):
    """Ω = min over w₀ of ½ own Σ_t ‖w_t − w₀‖² + ½ shared ‖w₀‖²."""
    cdef Py_ssize_t t, j, d = V.shape[1]
    cdef double* centre = zeros(2 * d)
    cdef double* votes = centre + d
    cdef double vote
    for t in range(V.shape[0]):
        for j in range(d):
            vote = metric[t, j] / (metric[t, j] + own)
            centre[j] += vote * V[t, j]
            votes[j] += vote
    for j in range(d):
        centre[j] /= votes[j] + shared / own
    for t in range(V.shape[0]):
        for j in range(d):
            V[t, j] = centre[j] + metric[t, j] / (metric[t, j] + own) * (V[t, j] - centre[j])
    PyMem_Free(centre)
