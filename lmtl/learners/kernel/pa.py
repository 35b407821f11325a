"""One passive-aggressive learner a task."""

from lmtl.learners.kernel._machine import Machine
from lmtl.learners.kernel._relations import Relation
from lmtl.learners.kernel._steps import PassiveAggressiveStep
from lmtl.learners.kernel.base import KernelLearner, Moderate
from lmtl.learners.kernel.spaces import Space
from lmtl.parameters import parameters


@parameters
class PA(KernelLearner):
    """PA-I: the smallest step that gives the example a margin of 1 (Crammer et al., 2006).

    Parameters
    ----------
    aggressiveness : float
        C, the largest weight of one example. Lower it for noisy labels.

    Examples
    --------
    >>> from lmtl.data_loaders import load
    >>> data = load("grouped-stream", problem="classification")
    >>> model = PA().fit(data.X[::8], data.y[::8], data.tasks[::8])
    >>> print((model.predict(data.X[1::2], data.tasks[1::2]) == data.y[1::2]).mean().round(4))
    0.6698
    """

    aggressiveness: Moderate = 1.0

    shares_between_tasks = False
    _sharing = "nothing"
    grid = frozendict(aggressiveness=(0.1, 1.0, 10.0))

    def _assemble(self, space: Space) -> Machine:
        step = PassiveAggressiveStep(max(1.0, self.margin), self.aggressiveness)
        return Machine(space.sums(sharing=self._sharing), step, Relation(0.0), None)
