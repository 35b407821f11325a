"""The loops over examples. Task t owns the examples from starts[t] up to starts[t + 1]."""

from libc.math cimport exp, fabs, log
from scipy.linalg.cython_blas cimport dgemv

cdef double LARGEST_PRODUCT = 1e300


def mean_losses(
    double[::1] scores,
    double[::1] curvatures,
    const double[::1] y,
    const Py_ssize_t[::1] starts,
    const double[::1] weights,
    bint regression,
):
    """Σ_t weights[t] Σ_i loss(scores[i], y[i]), where a NaN in y has no loss.

    Each score is replaced by the first derivative, and `curvatures` receives the second.
    """
    cdef Py_ssize_t t, i
    cdef double total = 0, loss, product, weight, margin, small, share
    with nogil:
        for t in range(weights.shape[0]):
            # The logistic loss is max(−margin, 0) + log(1 + e^−|margin|). Multiplying the
            # factors, each at most 2, leaves one logarithm for a thousand examples.
            loss, product, weight = 0, 1, weights[t]
            for i in range(starts[t], starts[t + 1]):
                if y[i] != y[i]:
                    scores[i] = curvatures[i] = 0
                elif regression:
                    margin = scores[i] - y[i]
                    loss += margin * margin
                    scores[i] = 2 * weight * margin
                    curvatures[i] = 2 * weight
                else:
                    margin = y[i] * scores[i]
                    small = exp(-fabs(margin))
                    share = 1 / (1 + small)
                    loss += (fabs(margin) - margin) / 2
                    product *= 1 + small
                    if product > LARGEST_PRODUCT:
                        loss += log(product)
                        product = 1
                    scores[i] = -weight * y[i] * share * (small if margin > 0 else 1)
                    curvatures[i] = weight * small * share * share
            total += weight * (loss + log(product))
    return total


def multiply_by_task(
    const double[:, ::1] X,
    const Py_ssize_t[::1] starts,
    double[:, ::1] by_task,
    double[::1] by_example,
    bint transposed,
):
    """by_example[task t] = X_t by_task[t], or if transposed, by_task[t] = X_tᵀ by_example[task t].

    No task may be empty.
    """
    cdef Py_ssize_t t
    cdef int n, d = X.shape[1], step = 1
    cdef double one = 1, zero = 0
    cdef double *rows
    cdef double *examples
    with nogil:
        for t in range(by_task.shape[0]):
            n = starts[t + 1] - starts[t]
            rows, examples = <double *> &X[starts[t], 0], &by_example[starts[t]]
            # BLAS reads the rows as columns, so its transposition is the opposite of ours.
            if transposed:
                dgemv("N", &d, &n, &one, rows, &d, examples, &step, &zero, &by_task[t, 0], &step)
            else:
                dgemv("T", &d, &n, &one, rows, &d, &by_task[t, 0], &step, &zero, examples, &step)
