"""EP-STLF: each task selects its own features."""

import numpy as np

from lmtl.learners.ep.base import Prior
from lmtl.learners.ep.selection import SelectingLearner, Switches
from lmtl.parameters import parameters


@parameters
class EPSTLF(SelectingLearner):
    """One probit model a task, with a spike-and-slab prior and nothing shared.

    The parameters and attributes are those of `SelectingLearner` and `EPLearner`.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(60, 3))
    >>> EPSTLF().fit(X, X[:, :2] > 0).inclusion_probabilities_.round(1)
    array([[1. , 0.3, 0.2],
           [0.2, 1. , 0.2]])

    References
    ----------
    Mishra (2015), chapter 3.
    """

    shares_between_tasks = False

    def _prior(self, n_tasks: int, rng: np.random.Generator) -> Prior:
        return Switches(self)
