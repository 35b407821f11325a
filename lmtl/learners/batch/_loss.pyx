"""The loop over examples. Task t owns the examples from starts[t] up to starts[t + 1]."""

from lmtl.learners.compiled._logistic cimport curvature, odds_at, slope, summed_loss


def mean_losses(
    double[::1] scores,
    double[::1] curvatures,
    const double[::1] y,
    const Py_ssize_t[::1] starts,
    const double[::1] weights,
    bint regression,
):
    """Σ_t weights[t] Σ_i loss(scores[i], y[i]). A class of 0 or a target of NaN is no label.

    Each score is replaced by the first derivative, and `curvatures` receives the second.
    """
    cdef Py_ssize_t t, i, first, end
    cdef double total = 0, loss, weight, miss
    cdef double* odds = &curvatures[0]
    with nogil:
        for t in range(weights.shape[0]):
            loss, weight, first, end = 0, weights[t], starts[t], starts[t + 1]
            if regression:
                for i in range(first, end):
                    miss = scores[i] - y[i] if y[i] == y[i] else 0
                    loss += miss * miss
                    scores[i], curvatures[i] = 2 * weight * miss, 2 * weight * (y[i] == y[i])
            else:
                for i in range(first, end):
                    odds[i] = odds_at(scores[i]) if y[i] else 0
                loss = summed_loss(&y[first], &scores[first], odds + first, end - first)
                for i in range(first, end):
                    scores[i] = slope(weight, y[i], scores[i], odds[i])
                    curvatures[i] = curvature(weight, odds[i])
            total += weight * loss
    return total
