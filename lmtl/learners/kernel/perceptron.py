"""One kernel perceptron a task."""

from lmtl.learners.kernel._machine import Machine
from lmtl.learners.kernel._relations import Relation
from lmtl.learners.kernel._steps import PerceptronStep
from lmtl.learners.kernel.base import KernelLearner
from lmtl.learners.kernel.spaces import Space


class Perceptron(KernelLearner):
    """Stores each example that its task gets wrong, and shares nothing.

    `KernelLearner` lists the parameters.

    Examples
    --------
    >>> from lmtl.data_loaders import load
    >>> data = load("grouped-stream", problem="classification")
    >>> model = Perceptron().fit(data.X[::8], data.y[::8], data.tasks[::8])
    >>> print((model.predict(data.X[1::2], data.tasks[1::2]) == data.y[1::2]).mean().round(4))
    0.6414
    """

    shares_between_tasks = False
    _sharing = "nothing"

    def _assemble(self, space: Space) -> Machine:
        sums = space.sums(sharing=self._sharing)
        return Machine(sums, PerceptronStep(self.margin), Relation(0.0), None)
