"""Accelerated proximal gradient descent: min f(x) + Ω(W), where x is W and then the mean scores.

This is FISTA (Beck and Teboulle, 2009) in a diagonal metric, with a step size that adapts both
ways, and a restart whenever momentum points uphill (O'Donoghue and Candès, 2015).
"""

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport sqrt

from lmtl.learners.batch.proximal._smooth cimport Smooth
from lmtl.learners.compiled._blas cimport dot

cdef double GROWTH = 1.05, BACK_OFF = 0.7, LEAST_SIZE = 1e-12
# A test of the gap costs about one iteration, so tests thin out in a long run.
cdef Py_ssize_t LEAST_WAIT = 4, WAIT_DIVISOR = 8


def descend(
    Smooth loss, penalty, double[::1] x, metric_array, Py_ssize_t max_iter, double tol
):
    """Move x until the duality gap is within tol times the objective.

    Returns the iterations taken, whether they got there, and the loss.
    """
    cdef Py_ssize_t i, iteration, next_test = 1
    cdef Py_ssize_t n = x.shape[0], m = loss.image_size, n_weights = n - loss.n_tasks
    shape = loss.n_tasks, loss.n_features
    points, images = np.zeros((5, n)), np.empty((3, m))
    np.divide(1, metric_array, out=points[4])
    cdef const double[::1] metric = metric_array
    cdef double[:, ::1] point_rows = points, image_rows = images
    cdef double[::1] new = point_rows[0], dual = point_rows[1], ahead = point_rows[2]
    cdef double[::1] gradient = point_rows[3], steps = point_rows[4]
    cdef double[::1] image = image_rows[0], image_new = image_rows[1], image_ahead = image_rows[2]
    W, G = points[0, :n_weights].reshape(shape), points[1, :n_weights].reshape(shape)
    weight_metric = metric_array[:n_weights].reshape(shape)
    shrink = penalty.shrink
    cdef double size = 1, pace = 1, next_pace, momentum, move, moved, uphill, excess
    cdef double value = 0, paid, share, conjugate, room

    loss.map(x, image)
    ahead[:] = x
    image_ahead[:] = image
    for iteration in range(1, max_iter + 1):
        PyErr_CheckSignals()
        loss.gradient(image_ahead, gradient)
        while True:
            for i in range(n):
                new[i] = ahead[i] - size * steps[i] * gradient[i]
            shrink(W, weight_metric, size)
            loss.map(new, image_new)
            moved = uphill = 0
            for i in range(n):
                move = new[i] - ahead[i]
                moved += metric[i] * move * move
                uphill += metric[i] * move * (x[i] - new[i])
            excess = 2 * loss.remainder(&ahead[0], &image_ahead[0], &new[0], &image_new[0])
            if not size * excess > moved * (1 + 1e-9) or size <= LEAST_SIZE:
                break
            size = max(min(BACK_OFF * size, moved / excess), LEAST_SIZE)

        if iteration == next_test or iteration == max_iter:
            next_test += max(LEAST_WAIT, iteration // WAIT_DIVISOR)
            # Shrinking took away a subgradient of Ω, whose product with W is Ω times its degree.
            paid = 0
            for i in range(n_weights):
                paid += new[i] * (metric[i] * (ahead[i] - new[i]) / size - gradient[i])
            paid /= <double>penalty.degree
            value = loss.dual_point(new, image_new, dual)
            share, conjugate = penalty.dual(G)
            room = tol * (value + paid) - paid - conjugate
            room -= share * dot(&dual[0], &new[0], n_weights)
            if room >= 0 and loss.slack(image_new, value, share) <= room:
                x[:] = new
                return iteration, True, value

        if uphill > 0:
            pace = 1
        next_pace = (1 + sqrt(1 + 4 * pace * pace)) / 2
        momentum, pace = (pace - 1) / next_pace, next_pace
        advance(&x[0], &new[0], &ahead[0], momentum, n)
        advance(&image[0], &image_new[0], &image_ahead[0], momentum, m)
        if moved > 0:
            size *= GROWTH
    return max_iter, False, value


def pull(Smooth loss, double[::1] x):
    """The gradient in W that `descend` would test x by."""
    image, out = np.empty(loss.image_size), np.zeros(x.shape[0])
    loss.map(x, image)
    loss.dual_point(x, image, out)
    return out[: len(out) - loss.n_tasks].reshape(loss.n_tasks, loss.n_features)


cdef inline void advance(
    double* old, const double* new, double* ahead, double momentum, Py_ssize_t n
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(n):
        ahead[i] = new[i] + momentum * (new[i] - old[i])
        old[i] = new[i]
