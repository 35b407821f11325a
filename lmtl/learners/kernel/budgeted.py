"""What the budgeted baselines share."""

from lmtl.learners.kernel._evictions import Eviction
from lmtl.learners.kernel._machine import Machine
from lmtl.learners.kernel._relations import Relation
from lmtl.learners.kernel._steps import PerceptronStep
from lmtl.learners.kernel.base import KernelLearner, PriorRelation, Size
from lmtl.learners.kernel.spaces import Space
from lmtl.parameters import parameters


@parameters
class BudgetedBaseline(KernelLearner):
    """A single-task budgeted perceptron, run on all tasks at once with fixed task relations.

    Parameters
    ----------
    budget : int
        The most examples that are stored, over all tasks.
    prior_relation : float in [0, 1)
        The weight that a task gives to each other task's examples.
    """

    budget: Size = 100
    prior_relation: PriorRelation = 0.5

    grid = frozendict(prior_relation=(0.0, 0.5))

    def _machine(self, space: Space, eviction: Eviction, margin: float) -> Machine:
        relation = Relation(self.prior_relation)
        return Machine(space.support_set(), PerceptronStep(margin), relation, eviction)
