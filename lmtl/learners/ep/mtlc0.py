"""MTLC0: each group of tasks selects one set of features."""

from typing import Literal

import numpy as np
from scipy.special import expit

from lmtl.arrays import FloatArray, IndexArray
from lmtl.learners.ep._groups import HELD_LOG_ODDS, LOG_ODDS_LIMIT, update_hard, update_soft
from lmtl.learners.ep.base import Prior
from lmtl.learners.ep.grouping import GroupedSwitches, GroupingLearner
from lmtl.parameters import parameters


@parameters
class MTLC0(GroupingLearner):
    """Probit models in groups, with one switch for each group and feature.

    The other parameters and the attributes are those of `GroupingLearner`, `SelectingLearner`
    and `EPLearner`.

    Parameters
    ----------
    assignment : "soft" infers each task's group by EP, as in the thesis. "hard" puts each task
        in its best group, which keeps the groups apart when the evidence is weak.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(60, 3))
    >>> Y = X[:, [0, 0, 1, 1]] * [1, -1, 1, -1] > 0
    >>> model = MTLC0(n_groups=2).fit(X, Y)
    >>> model.task_groups_.tolist()
    [0, 0, 1, 1]
    >>> model.group_inclusion_probabilities_.round(1)
    array([[1. , 0.2, 0.1],
           [0.2, 1. , 0.1]])
    >>> from lmtl.data_loaders import load
    >>> data = load("grouped-stream", problem="classification")
    >>> model = MTLC0().fit(data.X[::8], data.y[::8], data.tasks[::8])
    >>> print((model.predict(data.X[1::2], data.tasks[1::2]) == data.y[1::2]).mean().round(4))
    0.6766

    References
    ----------
    Mishra (2015), chapter 4.
    """

    assignment: Literal["soft", "hard"] = "soft"

    def _prior(self, n_tasks: int, rng: np.random.Generator) -> Prior:
        return (SoftGroups if self.assignment == "soft" else HardGroups)(self, n_tasks, rng)


class SoftGroups(GroupedSwitches):
    """Each task sends each group's switches a message, weighted by its membership."""

    def start(self, evidence: FloatArray) -> None:
        # From a symmetric start, the groups would never separate.
        shares = 0.9 * self.memberships + 0.1 / self.n_groups
        messages = shares[:, :, None] * evidence.clip(-LOG_ODDS_LIMIT, LOG_ODDS_LIMIT)[:, None]
        log_odds = self.prior_log_odds + messages.sum(axis=0)
        held = log_odds.clip(-HELD_LOG_ODDS, HELD_LOG_ODDS)
        self.messages = np.exp(messages, out=messages)
        self.odds: FloatArray = np.exp(held)
        self.surplus = log_odds - held

    def regroup(self, evidence: FloatArray) -> FloatArray:
        factors = np.exp(evidence.clip(-LOG_ODDS_LIMIT, LOG_ODDS_LIMIT))
        return update_soft(factors, self.messages, self.odds, self.surplus, self.memberships)

    def group_inclusion(self) -> FloatArray:
        return self.odds / (1 + self.odds)


class HardGroups(GroupedSwitches):
    """Each task belongs to one group, within which the evidence adds up."""

    def start(self, evidence: FloatArray) -> None:
        self.groups: IndexArray = self.memberships.argmax(axis=1)

    def regroup(self, evidence: FloatArray) -> FloatArray:
        self.log_odds = self.prior_log_odds + self.memberships.T @ evidence
        update_hard(evidence, self.log_odds, self.groups)
        self.memberships = self.one_hot(self.groups)
        return self.group_inclusion()[self.groups]

    def group_inclusion(self) -> FloatArray:
        inclusion: FloatArray = expit(self.log_odds)
        return inclusion
