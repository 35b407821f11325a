"""MTLF: all tasks select one set of features."""

import numpy as np

from lmtl.arrays import FloatArray
from lmtl.learners.ep.base import Prior
from lmtl.learners.ep.selection import SelectingLearner, Switches


class MTLF(SelectingLearner):
    """Probit models that share one switch a feature, while each task has its own weights.

    The parameters and attributes are those of `SelectingLearner` and `EPLearner`.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(60, 3))
    >>> MTLF().fit(X, X[:, :2] > 0).inclusion_probabilities_.round(1)
    array([[1. , 1. , 0.1],
           [1. , 1. , 0.1]])
    >>> from lmtl.data_loaders import load
    >>> data = load("grouped-stream", problem="classification")
    >>> model = MTLF().fit(data.X[::8], data.y[::8], data.tasks[::8])
    >>> print((model.predict(data.X[1::2], data.tasks[1::2]) == data.y[1::2]).mean().round(4))
    0.6796

    References
    ----------
    Mishra (2015), chapter 3, where it is called MTL.
    """

    def _prior(self, n_tasks: int, rng: np.random.Generator) -> Prior:
        return SharedSwitches(self)


class SharedSwitches(Switches):
    """A feature's evidence adds up over the tasks."""

    def inclusion(self, evidence: FloatArray, sweep: int) -> FloatArray:
        return np.broadcast_to(super().inclusion(evidence.sum(axis=0), sweep), evidence.shape)
