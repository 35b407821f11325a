"""The exact posterior of shared and own weights, given Gaussian observations."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.linalg import blas, cholesky, lapack

from lmtl.arrays import FloatArray, IndexArray, Matrix

_JITTER = 1e-13


@dataclass(frozen=True)
class Terms:
    """Example i scores shared[i]·β + own[i]·u[tasks[i]]."""

    shared: FloatArray
    own: FloatArray
    tasks: IndexArray
    n_tasks: int

    @cached_property
    def by_task(self) -> Matrix:
        """`own`, with each row moved into its task's range of columns."""
        n, q = self.own.shape
        columns = (self.tasks[:, None] * q + np.arange(q)).ravel()
        return sparse.csr_array(
            (self.own.ravel(), columns, np.arange(n + 1) * q), (n, self.n_tasks * q)
        )

    def task_sums(self, values: FloatArray) -> FloatArray:
        """Tasks by own terms by the columns of `values`."""
        return np.reshape(self.by_task.T @ values, (self.n_tasks, self.own.shape[1], -1))


class Posterior:
    """The weights have independent normal priors, and example i sees its score with `precision[i]`.

    Each task's own weights are eliminated first, so the cost is linear in examples and in tasks.
    """

    def __init__(
        self,
        terms: Terms,
        shared_prior: FloatArray,
        own_prior: FloatArray,
        target: FloatArray,
        precision: FloatArray,
    ) -> None:
        self._terms, self._precision = terms, precision
        self._shared_prior, self._own_prior = shared_prior, own_prior
        both = np.column_stack([terms.shared, target])
        weighted = both * precision[:, None]
        information = terms.task_sums(terms.own * precision[:, None])
        #: Each task's covariance of its own weights, were the shared ones known.
        self.own_covariance = np.linalg.inv(information + np.diag(1 / own_prior))
        fits = self.own_covariance @ terms.task_sums(weighted)
        # What is left of each shared term and of the target, once the own terms have fitted them.
        both -= terms.by_task @ fits.reshape(-1, both.shape[1])
        # As a sum of squares, it stays positive however little noise there is.
        misfits = np.multiply(both, np.sqrt(precision)[:, None], out=weighted)
        penalties = (fits / np.sqrt(own_prior)[:, None]).reshape(-1, both.shape[1])
        system = misfits.T @ misfits + penalties.T @ penalties
        added = 1 / shared_prior + _JITTER * system.diagonal()[:-1]
        root = cholesky(system[:-1, :-1] + np.diag(added), lower=True, check_finite=False)
        self._whitening = lapack.dtrtri(root, lower=True)[0]
        self.shared = self._whitening.T @ (self._whitening @ system[:-1, -1])
        self.own = fits[:, :, -1] - fits[:, :, :-1] @ self.shared
        self._left = both[:, :-1]
        self.scores = target - both[:, -1] + self._left @ self.shared

    @cached_property
    def shared_variances(self) -> FloatArray:
        """The part of each score's variance that the shared weights cause."""
        return np.asarray(np.einsum("ij,ij->i", self._whitened, self._whitened))

    @cached_property
    def variances(self) -> FloatArray:
        terms = self._terms
        own = terms.by_task @ self.own_covariance.reshape(-1, terms.own.shape[1])
        return np.asarray(np.einsum("ij,ij->i", own, terms.own) + self.shared_variances)

    def shared_freedom(self) -> FloatArray:
        """How far the examples, and not the prior, decide each shared weight: from 0 to 1."""
        return np.asarray(1 - np.sum(self._whitening**2, axis=0) / self._shared_prior)

    def own_freedom(self) -> FloatArray:
        """Likewise for each own term, summed over the tasks."""
        known = 1 - np.einsum("tjj->tj", self.own_covariance) / self._own_prior
        sums = self._terms.task_sums(self._whitened * self._precision[:, None])
        return np.asarray(known.sum(axis=0) - self._own_prior * np.einsum("tjk,tjk->j", sums, sums))

    @cached_property
    def _whitened(self) -> FloatArray:
        return np.asarray(blas.dtrmm(1.0, self._whitening, self._left.T, lower=True).T)
