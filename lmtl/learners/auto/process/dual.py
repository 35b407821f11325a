"""The posterior mean as one coefficient an example: α = (K + diag N)⁻¹z."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

import numpy as np
from scipy import sparse
from scipy.linalg import blas, cho_factor, cho_solve

from lmtl.arrays import FloatArray, Matrix, as_dense
from lmtl.learners.auto.examples import Examples
from lmtl.learners.auto.matrices import add_noise, gram
from lmtl.learners.auto.process import conjugate_gradients
from lmtl.learners.auto.process.conjugate_gradients import Operator
from lmtl.learners.auto.process.covariance import Prior
from lmtl.learners.auto.process.small_tasks import SmallTasks


class DualSolver:
    """`product_for` gives K for a prior: as a matrix, or as its product with a vector.

    A direct solver needs the matrix, and factorises it; any other uses conjugate gradients.
    """

    def __init__(
        self,
        product_for: Callable[[Prior], FloatArray | Operator],
        examples: Examples,
        *,
        is_direct: bool,
        small_tasks: SmallTasks | None = None,
    ) -> None:
        self._small_tasks = small_tasks
        self._product_for, self._examples, self._is_direct = product_for, examples, is_direct
        self.alpha = np.zeros(len(examples))

    def set_prior(self, prior: Prior) -> FloatArray:
        """Returns the scores that the last solution has under this prior."""
        self._prior, self._covariance = prior, self._product_for(prior)
        return self._times(self.alpha)

    def solve(
        self, target: FloatArray, precision: FloatArray, tolerance: float
    ) -> tuple[FloatArray, bool]:
        """All examples' scores, and whether it converged. Zero precision holds an example out."""
        root = np.sqrt(precision)
        if self._is_direct:
            assert isinstance(self._covariance, np.ndarray)
            seen = np.flatnonzero(root)
            system = self._covariance[seen] if len(seen) < len(root) else self._covariance
            system = system.take(seen, axis=1)
            system *= root[seen]
            system *= root[seen, None]
            add_noise(system, 1.0)
            cholesky = cho_factor(system.T, lower=True, overwrite_a=True, check_finite=False)
            self.alpha = root * target
            self.alpha[seen] = root[seen] * cho_solve(
                cholesky, self.alpha[seen], check_finite=False
            )
            return self._times(self.alpha), True
        start = np.divide(self.alpha, root, out=np.zeros(len(root)), where=root > 0)

        def multiply(vector: FloatArray) -> FloatArray:
            return vector + root * self._times(root * vector)

        residual = root * target - multiply(start)
        inverse = self._small_tasks.inverse(self._prior, root) if self._small_tasks else np.copy
        step, converged = conjugate_gradients.solve(multiply, inverse, residual, tolerance)
        self.alpha = root * (start + step)
        return self._times(self.alpha), converged

    def intercepts(self, prior: Prior) -> FloatArray:
        return prior.intercepts.times(self._examples.task_totals(self.alpha))

    def _times(self, alpha: FloatArray) -> FloatArray:
        if isinstance(self._covariance, np.ndarray):
            return np.asarray(blas.dsymv(1.0, self._covariance.T, alpha))
        return self._covariance(alpha)


def full_covariance(kernel: FloatArray, examples: Examples, prior: Prior) -> FloatArray:
    """K itself, from the kernel between distinct rows."""
    is_one_to_one = len(examples) == examples.n_rows
    covariance = gram(prior.slopes.factor[examples.tasks])
    starts = examples.task_starts
    squares = [(slice(*ends),) * 2 for ends in pairwise(starts)]
    for square in squares:
        covariance[square] += prior.slopes.own
    covariance *= kernel if is_one_to_one else kernel[examples.rows][:, examples.rows]
    covariance += 1
    for square in squares:
        covariance[square] += prior.intercepts.own
    return covariance


def shared_rows_product(kernel: FloatArray, examples: Examples, prior: Prior) -> Operator:
    """Multiplies by K through the kernel between distinct rows, for all tasks at once."""
    cells = examples.tasks * examples.n_rows + examples.rows

    def product(alpha: FloatArray) -> FloatArray:
        table = as_dense(examples.table(alpha))
        scores = prior.slopes.times(table) @ kernel
        scores += prior.intercepts.times(table.sum(axis=1, keepdims=True))
        return np.asarray(scores.take(cells))

    return product


class FeatureProduct:
    """Multiplies by K through explicit features, never forming tasks by sparse features."""

    def __init__(
        self, examples: Examples, dense: FloatArray, sparse_features: Matrix | None
    ) -> None:
        self._examples, self._dense = examples, examples.design(dense)
        self._own = None
        if sparse_features is not None:
            self._sparse = sparse_features[examples.rows]
            by_task = examples.design(sparse_features).by_task
            used, columns = np.unique(by_task.indices, return_inverse=True)
            shape = by_task.shape[0], len(used)
            self._own = sparse.csr_array((by_task.data, columns, by_task.indptr), shape)

    def __call__(self, prior: Prior) -> Operator:
        return partial(self._product, prior, prior.slopes.factor[self._examples.tasks])

    def _product(self, prior: Prior, factor: FloatArray, alpha: FloatArray) -> FloatArray:
        examples = self._examples
        scores = self._dense.scores(prior.slopes.times(self._dense.task_sums(alpha)))
        if self._own is not None:
            words = self._sparse
            scores += np.einsum("ij,ij->i", words @ (words.T @ (factor * alpha[:, None])), factor)
            scores += prior.slopes.own * (self._own @ (self._own.T @ alpha))
        scores += prior.intercepts.times(examples.task_totals(alpha))[examples.tasks]
        return np.asarray(scores)
