"""The randomised budget perceptron."""

import numpy as np

from lmtl.learners.kernel._engine import Engine
from lmtl.learners.kernel._evictions import RandomEviction
from lmtl.learners.kernel.budgeted import BudgetedBaseline
from lmtl.learners.kernel.spaces import Space
from lmtl.parameters import Seed, parameters


@parameters
class RBP(BudgetedBaseline):
    """When the budget is full, a newcomer replaces a random example (Cavallanti et al., 2007).

    Parameters
    ----------
    random_state : int or None
        The seed. `BudgetedBaseline` lists the other parameters.

    Examples
    --------
    >>> X, y, tasks = [[0, 2], [0, 1], [1, 1], [2, 0], [-1, 0]], [1, 0, 0, 1, 0], list("ababa")
    >>> model = RBP(budget=2, scale=False, fit_intercept=False).fit(X, y, tasks)
    >>> model.n_support_, model.round_scores_.round(2).tolist()
    (2, [0.0, 0.5, 0.35, -0.35, 0.21])
    """

    random_state: Seed = 0

    def _assemble(self, space: Space) -> Engine:
        eviction = RandomEviction(self.budget, np.random.default_rng(self.random_state))
        return self._engine(space, eviction, self.margin)
