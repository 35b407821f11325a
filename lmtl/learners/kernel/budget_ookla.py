"""OOKLA on a budget: the example that the model needs least is evicted."""

from abc import abstractmethod

from lmtl.learners.kernel._evictions import Eviction
from lmtl.learners.kernel._machine import Machine
from lmtl.learners.kernel._margins import AllTasksEviction, OwnTaskEviction
from lmtl.learners.kernel._relations import SumRelation
from lmtl.learners.kernel._steps import PerceptronStep
from lmtl.learners.kernel.base import Size
from lmtl.learners.kernel.ookla import OutputKernelLearner
from lmtl.learners.kernel.spaces import Space
from lmtl.parameters import parameters


@parameters
class BudgetedOutputKernelLearner(OutputKernelLearner):
    """Algorithm 2 of Murugesan and Carbonell, "Lifelong Learning with Output Kernels".

    Parameters
    ----------
    budget : int
        The most examples that are stored, over all tasks.
    refresh : bool
        Renew the stored examples by age whenever newcomers are nearly all that is evicted. The
        paper does not, and its rule decays to chance on long streams with wrong labels.
    """

    budget: Size = 100
    refresh: bool = True

    _budget_matrices = 1

    @abstractmethod
    def _eviction(self) -> Eviction: ...

    def _assemble(self, space: Space) -> Machine:
        relation = SumRelation(self.prior_relation, self._gradient())
        return Machine(space.support_set(), PerceptronStep(self.margin), relation, self._eviction())


class BudgetOKL(BudgetedOutputKernelLearner):
    """Evicts the example with the largest margin for its own task (Equation 7).

    `BudgetedOutputKernelLearner` lists the parameters and the source.

    Examples
    --------
    >>> from lmtl.data_loaders import load
    >>> data = load("grouped-stream", problem="classification")
    >>> model = BudgetOKL().fit(data.X[::8], data.y[::8], data.tasks[::8])
    >>> print((model.predict(data.X[1::2], data.tasks[1::2]) == data.y[1::2]).mean().round(4))
    0.6315
    """

    def _eviction(self) -> Eviction:
        return OwnTaskEviction(self.budget, self.refresh)


class BudgetOOKLA(BudgetedOutputKernelLearner):
    """Evicts the example with the largest margin over all related tasks (Equation 6).

    `BudgetedOutputKernelLearner` lists the parameters and the source.

    Examples
    --------
    >>> from lmtl.data_loaders import load
    >>> data = load("grouped-stream", problem="classification")
    >>> model = BudgetOOKLA().fit(data.X[::8], data.y[::8], data.tasks[::8])
    >>> print((model.predict(data.X[1::2], data.tasks[1::2]) == data.y[1::2]).mean().round(4))
    0.6097
    """

    def _eviction(self) -> Eviction:
        return AllTasksEviction(self.budget, self.refresh)
