"""Alternating structure optimisation, in its convex relaxation."""

from lmtl.learners.batch.ccmtl import CCMTL


class CASO(CCMTL):
    """Draws the tasks' weights towards a shared subspace of `n_groups` dimensions.

    CASO relaxes a subspace of the features where cCMTL relaxes a clustering of the tasks. Both
    penalties are the same function of the weights' singular values, so the parameters and the
    fitted model are those of `CCMTL`.

    Examples
    --------
    >>> X, Y = [[1, 0], [0, 1]], [[6.0, 0.0], [0.0, 3.0]]
    >>> model = CASO(penalty=0.5, n_groups=1, fit_intercept=False, scale=False).fit(X, Y)
    >>> model.predict([[1, 1]]).round(2)
    array([[3., 1.]])

    References
    ----------
    Chen, Tang, Liu and Ye (2009). A convex formulation for learning shared structures from
    multiple tasks. International Conference on Machine Learning, 137–144.
    """
