"""Spike-and-slab priors: a switch for each weight, and a rule for how tasks share switches."""

from scipy.special import expit, logit

from lmtl.arrays import AnyArray, FloatArray, IndexArray
from lmtl.learners.ep._sites import Sites
from lmtl.learners.ep.base import EPLearner, Prior, Step
from lmtl.parameters import Probability, parameters

#: Duplicated features make the switches oscillate, which short late steps stop.
_LATE_SWEEP, _LATE_STEP = 50, 0.2


@parameters
class SelectingLearner(EPLearner):
    """An EP learner whose weights are either drawn from the slab or exactly zero.

    Parameters
    ----------
    inclusion_prior : the prior probability that a switch is on
    prior_step : how far a prior site moves to its new value; at most 0.2 after sweep 50
    """

    inclusion_prior: Probability = 0.5
    prior_step: Step = 0.5

    grid = frozendict(EPLearner.grid, inclusion_prior=(0.05, 0.1, 0.2, 0.5))


class Switches(Prior):
    """Each task has its own switches. A subclass shares them by overriding `inclusion`."""

    n_arrays = 2

    def __init__(self, learner: SelectingLearner) -> None:
        self.rate, self.step = learner.inclusion_prior, learner.prior_step
        self.prior_log_odds = float(logit(self.rate))

    def inclusion(self, evidence: FloatArray, sweep: int) -> FloatArray:
        """The probability that each switch is on, from its log Bayes factor; tasks by features."""
        probabilities: FloatArray = expit(self.prior_log_odds + evidence)
        return probabilities

    def update(self, sites: Sites, sweep: int) -> None:
        self.probabilities = self.inclusion(sites.evidence(), sweep)
        step = self.step if sweep <= _LATE_SWEEP else min(self.step, _LATE_STEP)
        sites.update_priors(self.probabilities, step)

    def findings(self, n_tasks: int, columns: IndexArray) -> dict[str, AnyArray]:
        return {"inclusion_probabilities_": self.probabilities.take(columns, axis=1)}
