"""One passive-aggressive learner a task."""

from typing import ClassVar

from lmtl.learners.base import Grid
from lmtl.learners.kernel._engine import Engine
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
    >>> X, y, tasks = [[0, 2], [0, 1], [1, 1], [2, 0], [-1, 0]], [1, 0, 0, 1, 0], list("ababa")
    >>> model = PA(scale=False, fit_intercept=False).fit(X, y, tasks)
    >>> model.n_support_, model.round_scores_.round(2).tolist()
    (5, [0.0, 0.0, 0.71, 0.0, 0.71])
    """

    aggressiveness: Moderate = 1.0

    shares_between_tasks = False
    _sharing = "nothing"
    grid: ClassVar[Grid] = {"aggressiveness": (0.1, 1.0, 10.0)}

    def _assemble(self, space: Space) -> Engine:
        step = PassiveAggressiveStep(max(1.0, self.margin), self.aggressiveness)
        return Engine(space.sums(sharing=self._sharing), step, Relation(0.0), None)
