"""GO-MTL's search: minimises Σ mean loss(Ls) + μ‖S‖₁ + λ‖L‖² over the codes and the basis."""

from copy import copy

import numpy as np

from lmtl.arrays import FloatArray
from lmtl.learners.lifelong._basis import Basis
from lmtl.learners.lifelong._lasso import Lasso
from lmtl.learners.lifelong._logistic import LogisticAbsorber
from lmtl.learners.lifelong.basis import BasisState
from lmtl.learners.lifelong.summaries import Summaries
from lmtl.learners.lifelong.summarising import transposed
from lmtl.memory import check_memory
from lmtl.samples import Samples

_STEP_LENGTHS = 0.5 ** np.arange(30)


class SquaredAlternation:
    """Regression, where the summaries are the losses themselves and each step is exact."""

    def __init__(
        self, summaries: Summaries, state: BasisState, code_penalty: float, basis_penalty: float
    ) -> None:
        self.summaries = copy(summaries)
        self.summaries.alpha = 0.0
        self.state = state
        self.code_penalty, self.basis_penalty = code_penalty, basis_penalty
        self.basis = Basis(self.summaries, state)

    @property
    def converged(self) -> bool:
        return self.basis.converged

    def iterate(self) -> None:
        self._fit_codes()
        self._fit_vectors()
        self._balance()

    def objective(self) -> float:
        penalty = self.code_penalty * np.abs(self.state.codes).sum()
        return float(self._loss() + penalty + self._ridge(self.state.vectors))

    def intercepts(self) -> FloatArray:
        slopes = self.state.codes @ self.state.vectors
        return self.summaries.intercepts(np.arange(len(slopes)), slopes)

    def _ridge(self, vectors: FloatArray) -> float:
        return self.basis_penalty * float(np.vdot(vectors, vectors))

    def _loss(self) -> float:
        summaries, slopes = self.summaries, self.state.codes @ self.state.vectors
        gradient = (summaries.quadratic @ slopes[:, :, None])[:, :, 0] - 2 * summaries.linear
        return float(np.vdot(gradient, slopes) + summaries.constant.sum())

    def _fit_codes(self) -> None:
        self.basis.fit_codes(self.code_penalty)

    def _fit_vectors(self) -> None:
        self.basis.fit_vectors(self.basis_penalty)

    def _balance(self) -> None:
        """Trade size between each vector and its codes: the loss stays, the penalties fall."""
        vectors, codes = self.state.vectors, self.state.codes
        sparsity = self.code_penalty * np.abs(codes).sum(axis=0)
        ridge = 2 * self.basis_penalty * np.einsum("ij,ij->i", vectors, vectors)
        is_used = (sparsity > 0) & (ridge > 0)
        factor = np.cbrt(np.divide(sparsity, ridge, out=np.ones(len(ridge)), where=is_used))
        vectors *= factor[:, None]
        codes /= factor


class LogisticAlternation(SquaredAlternation):
    """Classification: each step expands the log-loss afresh, and is halved until it helps."""

    def __init__(
        self,
        summaries: Summaries,
        state: BasisState,
        code_penalty: float,
        basis_penalty: float,
        samples: Samples,
    ) -> None:
        everyone = np.arange(samples.n_tasks)
        super().__init__(summaries.take(everyone), state, code_penalty, basis_penalty)
        self.rows = _dense_rows(samples)
        self.expander = LogisticAbsorber(self.summaries)
        # A code's step needs the expansion only along the basis vectors.
        self.projected = Summaries(
            samples.n_tasks,
            len(state.vectors),
            0.0,
            has_intercept=summaries.has_intercept,
            is_classification=True,
        )
        self.projected_expander = LogisticAbsorber(self.projected)
        self.lasso = Lasso(len(state.vectors))
        self.biases = super().intercepts()
        self.loss = self._loss_at(state.vectors, self.biases)

    @property
    def converged(self) -> bool:
        return self.basis.converged and self.lasso.converged

    def intercepts(self) -> FloatArray:
        return self.biases

    def _loss(self) -> float:
        return self.loss

    def _weights(self, vectors: FloatArray, intercepts: FloatArray) -> FloatArray:
        return np.column_stack([self.state.codes @ vectors, intercepts])

    def _loss_at(self, vectors: FloatArray, intercepts: FloatArray) -> float:
        weights = self._weights(vectors, intercepts)
        return sum(self.expander.mean_loss(Xt, y, weights[task]) for task, Xt, y in self.rows)

    def _fit_codes(self) -> None:
        expander, projected, penalty = self.projected_expander, self.projected, self.code_penalty
        starts = np.column_stack([self.state.codes, self.biases])
        goal = np.empty(starts.shape[1])
        for task, Xt, y in self.rows:
            Zt, start = self.state.vectors @ Xt, starts[task]
            value = expander.expand(task, Zt, y, start) + penalty * np.abs(start[:-1]).sum()
            goal[:-1] = code = self.lasso(
                projected.quadratic[task], projected.linear[task], penalty
            )
            goal[-1] = projected.offset[task] - projected.centre[task] @ code
            for length in _STEP_LENGTHS:
                trial = start + length * (goal - start)
                if expander.mean_loss(Zt, y, trial) + penalty * np.abs(trial[:-1]).sum() <= value:
                    start[:] = trial
                    break
        self.state.codes[:], self.biases = starts[:, :-1], starts[:, -1]

    def _fit_vectors(self) -> None:
        vectors, intercepts = self.state.vectors, self.biases
        start, weights = vectors.copy(), self._weights(vectors, intercepts)
        self.loss = sum(self.expander.expand(t, Xt, y, weights[t]) for t, Xt, y in self.rows)
        value = self.loss + self._ridge(start)
        super()._fit_vectors()
        goal = super().intercepts()
        step, vectors[:] = vectors - start, start
        for length in _STEP_LENGTHS:
            trial = start + length * step, intercepts + length * (goal - intercepts)
            loss = self._loss_at(*trial)
            if loss + self._ridge(trial[0]) <= value:
                vectors[:], self.biases, self.loss = *trial, loss
                break


def _dense_rows(samples: Samples) -> list[tuple[int, FloatArray, FloatArray]]:
    """Each task's transposed rows and labels. Tasks that have every row share one copy."""
    n_rows, n_features = samples.X.shape
    counts = np.bincount(samples.tasks)
    need = 8 * n_features * (int(counts[counts < n_rows].sum()) + n_rows * (n_rows in counts))
    check_memory(
        need, "GOMTL", "a dense copy of each task's rows", "use ella, which keeps only summaries"
    )
    whole = transposed(samples.X) if n_rows in counts else np.empty(0)
    return [(t, whole if X is samples.X else transposed(X), y) for t, X, y in samples.by_task()]
