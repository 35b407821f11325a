"""Projectron++, with a hard budget."""

from typing import Annotated, ClassVar

from lmtl.learners.base import Grid
from lmtl.learners.kernel._engine import Engine
from lmtl.learners.kernel._projection import ProjectingEviction
from lmtl.learners.kernel.budgeted import BudgetedBaseline
from lmtl.learners.kernel.spaces import Space
from lmtl.parameters import Range, parameters


@parameters
class Projectron(BudgetedBaseline):
    """Projects an example onto those stored, unless it is far from them (Orabona et al., 2008).

    Parameters
    ----------
    threshold : float
        A mistake is stored if its squared distance to the span of the stored examples is more
        than this share of κ(x, x). `BudgetedBaseline` lists the other parameters.

    Examples
    --------
    >>> X, y, tasks = [[0, 2], [0, 1], [1, 1], [2, 0], [-1, 0]], [1, 0, 0, 1, 0], list("ababa")
    >>> model = Projectron(scale=False, fit_intercept=False).fit(X, y, tasks)
    >>> model.n_support_, model.round_scores_.round(2).tolist()
    (4, [0.0, 0.5, 0.35, -0.35, 0.21])
    """

    #: Much lower, and rounding errors would be stored as new directions.
    threshold: Annotated[float, Range(1e-6, 1, "[)")] = 0.1

    grid: ClassVar[Grid] = {**BudgetedBaseline.grid, "threshold": (0.01, 0.1, 0.3)}
    _budget_matrices = 1

    def _assemble(self, space: Space) -> Engine:
        margin = max(1.0, self.margin)
        return self._engine(space, ProjectingEviction(self.budget, self.threshold, margin), margin)
