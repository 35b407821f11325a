"""A multitask perceptron with fixed task relations."""

from lmtl.learners.kernel._machine import Machine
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
    >>> from lmtl.data_loaders import load
    >>> data = load("grouped-stream", problem="classification")
    >>> model = FOML().fit(data.X[::8], data.y[::8], data.tasks[::8])
    >>> print((model.predict(data.X[1::2], data.tasks[1::2]) == data.y[1::2]).mean().round(4))
    0.6518
    """

    prior_relation: PriorRelation = 0.5

    def _assemble(self, space: Space) -> Machine:
        step = PerceptronStep(self.margin)
        return Machine(space.sums(), step, Relation(self.prior_relation), None)
