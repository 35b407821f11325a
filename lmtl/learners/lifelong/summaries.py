"""One quadratic summary of each task's loss, in place of its samples."""

from copy import copy

import numpy as np

from lmtl.arrays import FloatArray, IndexArray
from lmtl.learners.lifelong.growth import make_room, widen
from lmtl.learners.restored import OwnsArrays, require, require_arrays, require_within

_BY_TASK = (
    "quadratic",
    "linear",
    "constant",
    "slopes",
    "centre",
    "offset",
    "intercept_curvature",
    "n_samples",
)


class Summaries(OwnsArrays):
    """Task t's mean loss at slopes w is wᵀ·quadratic[t]·w − 2·linear[t]·w + constant[t].

    That is with the best intercept for w, offset[t] − centre[t]·w. `slopes` are the task's own
    ridge solution. The arrays may have spare rows; a row without samples is all zeros.
    """

    def __init__(
        self,
        n_tasks: int,
        n_features: int,
        alpha: float,
        *,
        has_intercept: bool,
        is_classification: bool,
    ) -> None:
        self.alpha = float(alpha)
        self.has_intercept = bool(has_intercept)
        self.is_classification = is_classification
        #: The d of the automatic penalty. Adding features leaves it, and so leaves the weights.
        self.n_first_features = n_features
        self.quadratic = np.zeros((n_tasks, n_features, n_features))
        self.linear = np.zeros((n_tasks, n_features))
        self.constant = np.zeros(n_tasks)
        self.slopes = np.zeros((n_tasks, n_features))
        self.centre = np.zeros((n_tasks, n_features))
        self.offset = np.zeros(n_tasks)
        self.intercept_curvature = np.zeros(n_tasks)
        self.n_samples = np.zeros(n_tasks)

    @property
    def n_bytes(self) -> int:
        return sum(getattr(self, name).nbytes for name in _BY_TASK)

    def make_room(self, n_tasks: int) -> None:
        make_room(self, n_tasks, 0, *_BY_TASK)

    def add_features(self, n_features: int) -> None:
        widen(self, n_features, "quadratic", "linear", "slopes", "centre")

    def learned(self) -> IndexArray:
        """The tasks that have samples."""
        return np.flatnonzero(self.n_samples)

    def take(self, tasks: IndexArray) -> Summaries:
        """A copy of these tasks' summaries."""
        part = Summaries.__new__(Summaries)
        vars(part).update(vars(self), **{n: getattr(self, n).take(tasks, 0) for n in _BY_TASK})
        return part

    def put(self, task: int, source: Summaries, row: int) -> None:
        for name in _BY_TASK:
            getattr(self, name)[task] = getattr(source, name)[row]

    def clear(self, tasks: IndexArray) -> None:
        for name in _BY_TASK:
            getattr(self, name)[tasks] = 0

    def with_own_labels(self) -> Summaries:
        """A copy for `convert_labels`, which shares what depends on the features alone."""
        part = copy(self)
        for name in ("linear", "constant", "slopes", "offset"):
            setattr(part, name, getattr(self, name).copy())
        return part

    def convert_labels(self, tasks: IndexArray, factor: FloatArray, addend: FloatArray) -> None:
        """Make these tasks' summaries those of factor·y + addend."""
        self.linear[tasks] *= factor[:, None]
        self.slopes[tasks] *= factor[:, None]
        self.constant[tasks] *= factor * factor
        self.offset[tasks] = factor * self.offset[tasks] + addend

    def convert_features(self, factor: FloatArray) -> None:
        """Make them those of factor·x. The ridge has changed, so `slopes` must be found again."""
        self.quadratic *= np.outer(factor, factor)
        self.linear *= factor
        self.centre *= factor

    def intercepts(self, tasks: IndexArray, slopes: FloatArray) -> FloatArray:
        """Each task's best intercept for its row of `slopes`."""
        explained: FloatArray = np.einsum("ij,ij->i", self.centre[tasks], slopes)
        return self.offset[tasks] - explained

    def pooled_intercept(self, slopes: FloatArray) -> float:
        """The best single intercept for all tasks, if all had these slopes."""
        weights = self.intercept_curvature
        if not weights.any():
            return 0.0
        return float(weights @ (self.offset - self.centre @ slopes) / weights.sum())

    def _check_state(self) -> None:
        n, d = self.linear.shape
        require_arrays(self, quadratic=(n, d, d), linear=(n, d), slopes=(n, d), centre=(n, d))
        require_arrays(self, constant=(n,), offset=(n,), intercept_curvature=(n,), n_samples=(n,))
        require_within(self.n_samples, 0, 2**53, "counts of samples")
        require(
            self.n_samples.any() and self.alpha > 0 and 0 < self.n_first_features <= d, "summaries"
        )
        has_curvature = self.intercept_curvature[self.learned()] > 0
        require(has_curvature | (not self.has_intercept), "intercepts")
