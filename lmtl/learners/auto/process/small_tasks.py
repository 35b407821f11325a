"""A preconditioner for many small tasks, whose own terms no diagonal can stand for."""

import numpy as np
from scipy import sparse
from scipy.linalg import cho_factor, cho_solve

from lmtl.arrays import FloatArray, IndexArray
from lmtl.learners.auto.examples import Examples
from lmtl.learners.auto.process.conjugate_gradients import Operator
from lmtl.learners.auto.process.covariance import Prior
from lmtl.samples import group_by

_LARGEST_PIECE = 32
_MOST_SHARED = 128


class SmallTasks:
    """K as its own terms within pieces of each task, plus its strongest shared terms."""

    def __init__(self, examples: Examples, features: FloatArray) -> None:
        """`features` has a row for each distinct row."""
        self._examples, self._features = examples, features
        self._squares = np.einsum("ij,ij->j", features, features) / len(features)
        place = np.arange(len(examples)) - examples.task_starts[examples.tasks]
        starts = np.flatnonzero(place % _LARGEST_PIECE == 0)
        sizes = np.diff(starts, append=len(examples))
        #: For each size of piece: pieces by examples, and the kernel within each piece.
        self._pieces: list[tuple[IndexArray, FloatArray]] = []
        for alike in group_by(sizes):
            members = starts[alike, None] + np.arange(sizes[alike[0]])
            values = features[examples.rows[members]]
            self._pieces.append((members, values @ values.mT))

    def inverse(self, prior: Prior, root: FloatArray) -> Operator:
        """Of I + root·K·root, by Woodbury's identity."""
        own, shared = self._own_inverse(prior, root), root[:, None] * self._shared(prior)
        solved = own @ shared
        core = cho_factor(np.eye(shared.shape[1]) + shared.T @ solved, check_finite=False)
        return lambda v: own @ v - solved @ cho_solve(core, v @ solved, check_finite=False)

    def _own_inverse(self, prior: Prior, root: FloatArray) -> sparse.csr_array:
        values, rows, columns = [], [], []
        for members, kernels in self._pieces:
            size, roots = members.shape[1], root[members]
            covariances = prior.slopes.own * kernels + prior.intercepts.own
            systems = roots[:, :, None] * covariances * roots[:, None] + np.eye(size)
            values.append(np.linalg.inv(systems).ravel())
            rows.append(members.repeat(size))
            columns.append(np.tile(members, size).ravel())
        return sparse.csr_array((np.hstack(values), (np.hstack(rows), np.hstack(columns))))

    def _shared(self, prior: Prior) -> FloatArray:
        examples, factor = self._examples, prior.slopes.factor[self._examples.tasks]
        strengths = np.outer(np.mean(factor**2, axis=0), self._squares)
        strongest = np.argsort(-strengths, axis=None)[:_MOST_SHARED]
        factors, features = np.unravel_index(strongest, strengths.shape)
        products = factor[:, factors] * self._features.take(features, axis=1)[examples.rows]
        return np.column_stack([products, np.ones(len(examples))])
