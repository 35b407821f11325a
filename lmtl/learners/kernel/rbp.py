"""The randomised budget perceptron."""

import numpy as np

from lmtl.learners.kernel._evictions import RandomEviction
from lmtl.learners.kernel._machine import Machine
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
    >>> from lmtl.data_loaders import load
    >>> data = load("grouped-stream", problem="classification")
    >>> model = RBP().fit(data.X[::8], data.y[::8], data.tasks[::8])
    >>> print((model.predict(data.X[1::2], data.tasks[1::2]) == data.y[1::2]).mean().round(4))
    0.5975
    """

    random_state: Seed = 0

    def _assemble(self, space: Space) -> Machine:
        eviction = RandomEviction(self.budget, np.random.default_rng(self.random_state))
        return self._machine(space, eviction, self.margin)
