"""Online smoothed multitask learning."""

from typing import ClassVar

from lmtl.learners.base import Grid
from lmtl.learners.kernel._engine import Engine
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
    >>> X, y, tasks = [[0, 2], [0, 1], [1, 1], [2, 0], [-1, 0]], [1, 0, 0, 1, 0], list("ababa")
    >>> model = OSMTL(scale=False, fit_intercept=False).fit(X, y, tasks)
    >>> model.n_support_, model.round_scores_.round(2).tolist()
    (5, [0.0, 0.0, 0.53, -0.18, 0.4])
    """

    temperature: Moderate = 1.0
    own_share: Share = 0.5

    grid: ClassVar[Grid] = {"temperature": (0.1, 1.0, 10.0), "own_share": (0.1, 0.5, 0.9)}
    _task_matrices = 1

    def _assemble(self, space: Space) -> Engine:
        relation = AttentionRelation(self.temperature, self.own_share)
        sums = space.sums(sharing=self._sharing)
        return Engine(sums, PerceptronStep(self.margin), relation, None)
