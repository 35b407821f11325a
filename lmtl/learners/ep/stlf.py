"""EP-STLF: each task selects its own features."""

import numpy as np

from lmtl.learners.ep.base import Prior
from lmtl.learners.ep.selection import SelectingLearner, Switches


class EPSTLF(SelectingLearner):
    """One probit model a task, with a spike-and-slab prior and nothing shared.

    The parameters and attributes are those of `SelectingLearner` and `EPLearner`.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(60, 3))
    >>> EPSTLF().fit(X, X[:, :2] > 0).inclusion_probabilities_.round(1)
    array([[1. , 0.3, 0.2],
           [0.2, 1. , 0.2]])
    >>> from lmtl.data_loaders import load
    >>> data = load("grouped-stream", problem="classification")
    >>> model = EPSTLF().fit(data.X[::8], data.y[::8], data.tasks[::8])
    >>> print((model.predict(data.X[1::2], data.tasks[1::2]) == data.y[1::2]).mean().round(4))
    0.6632

    References
    ----------
    Mishra (2015), chapter 3.
    """

    shares_between_tasks = False

    def _prior(self, n_tasks: int, rng: np.random.Generator) -> Prior:
        return Switches(self)
