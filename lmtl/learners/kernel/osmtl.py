"""Online smoothed multitask learning."""

from lmtl.learners.kernel._machine import Machine
from lmtl.learners.kernel._spreading import AttentionRelation
from lmtl.learners.kernel._steps import PerceptronStep
from lmtl.learners.kernel.base import Moderate, Share, SpreadingLearner
from lmtl.learners.kernel.spaces import Space
from lmtl.parameters import parameters


@parameters
class OSMTL(SpreadingLearner):
    """Each task learns which others to pass its updates to. Rebuilt after Murugesan et al. (2016).

    Parameters
    ----------
    temperature : float
        The larger it is, the more slowly a task turns from those that get its examples wrong.
    own_share : float in [0, 1]
        The share of an update that always goes to its own task.

    Examples
    --------
    >>> from lmtl.data_loaders import load
    >>> data = load("grouped-stream", problem="classification")
    >>> model = OSMTL().fit(data.X[::8], data.y[::8], data.tasks[::8])
    >>> print((model.predict(data.X[1::2], data.tasks[1::2]) == data.y[1::2]).mean().round(4))
    0.6473
    """

    temperature: Moderate = 1.0
    own_share: Share = 0.5

    grid = frozendict(temperature=(0.1, 1.0, 10.0), own_share=(0.1, 0.5, 0.9))
    _task_matrices = 1

    def _assemble(self, space: Space) -> Machine:
        relation = AttentionRelation(self.temperature, self.own_share)
        sums = space.sums(sharing=self._sharing)
        return Machine(sums, PerceptronStep(self.margin), relation, None)
