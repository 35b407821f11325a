"""The state of a shared basis, for ELLA and GO-MTL."""

import numpy as np

from lmtl.arrays import LARGEST_VALUE, FloatArray, IndexArray
from lmtl.learners.lifelong.growth import make_room, widen
from lmtl.learners.lifelong.summary_learner import SummaryLearner
from lmtl.learners.restored import OwnsArrays, require, require_arrays, require_within


class BasisState(OwnsArrays):
    """The arrays that `_basis.pyx` describes. Task t's slopes are codes[t]·vectors + own[t]."""

    def __init__(self, n_basis: int, n_features: int) -> None:
        self.n_tasks = 0
        self.vectors = np.zeros((n_basis, n_features))
        self.linear = np.zeros((n_basis, n_features))
        #: Empty for as long as conjugate gradients are the faster way to the basis.
        self.quadratic = np.zeros((0, 0))
        self.codes = np.zeros((0, n_basis))
        self.own = np.zeros((0, n_features))
        self.is_member = np.zeros(0, np.uint8)

    def make_room(self, n_tasks: int) -> None:
        make_room(self, n_tasks, 0, "codes", "own", "is_member")

    def add_features(self, n_features: int) -> None:
        widen(self, n_features, "vectors", "linear", "own")
        self.quadratic = np.zeros((0, 0))

    def slopes(self, tasks: IndexArray) -> FloatArray:
        slopes: FloatArray = self.codes[tasks] @ self.vectors + self.own[tasks]
        return slopes

    def check(self, members: IndexArray, d: int) -> None:
        """Refuse a loaded basis that is not one for these tasks and `d` features."""
        (n, k), side = self.codes.shape, len(self.quadratic)
        require(k > 0 and side in (0, k * d), "basis vectors")
        require_arrays(self, vectors=(k, d), linear=(k, d), quadratic=(side, side))
        require_arrays(self, codes=(n, k), own=(n, d))
        require_within(self.codes, -LARGEST_VALUE, LARGEST_VALUE, "codes")
        require_arrays(self, np.uint8, is_member=(n,))
        require(np.array_equal(np.flatnonzero(self.is_member), members), "basis' members")
        require(self.n_tasks == len(members), "basis' members")


class BasisLearner(SummaryLearner):
    """A learner whose tasks mix the vectors of one basis."""

    _basis_: BasisState

    @property
    def basis_(self) -> FloatArray:
        """The basis vectors, one a row, in the user's units."""
        self._check_fitted()
        return self._basis_.vectors / self.scaling_.divisor * self.target_units_.unit

    @property
    def codes_(self) -> FloatArray:
        """Each task's mixture of the basis vectors."""
        self._check_fitted()
        return self._basis_.codes[: len(self.task_index_)].copy()

    def _check_sharing(self) -> None:
        self._basis_.check(self.summaries_.learned(), self.n_features_in_)

    def _shared_slopes(self) -> FloatArray:
        basis = self._basis_
        return basis.codes.sum(axis=0) @ basis.vectors / basis.n_tasks
