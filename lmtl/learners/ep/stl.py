"""EP-STL: Bayesian probit regression, with nothing shared between tasks."""

import numpy as np

from lmtl.learners.ep.base import EPLearner, Prior


class EPSTL(EPLearner):
    """One probit model a task, with a Gaussian prior on every weight.

    The parameters and attributes are those of `EPLearner`.

    Examples
    --------
    >>> model = EPSTL(fit_intercept=False, scale=False).fit([[1, 2]], [1], classes=[0, 1])
    >>> model.coef_.round(4)
    array([[0.3257, 0.6515]])
    >>> from lmtl.data_loaders import load
    >>> data = load("grouped-stream", problem="classification")
    >>> model = EPSTL().fit(data.X[::8], data.y[::8], data.tasks[::8])
    >>> print((model.predict(data.X[1::2], data.tasks[1::2]) == data.y[1::2]).mean().round(4))
    0.6711

    References
    ----------
    Mishra (2015), chapter 3.
    """

    shares_between_tasks = False

    def _prior(self, n_tasks: int, rng: np.random.Generator) -> Prior:
        return Prior()
