"""The self-tuned Forgetron."""

from lmtl.arrays import Matrix
from lmtl.errors import InputError
from lmtl.learners.kernel._engine import Engine
from lmtl.learners.kernel._evictions import ShrinkingEviction
from lmtl.learners.kernel.budgeted import BudgetedBaseline
from lmtl.learners.kernel.features import FeatureMap, squared_lengths
from lmtl.learners.kernel.spaces import Space
from lmtl.parameters import parameters


@parameters
class Forgetron(BudgetedBaseline):
    """Shrinks all weights just enough that the oldest example can go (Dekel et al., 2008).

    It needs κ(x, x) ≤ 1, which the defaults give. `BudgetedBaseline` lists the parameters.

    Examples
    --------
    >>> X, y, tasks = [[0, 2], [0, 1], [1, 1], [2, 0], [-1, 0]], [1, 0, 0, 1, 0], list("ababa")
    >>> model = Forgetron(budget=2, scale=False, fit_intercept=False).fit(X, y, tasks)
    >>> model.n_support_, model.round_scores_.round(2).tolist()
    (2, [0.0, 0.5, 0.35, -0.18, -0.09])
    """

    _budget_matrices = 1

    def _assemble(self, space: Space) -> Engine:
        return self._engine(space, ShrinkingEviction(self.budget), self.margin)

    def _check_rows(self, X: Matrix, features: FeatureMap) -> None:
        super()._check_rows(X, features)
        if not (features.normalize or features.gamma):
            longest = (squared_lengths(X).max(initial=0) + features.intercept) ** 0.5
            if longest > 1 + 1e-6:
                raise InputError(
                    f"Forgetron needs rows of length at most 1, but one has length {longest:.3g}; "
                    'set normalize=True or kernel="rbf"'
                )
