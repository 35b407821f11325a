"""The posterior mean as weights on explicit features, for many examples."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from lmtl.arrays import FloatArray
from lmtl.learners.auto.examples import Examples
from lmtl.learners.auto.process import conjugate_gradients
from lmtl.learners.auto.process.covariance import Prior, TaskCovariance
from lmtl.learners.design import Design

type _Halves = tuple[FloatArray, FloatArray]


class PrimalSolver:
    """The last design holds the intercepts' constant feature.

    A design's weights are √own·U + factor·V, with a standard normal prior on U and V. The
    preconditioner is the exact inverse for uncorrelated features that are spread alike in every
    task, so the number of iterations hardly depends on the number of examples.
    """

    def __init__(self, designs: list[Design], examples: Examples) -> None:
        self._designs, self._examples = designs, examples
        self._parts: list[_Part] = []

    def set_prior(self, prior: Prior) -> FloatArray:
        """Returns the scores that the last solution has under this prior."""
        earlier = self.weights() if self._parts else None
        covariances = [prior.slopes] * (len(self._designs) - 1) + [prior.intercepts]
        self._parts = [_Part(*pair) for pair in zip(self._designs, covariances, strict=True)]
        self._ends = np.cumsum([part.size for part in self._parts])
        self._state = np.zeros(self._ends[-1])
        if earlier:
            pairs = zip(self._parts, earlier, strict=True)
            self._state = np.concatenate([part.state_for(weights) for part, weights in pairs])
        self._fitted = self._scores(self._state)
        return self._fitted

    def solve(
        self, target: FloatArray, precision: FloatArray, tolerance: float
    ) -> tuple[FloatArray, bool]:
        """All examples' scores, and whether it converged. Zero precision holds an example out."""
        inverses = [part.preconditioner(self._examples, precision) for part in self._parts]

        def multiply(state: FloatArray) -> FloatArray:
            pairs = zip(self._designs, self._weights(state), strict=True)
            dense, *others = (design.scores(weights) for design, weights in pairs)
            return state + self._pull_back(precision * (dense + sum(others)))

        def precondition(state: FloatArray) -> FloatArray:
            pairs = zip(inverses, self._split(state), strict=True)
            return np.concatenate([half for inverse, s in pairs for half in inverse(s)], axis=None)

        residual = self._pull_back(precision * (target - self._fitted)) - self._state
        step, converged = conjugate_gradients.solve(multiply, precondition, residual, tolerance)
        self._state += step
        self._fitted = self._scores(self._state)
        return self._fitted, converged

    def weights(self) -> list[FloatArray]:
        """Tasks by features, for each design."""
        return self._weights(self._state)

    def _weights(self, state: FloatArray) -> list[FloatArray]:
        return [p.weights(s) for p, s in zip(self._parts, self._split(state), strict=True)]

    def _split(self, state: FloatArray) -> list[FloatArray]:
        return np.split(state, self._ends[:-1])

    def _scores(self, state: FloatArray) -> FloatArray:
        pairs = zip(self._designs, self._weights(state), strict=True)
        return np.asarray(sum(design.scores(weights) for design, weights in pairs))

    def _pull_back(self, values: FloatArray) -> FloatArray:
        """The transpose of `_scores`."""
        pairs = (part.pull_back(part.design.task_sums(values)) for part in self._parts)
        return np.concatenate([half for pair in pairs for half in pair], axis=None)


class _Part:
    """One design's share of the state: U above V, flattened."""

    def __init__(self, design: Design, covariance: TaskCovariance) -> None:
        self.design, self._own = design, covariance.own
        # Orthogonal factors let the preconditioner treat them one by one.
        axes, lengths, _ = np.linalg.svd(covariance.factor, full_matrices=False)
        self._factor = axes * lengths
        self._shape = sum(self._factor.shape), design.shape[1]
        self.size = self._shape[0] * self._shape[1]

    def weights(self, state: FloatArray) -> FloatArray:
        own, shared = self._halves(state)
        return np.asarray(np.sqrt(self._own) * own + self._factor @ shared)

    def pull_back(self, sums: FloatArray) -> _Halves:
        """The transpose of `weights`."""
        return np.sqrt(self._own) * sums, self._factor.T @ sums

    def state_for(self, weights: FloatArray) -> FloatArray:
        """A state whose weights are these, less what the prior finds very unlikely."""
        squares = np.sum(self._factor**2, axis=0)
        shared = self._factor.T @ weights / (self._own + squares)[:, None]
        own = (weights - self._factor @ shared) / np.sqrt(
            self._own + 0.01 * squares.sum() / len(weights)
        )
        return np.vstack([own, shared]).ravel()

    def preconditioner(
        self, examples: Examples, precision: FloatArray
    ) -> Callable[[FloatArray], _Halves]:
        """Eliminates U, feature by feature, and keeps the diagonal of what is left for V."""
        X, shares = self.design.X, np.bincount(examples.rows, precision, examples.n_rows)
        shares /= precision.sum()
        squares = (
            shares @ X.power(2) if sparse.issparse(X) else np.einsum("i,ij,ij->j", shares, X, X)
        )
        information = np.outer(examples.task_totals(precision), squares)
        own_pivot = 1 + self._own * information
        coupling = np.sqrt(self._own) * information / own_pivot
        shared_pivot = 1 + (self._factor**2).T @ (information / own_pivot)

        def inverse(state: FloatArray) -> _Halves:
            own, shared = self._halves(state)
            shared = (shared - self._factor.T @ (coupling * own)) / shared_pivot
            return own / own_pivot - coupling * (self._factor @ shared), shared

        return inverse

    def _halves(self, state: FloatArray) -> list[FloatArray]:
        return np.split(state.reshape(self._shape), [len(self._factor)])
