"""Online output-kernel learning: the task relations are learned with the classifiers."""

from typing import Literal

from lmtl.learners.kernel._machine import Machine
from lmtl.learners.kernel._relations import ExpRelation, Gradient, SumRelation
from lmtl.learners.kernel._steps import PerceptronStep
from lmtl.learners.kernel.base import KernelLearner, Moderate, PriorRelation
from lmtl.learners.kernel.spaces import Space
from lmtl.parameters import Probability, parameters

type Diagonal = Literal["gram", "self", "past", "fixed"]

#: The weights of y·h_i(x) and of κ(x, x) in the step of task i's own entry.
_DIAGONAL_WEIGHTS = {"gram": (2, 1), "self": (1, 1), "past": (1, 0), "fixed": (0, 0)}
_REGULARIZATIONS = (0.1, 1.0, 10.0, 100.0, 1000.0)


@parameters
class OutputKernelLearner(KernelLearner):
    """Algorithm 1 of Murugesan and Carbonell, "Lifelong Learning with Output Kernels".

    Parameters
    ----------
    regularization : float
        λ. The larger it is, the more slowly the relations leave their prior.
    prior_relation : float in [0, 1)
        The relation between two tasks before any is learned.
    diagonal : "gram", "self", "past" or "fixed"
        The step of a task's relation to itself. Only "gram" keeps the matrix positive
        semidefinite.
    """

    regularization: Moderate = 1.0
    prior_relation: PriorRelation = 0.0
    diagonal: Diagonal = "gram"

    grid = frozendict(regularization=_REGULARIZATIONS, prior_relation=(0.0, 0.5))
    _task_matrices = 2

    def _gradient(self) -> Gradient:
        return Gradient(self.regularization, *_DIAGONAL_WEIGHTS[self.diagonal])


class OOKLASum(OutputKernelLearner):
    """OOKLA with additive steps (Equation 2), which can learn negative relations.

    `OutputKernelLearner` lists the parameters and the source.

    Examples
    --------
    >>> from lmtl.data_loaders import load
    >>> data = load("grouped-stream", problem="classification")
    >>> model = OOKLASum().fit(data.X[::8], data.y[::8], data.tasks[::8])
    >>> print((model.predict(data.X[1::2], data.tasks[1::2]) == data.y[1::2]).mean().round(4))
    0.6542
    """

    def _assemble(self, space: Space) -> Machine:
        relation = SumRelation(self.prior_relation, self._gradient())
        return Machine(space.sums(), PerceptronStep(self.margin), relation, None)


@parameters
class OOKLAExp(OutputKernelLearner):
    """OOKLA with multiplicative steps (Equation 3), whose relations all stay positive.

    `OutputKernelLearner` lists the source. `prior_relation` must be above 0.

    Parameters
    ----------
    rescale : bool
        Divide a task's scores by the largest factor that it has learned. Without it they grow
        with the relations, and soon pass any `margin`. `OutputKernelLearner` lists the others.

    Examples
    --------
    >>> from lmtl.data_loaders import load
    >>> data = load("grouped-stream", problem="classification")
    >>> model = OOKLAExp().fit(data.X[::8], data.y[::8], data.tasks[::8])
    >>> print((model.predict(data.X[1::2], data.tasks[1::2]) == data.y[1::2]).mean().round(4))
    0.6689
    """

    regularization: Moderate = 10.0
    prior_relation: Probability = 0.5
    rescale: bool = True

    grid = frozendict(regularization=_REGULARIZATIONS, prior_relation=(0.1, 0.5))

    def _assemble(self, space: Space) -> Machine:
        relation = ExpRelation(self.prior_relation, self._gradient(), self.rescale)
        return Machine(space.sums(), PerceptronStep(self.margin), relation, None)
