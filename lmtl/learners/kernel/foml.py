"""A multitask perceptron with fixed task relations."""

from lmtl.learners.kernel._engine import Engine
from lmtl.learners.kernel._relations import Relation
from lmtl.learners.kernel._steps import PerceptronStep
from lmtl.learners.kernel.base import KernelLearner, PriorRelation
from lmtl.learners.kernel.spaces import Space
from lmtl.parameters import parameters


@parameters
class FOML(KernelLearner):
    """All pairs of tasks are equally related. Rebuilt after Cavallanti et al. (2010).

    Parameters
    ----------
    prior_relation : float in [0, 1)
        The weight that a task gives to each other task's examples.

    Examples
    --------
    >>> X, y, tasks = [[0, 2], [0, 1], [1, 1], [2, 0], [-1, 0]], [1, 0, 0, 1, 0], list("ababa")
    >>> model = FOML(scale=False, fit_intercept=False).fit(X, y, tasks)
    >>> model.n_support_, model.round_scores_.round(2).tolist()
    (5, [0.0, 0.5, 0.35, -0.35, 0.21])
    """

    prior_relation: PriorRelation = 0.5

    def _assemble(self, space: Space) -> Engine:
        step = PerceptronStep(self.margin)
        return Engine(space.sums(), step, Relation(self.prior_relation), None)
