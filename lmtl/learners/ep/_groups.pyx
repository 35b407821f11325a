"""The task-by-task loops that put tasks into groups: MTLC0's soft and hard rules."""

from libc.math cimport INFINITY, exp, fabs, log, sqrt

import numpy as np


cdef extern from "lanes.h":
    ctypedef void dispatched

#: Evidence and cavity log-odds are clipped to this size in the soft rule.
LOG_ODDS_LIMIT = 30.0
#: A group's odds are held as a number up to this log, and the rest as a surplus log.
HELD_LOG_ODDS = 200.0

cdef double MOST_ODDS = exp(LOG_ODDS_LIMIT), LEAST_ODDS = 1 / MOST_ODDS
cdef double MOST_LOG = HELD_LOG_ODDS, MOST_HELD = exp(MOST_LOG), LEAST_HELD = 1 / MOST_HELD


cdef inline double clip(double value, double low, double high) noexcept nogil:
    return min(max(value, low), high)


cdef dispatched find_cavities(
    const double* odds, const double* message, double* cavity, Py_ssize_t d
) noexcept nogil:
    cdef double low = LEAST_ODDS, high = MOST_ODDS
    cdef Py_ssize_t j
    for j in range(d):
        cavity[j] = clip(odds[j] / message[j], low, high)


cdef double log_marginal(const double* factor, const double* cavity, Py_ssize_t d) noexcept nogil:
    """Σ log((1 + o B) / (1 + o)) over the features, for cavity odds o and Bayes factors B."""
    cdef double total = 0, above = 1, below = 1
    cdef Py_ssize_t j
    for j in range(d):
        above *= 1 + cavity[j] * factor[j]
        below *= 1 + cavity[j]
        if above > 1e250 or below > 1e250:
            total += log(above / below)
            above = below = 1
    return total + log(above / below)


cdef dispatched send_messages(
    const double* factor,
    const double* cavity,
    double own,
    double others,
    double* message,
    double* odds,
    double* inclusion,
    Py_ssize_t d,
) noexcept nogil:
    """Move one task's messages to one group halfway, given its membership and the others'."""
    cdef double on, off, change
    cdef Py_ssize_t j
    for j in range(d):
        on = cavity[j] * factor[j]
        inclusion[j] = min(inclusion[j] + own * on / (1 + on), 1.0)
    for j in range(d):
        off = own * (1 + cavity[j])
        on = off * factor[j]
        change = others * (1 + cavity[j] * factor[j])
        change = sqrt((on + change) / ((off + change) * message[j]))
        message[j] *= change
        odds[j] *= change


cdef void keep_in_range(double* odds, double* surplus, Py_ssize_t d) noexcept nogil:
    cdef double log_odds, held
    cdef Py_ssize_t j
    for j in range(d):
        if surplus[j] != 0 or not LEAST_HELD < odds[j] < MOST_HELD:
            log_odds = log(odds[j]) + surplus[j]
            held = clip(log_odds, -MOST_LOG, MOST_LOG)
            odds[j], surplus[j] = exp(held), log_odds - held


def update_soft(
    const double[:, ::1] factors,
    double[:, :, ::1] messages,
    double[:, ::1] odds,
    double[:, ::1] surplus,
    double[:, ::1] memberships,
):
    """Update each task's memberships and messages; return its inclusion probabilities.

    Bayes factors (tasks by features), messages (tasks by groups by features) and the groups' odds
    are plain numbers, not logs, so that the inner loops need no exp or log.
    """
    cdef Py_ssize_t n_tasks = factors.shape[0], d = factors.shape[1], n_groups = odds.shape[0]
    result = np.zeros((n_tasks, d))
    cdef double[:, ::1] inclusion = result, cavities = np.empty((n_groups, d))
    cdef Py_ssize_t t, k, other
    cdef double* member
    cdef double best, total, others
    with nogil:
        for t in range(n_tasks):
            member, best, total = &memberships[t, 0], -INFINITY, 0
            for k in range(n_groups):
                find_cavities(&odds[k, 0], &messages[t, k, 0], &cavities[k, 0], d)
                member[k] = log_marginal(&factors[t, 0], &cavities[k, 0], d)
                best = max(best, member[k])
            for k in range(n_groups):
                member[k] = exp(member[k] - best)
                total += member[k]
            for k in range(n_groups):
                member[k] /= total
            for k in range(n_groups):
                others = 0  # summed, because 1 − member[k] would cancel
                for other in range(n_groups):
                    others += member[other] if other != k else 0
                send_messages(
                    &factors[t, 0], &cavities[k, 0], member[k], others,
                    &messages[t, k, 0], &odds[k, 0], &inclusion[t, 0], d,
                )
                keep_in_range(&odds[k, 0], &surplus[k, 0], d)
    return result


cdef double softplus_sum(
    const double* log_odds, const double* evidence, double sign, Py_ssize_t d
) noexcept nogil:
    """Σ log(1 + exp(log_odds + sign · evidence)): a group's log marginal, up to a constant."""
    cdef double total = 0, product = 1, value
    cdef Py_ssize_t j
    for j in range(d):
        value = log_odds[j] + sign * evidence[j]
        total += max(value, 0.0)
        product *= 1 + exp(-fabs(value))
        if product > 1e250:
            total += log(product)
            product = 1
    return total + log(product)


def update_hard(const double[:, ::1] evidence, double[:, ::1] log_odds, Py_ssize_t[::1] groups):
    """Move each task to the group whose marginal it raises most; in a tie it stays."""
    cdef Py_ssize_t t, j, k, own, best, d = evidence.shape[1], n_groups = log_odds.shape[0]
    cdef double[::1] current = np.empty(n_groups), changed = np.empty(n_groups)
    cdef double gain
    with nogil:
        for k in range(n_groups):
            current[k] = softplus_sum(&log_odds[k, 0], &evidence[0, 0], 0, d)
        for t in range(evidence.shape[0]):
            best = own = groups[t]
            for k in range(n_groups):
                changed[k] = softplus_sum(&log_odds[k, 0], &evidence[t, 0], 1 - 2 * (k == own), d)
            gain = current[own] - changed[own]
            for k in range(n_groups):
                if k != own and changed[k] - current[k] > gain + 1e-10 * (1 + changed[k]):
                    best, gain = k, changed[k] - current[k]
            if best != own:
                groups[t], current[own], current[best] = best, changed[own], changed[best]
                for j in range(d):
                    log_odds[own, j] -= evidence[t, j]
                    log_odds[best, j] += evidence[t, j]
