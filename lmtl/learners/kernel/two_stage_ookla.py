"""Budget-OOKLA with a second budget for each task."""

from lmtl.learners.kernel._evictions import Eviction
from lmtl.learners.kernel._two_stage import TwoStageEviction
from lmtl.learners.kernel.base import Size
from lmtl.learners.kernel.budget_ookla import BudgetedOutputKernelLearner
from lmtl.parameters import parameters


@parameters
class TwoStageOOKLA(BudgetedOutputKernelLearner):
    """Algorithm 3 of Murugesan and Carbonell, "Lifelong Learning with Output Kernels".

    Parameters
    ----------
    task_budget : int
        The most stored examples that one task scores with. Above `budget`, this is `BudgetOOKLA`.

    Examples
    --------
    >>> from lmtl.data_loaders import load
    >>> data = load("grouped-stream", problem="classification")
    >>> model = TwoStageOOKLA().fit(data.X[::8], data.y[::8], data.tasks[::8])
    >>> print((model.predict(data.X[1::2], data.tasks[1::2]) == data.y[1::2]).mean().round(4))
    0.632
    """

    task_budget: Size = 30

    def _eviction(self) -> Eviction:
        return TwoStageEviction(self.budget, self.task_budget, self.refresh)
