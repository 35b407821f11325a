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
    >>> X, y, tasks = [[0, 2], [0, 1], [1, 1], [2, 0], [-1, 0]], [1, 0, 0, 1, 0], list("ababa")
    >>> model = TwoStageOOKLA(budget=3, task_budget=2, scale=False).fit(X, y, tasks)
    >>> model.n_support_, model.round_scores_.round(2).tolist()
    (3, [0.0, 0.0, 2.32, -0.66, 0.46])
    """

    task_budget: Size = 30

    def _eviction(self) -> Eviction:
        return TwoStageEviction(self.budget, self.task_budget, self.refresh)
