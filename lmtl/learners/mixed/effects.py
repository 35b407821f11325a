"""A fitted mixed model's weights, and its scores for new rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lmtl.arrays import FloatArray, IndexArray
from lmtl.learners.likelihoods import Likelihood
from lmtl.learners.mixed.estimation import Estimation
from lmtl.learners.mixed.posterior import Posterior
from lmtl.learners.restored import require_arrays


@dataclass(frozen=True)
class Effects:
    """Task t has the weights shared + directions·own[t]. The last task is one that is unseen."""

    shared: FloatArray
    directions: FloatArray
    own: FloatArray
    own_covariance: FloatArray
    #: What the shared weights add to the variance of a typical score.
    shared_variance: float

    @classmethod
    def of(cls, estimation: Estimation, posterior: Posterior) -> Self:
        shared = posterior.shared.copy()
        shared[0] += estimation.offset
        unseen = np.diag(estimation.own_variances)
        return cls(
            shared,
            estimation.directions,
            np.pad(posterior.own, ((0, 1), (0, 0))),
            np.concatenate([posterior.own_covariance, unseen[None]]),
            0.0 if estimation.likelihood.is_gaussian else float(posterior.shared_variances.mean()),
        )

    def scores(self, terms: FloatArray, tasks: IndexArray, likelihood: Likelihood) -> FloatArray:
        """From the shared terms of each row, and averaged over what is uncertain."""
        own = terms @ self.directions
        mean = terms @ self.shared + np.einsum("ij,ij->i", own, self.own[tasks])
        if likelihood.is_gaussian:
            return np.asarray(mean)
        variance = np.einsum("ij,ijk,ik->i", own, self.own_covariance[tasks], own)
        return likelihood.averaged(mean, variance + self.shared_variance)

    def check(self, n_tasks: int, n_terms: int) -> None:
        q = self.directions.shape[1]
        require_arrays(self, shared=(n_terms,), directions=(n_terms, q), own=(n_tasks + 1, q))
        require_arrays(self, own_covariance=(n_tasks + 1, q, q))
