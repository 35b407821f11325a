"""The self-tuned Forgetron."""

from lmtl.arrays import Matrix
from lmtl.errors import InputError
from lmtl.learners.kernel._evictions import ShrinkingEviction
from lmtl.learners.kernel._machine import Machine
from lmtl.learners.kernel.budgeted import BudgetedBaseline
from lmtl.learners.kernel.features import FeatureMap, squared_lengths
from lmtl.learners.kernel.spaces import Space


class Forgetron(BudgetedBaseline):
    """Shrinks all weights just enough that the oldest example can go (Dekel et al., 2008).

    It needs κ(x, x) ≤ 1, which the defaults give. `BudgetedBaseline` lists the parameters.

    Examples
    --------
    >>> from lmtl.data_loaders import load
    >>> data = load("grouped-stream", problem="classification")
    >>> model = Forgetron().fit(data.X[::8], data.y[::8], data.tasks[::8])
    >>> print((model.predict(data.X[1::2], data.tasks[1::2]) == data.y[1::2]).mean().round(4))
    0.622
    """

    _budget_matrices = 1

    def _assemble(self, space: Space) -> Machine:
        return self._machine(space, ShrinkingEviction(self.budget), self.margin)

    def _check_rows(self, X: Matrix, features: FeatureMap) -> None:
        super()._check_rows(X, features)
        if not (features.normalize or features.gamma):
            longest = (squared_lengths(X).max(initial=0) + features.intercept**2) ** 0.5
            if longest > 1 + 1e-6:
                raise InputError(
                    f"Forgetron needs rows of length at most 1, but one has length {longest:.3g}; "
                    'set normalize=True or kernel="rbf"'
                )
