"""MTLC: the tasks of a cluster share the rate at which each feature is selected."""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import softmax

from lmtl.arrays import FloatArray
from lmtl.learners.ep.base import Prior
from lmtl.learners.ep.grouping import GroupedSwitches, GroupingLearner

_LEAST_SPREAD = 1e-6


class MTLC(GroupingLearner):
    """Probit models with their own switches, whose prior rates are shared within a cluster.

    The parameters and attributes are those of `GroupingLearner`, `SelectingLearner` and
    `EPLearner`.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(60, 3))
    >>> Y = X[:, [0, 0, 1, 1]] * [1, -1, 1, -1] > 0
    >>> model = MTLC(n_groups=2).fit(X, Y)
    >>> model.task_groups_.tolist()
    [0, 0, 1, 1]
    >>> model.group_inclusion_probabilities_.round(1)
    array([[0.8, 0.2, 0.2],
           [0.2, 0.8, 0.2]])
    >>> from lmtl.data_loaders import load
    >>> data = load("grouped-stream", problem="classification")
    >>> model = MTLC().fit(data.X[::8], data.y[::8], data.tasks[::8])
    >>> print((model.predict(data.X[1::2], data.tasks[1::2]) == data.y[1::2]).mean().round(4))
    0.6765

    References
    ----------
    Mishra (2015), section 3.2.1. The thesis also calls it MNEP.
    """

    def _prior(self, n_tasks: int, rng: np.random.Generator) -> Prior:
        return ClusteredRates(self, n_tasks, rng)


class ClusteredRates(GroupedSwitches):
    """A mixture of spherical Gaussians clusters what the tasks would select alone."""

    def __init__(self, learner: MTLC, n_tasks: int, rng: np.random.Generator) -> None:
        super().__init__(learner, n_tasks, rng)
        # Empty columns add nothing to the distances, but count in their mean.
        self.n_weights = n_tasks * learner.n_features_in_

    def start(self, evidence: FloatArray) -> None:
        self.rates = np.full((self.n_groups, evidence.shape[1]), self.rate)

    def regroup(self, evidence: FloatArray) -> FloatArray:
        # Negative evidence grows only as a log, so this cannot overflow.
        against = np.exp(-evidence)
        alone = _posterior(self.rate, against)
        distances = cdist(alone, self._means(self.memberships, alone), "sqeuclidean")
        spread = max(float(np.vdot(self.memberships, distances)) / self.n_weights, _LEAST_SPREAD)
        scores = np.log1p(self.memberships.sum(axis=0)) - distances / (2 * spread)
        earlier = _posterior(self.rates[self.memberships.argmax(axis=1)], against)
        self.memberships = softmax(scores, axis=1)
        groups = self.memberships.argmax(axis=1)
        self.rates = self._means(self.one_hot(groups), earlier)
        return _posterior(self.rates[groups], against)

    def group_inclusion(self) -> FloatArray:
        return self.rates

    def _means(self, memberships: FloatArray, inclusion: FloatArray) -> FloatArray:
        """Each cluster's mean, with the inclusion prior counted as one more member."""
        sizes = memberships.sum(axis=0)[:, None]
        means: FloatArray = (self.rate + memberships.T @ inclusion) / (1 + sizes)
        return means


def _posterior(rates: float | FloatArray, against: FloatArray) -> FloatArray:
    """The probability that a switch is on, from its prior and the Bayes factor against it."""
    total = (1 - rates) * against
    total += rates
    return np.divide(rates, total, out=total)
