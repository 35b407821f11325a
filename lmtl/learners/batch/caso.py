"""Alternating structure optimisation, in its convex relaxation."""

from lmtl.learners.batch.ccmtl import CCMTL


class CASO(CCMTL):
    """Draws the tasks' weights towards a shared subspace of `n_groups` dimensions.

    CASO relaxes a subspace of the features where cCMTL relaxes a clustering of the tasks. Both
    penalties are the same function of the weights' singular values, so the parameters and the
    fitted model are those of `CCMTL`.

    Examples
    --------
    >>> from lmtl.data_loaders import load
    >>> data = load("grouped-stream", problem="classification")
    >>> model = CASO(n_groups=2).fit(data.X[::8], data.y[::8], data.tasks[::8])
    >>> print((model.predict(data.X[1::2], data.tasks[1::2]) == data.y[1::2]).mean().round(4))
    0.674

    References
    ----------
    Chen, Tang, Liu and Ye (2009). A convex formulation for learning shared structures from
    multiple tasks. International Conference on Machine Learning, 137–144.
    """
