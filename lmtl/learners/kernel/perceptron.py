"""One kernel perceptron a task."""

from lmtl.learners.kernel._engine import Engine
from lmtl.learners.kernel._relations import Relation
from lmtl.learners.kernel._steps import PerceptronStep
from lmtl.learners.kernel.base import KernelLearner
from lmtl.learners.kernel.spaces import Space
from lmtl.parameters import parameters


@parameters
class Perceptron(KernelLearner):
    """Stores each example that its task gets wrong, and shares nothing.

    `KernelLearner` lists the parameters.

    Examples
    --------
    >>> X, y, tasks = [[0, 2], [0, 1], [1, 1], [2, 0], [-1, 0]], [1, 0, 0, 1, 0], list("ababa")
    >>> model = Perceptron(scale=False, fit_intercept=False).fit(X, y, tasks)
    >>> model.n_support_, model.round_scores_.round(2).tolist()
    (5, [0.0, 0.0, 0.71, 0.0, 0.71])
    """

    shares_between_tasks = False
    _sharing = "nothing"

    def _assemble(self, space: Space) -> Engine:
        sums = space.sums(sharing=self._sharing)
        return Engine(sums, PerceptronStep(self.margin), Relation(0.0), None)
