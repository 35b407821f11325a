# The logistic loss log(1 + exp(−y·score)) of a label y = ±1, and its derivatives in the score.
# All take the odds of the less likely label, exp(−|score|), so one exponential serves them all.

from libc.math cimport copysign, exp, fabs, log, log1p


cdef inline double log_odds(double score) noexcept nogil:
    """Kept far from where the odds would be slow, subnormal numbers."""
    return max(-fabs(score), -200.0)


cdef inline double odds_at(double score) noexcept nogil:
    return exp(log_odds(score))


cdef inline double loss(double y, double score, double odds) noexcept nogil:
    return (fabs(y * score) - y * score) / 2 + log1p(odds)


cdef inline double summed_loss(
    const double* y, const double* scores, const double* odds, Py_ssize_t n
) noexcept nogil:
    """With one logarithm for a thousand examples, and so blind to losses under 10⁻¹⁶."""
    cdef Py_ssize_t i
    cdef double margin, total = 0, product = 1
    for i in range(n):
        margin = y[i] * scores[i]
        total += (fabs(margin) - margin) / 2
        product *= 1 + odds[i]
        if product > 1e300:
            total += log(product)
            product = 1
    return total + log(product)


cdef inline double slope(double weight, double y, double score, double odds) noexcept nogil:
    cdef double is_right = (1 + y * copysign(1, score)) / 2  # a branch would be hard to predict
    return -weight * y * (1 / (1 + odds)) * (is_right * odds + (1 - is_right))


cdef inline double curvature(double weight, double odds) noexcept nogil:
    cdef double likelier = 1 / (1 + odds)
    return weight * odds * likelier * likelier


cdef inline double root_curvature(double root_weight, double root_odds) noexcept nogil:
    """Without a square root, which would cost 5% of a fit with few features."""
    return root_weight * root_odds * (1 / (1 + root_odds * root_odds))
