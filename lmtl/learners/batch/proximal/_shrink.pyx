"""Proximal maps, in place: V becomes argmin_W ½ Σ metric·(W − V)² + Ω(W). Rows are tasks."""

from cpython.mem cimport PyMem_Calloc, PyMem_Free
from libc.math cimport copysign, fabs, sqrt


cdef double* zeros(Py_ssize_t n) except NULL:
    cdef double* memory = <double*>PyMem_Calloc(n, sizeof(double))
    if not memory:
        raise MemoryError
    return memory


def shrink_lengths(double[:, ::1] V, const double[:, ::1] metric, double strength):
    """Ω = strength Σ_j ‖W_j‖₂. All tasks have one metric."""
    cdef Py_ssize_t t, j, d = V.shape[1]
    cdef double* kept = zeros(d)
    cdef double length
    for t in range(V.shape[0]):
        for j in range(d):
            kept[j] += V[t, j] * V[t, j]
    for j in range(d):
        length = metric[0, j] * sqrt(kept[j])
        kept[j] = 1 - strength / length if length > strength else 0
    for t in range(V.shape[0]):
        for j in range(d):
            V[t, j] *= kept[j]
    PyMem_Free(kept)


def shrink_dirty(double[:, ::1] V, const double[:, ::1] metric, double shared, double own):
    """Ω = min over B + S = W of shared Σ_j ‖B_j‖_∞ + own ‖S‖₁. All tasks have one metric.

    A column loses its projection onto the dual ball, {‖g‖₁ ≤ shared, ‖g‖_∞ ≤ own}: each entry
    gives up what it has above a common level, but no more than `own`.
    """
    cdef Py_ssize_t t, j, n, n_tasks = V.shape[0], d = V.shape[1]
    cdef double* caps = zeros(3 * d + n_tasks)
    cdef double* given = caps + d
    cdef double* levels = given + d
    cdef double* sizes = levels + d
    for j in range(d):
        caps[j] = own / metric[0, j]
    for t in range(n_tasks):
        for j in range(d):
            given[j] += min(fabs(V[t, j]), caps[j])
    for j in range(d):
        if given[j] * metric[0, j] > shared:
            n = 0
            for t in range(n_tasks):
                sizes[n] = fabs(V[t, j])
                n += sizes[n] > 0
            levels[j] = find_level(sizes, n, caps[j], shared / metric[0, j])
    for t in range(n_tasks):
        for j in range(d):
            V[t, j] = copysign(
                max(min(fabs(V[t, j]), levels[j]), fabs(V[t, j]) - caps[j]), V[t, j]
            )
    PyMem_Free(caps)


cdef double find_level(const double* sizes, Py_ssize_t n, double cap, double total) noexcept:
    """Where Σ clip(sizes − level, 0, cap) = total, by Newton's method within a bracket."""
    cdef Py_ssize_t i, n_sloping
    cdef double above, excess, low = 0, high = 0, level = 0
    for i in range(n):
        high = max(high, sizes[i])
        level += sizes[i]
    level = max((level - total) / n, 0.0)
    while high - low > 1e-15 * high:
        excess, n_sloping = -total, 0
        for i in range(n):
            above = sizes[i] - level
            excess += min(max(above, 0.0), cap)
            n_sloping += (above > 0) & (above <= cap)
        if fabs(excess) <= 1e-14 * (total + n_sloping * level):
            break
        if excess > 0:
            low = level
        else:
            high = level
        level += excess / n_sloping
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
