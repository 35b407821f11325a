"""Projectron++, with a hard budget."""

from typing import Annotated

from lmtl.learners.kernel._machine import Machine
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
    >>> from lmtl.data_loaders import load
    >>> data = load("grouped-stream", problem="classification")
    >>> model = Projectron().fit(data.X[::8], data.y[::8], data.tasks[::8])
    >>> print((model.predict(data.X[1::2], data.tasks[1::2]) == data.y[1::2]).mean().round(4))
    0.6226
    """

    #: Much lower, and rounding errors would be stored as new directions.
    threshold: Annotated[float, Range(1e-6, 1, "[)")] = 0.1

    grid = frozendict(BudgetedBaseline.grid, threshold=(0.01, 0.1, 0.3))
    _budget_matrices = 1

    def _assemble(self, space: Space) -> Machine:
        margin = max(1.0, self.margin)
        return self._machine(space, ProjectingEviction(self.budget, self.threshold, margin), margin)
