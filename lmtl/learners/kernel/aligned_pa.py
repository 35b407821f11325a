"""Passive-aggressive learning, with task relations read from the class means."""

from lmtl.learners.kernel._alignment import AlignedRelation
from lmtl.learners.kernel._machine import Machine
from lmtl.learners.kernel._steps import PassiveAggressiveStep
from lmtl.learners.kernel.base import KernelLearner, Moderate, PriorRelation
from lmtl.learners.kernel.spaces import Space
from lmtl.parameters import parameters


@parameters
class AlignedPA(KernelLearner):
    """Relates two tasks by the cosine between their differences of class means.

    This is lmtl's own extension. The means take in every example, not only the mistakes, so with
    the RBF kernel all examples are kept, whatever `n_support_` says.

    Parameters
    ----------
    aggressiveness : float
        C, the largest weight of one example. Lower it for noisy labels.
    prior_relation : float in [0, 1)
        The relation is this, plus the cosine times the remainder to 1.

    Examples
    --------
    >>> from lmtl.data_loaders import load
    >>> data = load("grouped-stream", problem="classification")
    >>> model = AlignedPA().fit(data.X[::8], data.y[::8], data.tasks[::8])
    >>> print((model.predict(data.X[1::2], data.tasks[1::2]) == data.y[1::2]).mean().round(4))
    0.7168
    """

    aggressiveness: Moderate = 10.0
    prior_relation: PriorRelation = 0.0

    grid = frozendict(prior_relation=(0.0, 0.5, 0.9), aggressiveness=(0.1, 1.0, 10.0))
    _task_matrices = 5

    def _assemble(self, space: Space) -> Machine:
        step = PassiveAggressiveStep(max(1.0, self.margin), self.aggressiveness)
        return Machine(space.sums(), step, AlignedRelation(self.prior_relation, space.sums()), None)
