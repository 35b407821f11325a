"""The tasks' mean losses on one training set, and what a whole path needs to know of them."""

from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy import sparse
from scipy.special import logit

from lmtl.arrays import FloatArray, IndexArray, Matrix, as_dense
from lmtl.learners.batch.objective import design_of, in_design_order
from lmtl.learners.batch.proximal._smooth import Logistic, Quadratic, Smooth, Squared
from lmtl.learners.batch.proximal._sweeps import Sweeps
from lmtl.learners.design import Design
from lmtl.samples import Samples

_MOST_ROTATED = 1000  # features; beyond this, their axes cost more than they save
_ROUNDING = 1e-13


class TaskLosses:
    """A point is the weights task by task, then each task's mean score. No task may be empty.

    With `rotate`, dense features are turned to their principal axes, where a diagonal metric
    undoes their correlations. Only a penalty that sees no more than inner products allows that.
    """

    def __init__(
        self, samples: Samples, *, regression: bool, fit_intercept: bool, rotate: bool
    ) -> None:
        design = design_of(samples)
        self.shape = n_tasks, n_features = design.shape
        self.regression, self._fit_intercept = regression, fit_intercept
        firsts, lengths = design.starts[:-1], np.diff(design.starts)
        weights = in_design_order(samples, samples.weights_or_ones, 0.0)
        #: The number of examples of each task, by weight.
        self.sizes: FloatArray = np.add.reduceat(weights, firsts)
        self._shares = weights / self.sizes.repeat(lengths)
        by_task = self._shares.reshape(n_tasks, -1) if design.is_wide else None
        self._same_rows = by_task is not None and bool((by_task == by_task[0]).all())

        y = in_design_order(samples, samples.y, 0.0)
        mean_y = np.add.reduceat(self._shares * y, firsts) * fit_intercept
        residuals = y - mean_y.repeat(lengths)
        spreads = np.add.reduceat(self._shares * residuals**2, firsts)
        #: The squared loss at the origin.
        self.constant = float(spreads.sum())
        self._y = residuals if regression else y
        self._offsets = mean_y * regression
        #: The best point that has no weights, and there, each task's mean squared slope and its
        #: curvature.
        self.origin = np.zeros(n_tasks * (n_features + 1))
        if not regression:
            self.origin[-n_tasks:] = logit((1 + mean_y) / 2)
        self._slope_squares = spreads * (4 if regression else 1 / 4)
        self._curvatures = np.full(n_tasks, 2.0) if regression else spreads / 4

        self._design, self.means, left = self._centred(design)
        self._axes: FloatArray | None = None
        self._hessians: FloatArray | None = None
        is_dense = not sparse.issparse(design.X)
        #: Whether `sweeps` applies.
        self.shares_dense_hessian = regression and is_dense and self._same_rows
        rotate = rotate and is_dense and n_features <= _MOST_ROTATED
        is_centred = is_dense and (self._same_rows or not design.is_wide)
        if regression and is_centred and n_features * n_tasks <= len(y):
            self._hessians = self._hessians_of(self._design.X)
            if rotate:
                self._axes = np.linalg.eigh(self._hessians.mean(axis=0))[1]
                self._hessians = self._axes.T @ self._hessians @ self._axes
            squares = self._hessians.diagonal(axis1=1, axis2=2) / 2
        else:
            if rotate:
                X = self._design.X
                self._axes = np.linalg.eigh(X.T @ X)[1]
                self._design, left = self._with(X @ self._axes), left @ self._axes
            squares = self._task_means(self._design.X**2)
        variances = squares - (0 if is_centred else left**2)
        noise = _ROUNDING * squares + (0 if rotate else (_ROUNDING * self.means) ** 2)
        #: Each feature's variance within each task, or without an intercept, its mean square.
        self.variances: FloatArray = np.broadcast_to(variances * (variances > noise), self.shape)
        self._metrics: dict[bool, FloatArray] = {}

    @cached_property
    def noise(self) -> FloatArray:
        """The variance of each entry of the gradient at the origin, if labels were pure noise."""
        return self.variances * (self._slope_squares / self.sizes)[:, None]

    @cached_property
    def ridge_unit(self) -> float:
        """The ridge of a normal prior under which the scores vary as much as the noise does."""
        # As a likelihood, a logistic loss has the noise of a squared one an eighth its size.
        return float(np.mean(self.variances.sum(axis=1) / self.sizes)) / (
            1 if self.regression else 8
        )

    def metric(self, *, uniform: bool) -> FloatArray:
        """The Hessian's diagonal at the origin or, for all weights alike, its largest entry."""
        if uniform not in self._metrics:
            diagonal = self.variances * self._curvatures[:, None]
            largest = diagonal.max(axis=0)
            least = largest.max() or 1
            if not uniform:  # a longer step along a constant feature would follow rounding errors
                least = np.maximum(1e-6 * largest, 1e-12 * least)
            self._metrics[uniform] = np.append(np.maximum(diagonal, least), self._curvatures)
        return self._metrics[uniform]

    @cached_property
    def whole(self) -> Smooth:
        if self._hessians is None:
            return self._on_examples(self._design)
        return Quadratic(self._hessians, self._pulls, self.constant)

    def of_features(self, columns: IndexArray) -> Smooth:
        """The loss with all other weights held at zero."""
        if self._hessians is not None:
            hessians = self._hessians.take(columns, axis=1).take(columns, axis=2)
        else:
            X = self._design.X
            X = X[:, columns] if sparse.issparse(X) else X.take(columns, axis=1)
            # Roughly what the two products of an iteration cost, in dense entries.
            cost = 16 * X.nnz if sparse.issparse(X) else 2 * X.size
            if not (self.regression and self._same_rows and len(columns) ** 2 <= cost):
                return self._on_examples(self._with(X))
            hessians = self._hessians_of(X)
            if sparse.issparse(X):
                hessians -= 2 * np.outer(self.means[0, columns], self.means[0, columns])
        return Quadratic(hessians, self._pulls.take(columns, axis=1), self.constant)

    def sweeps(self, columns: IndexArray | None) -> Sweeps:
        """The loss in these features or all, for a solver that takes them one at a time."""
        kept = slice(None) if columns is None else columns
        is_factor = self._hessians is None
        basis = self._factor[kept] if self._hessians is None else self._hessians[0, kept][:, kept]
        return Sweeps(
            np.ascontiguousarray(basis), self._pulls[:, kept], self.constant, is_factor=is_factor
        )

    def weights_and_intercepts(self, x: FloatArray) -> tuple[FloatArray, FloatArray]:
        """A point, for the features and labels as they were given."""
        W, mean_scores = self.split(x)
        if self._axes is not None:
            W = W @ self._axes.T
        return W, mean_scores + self._offsets - np.vecdot(W, self.means)

    def split(self, x: FloatArray) -> tuple[FloatArray, FloatArray]:
        n_tasks = self.shape[0]
        return x[:-n_tasks].reshape(n_tasks, -1), x[-n_tasks:]

    @cached_property
    def _pulls(self) -> FloatArray:
        pulls = self._design.task_sums(2 * self._shares * self._y)
        return np.ascontiguousarray(pulls if self._axes is None else pulls @ self._axes)

    @cached_property
    def _factor(self) -> FloatArray:
        """Features by shared rows: the B for which the Hessian is B Bᵀ."""
        return np.ascontiguousarray(self._weighted(self._design.X).T)

    def _centred(self, design: Design) -> tuple[Design, FloatArray, FloatArray]:
        """The design less as much of the tasks' means as it can lose; the means; what is left."""
        self._design, X = design, design.X
        if not self._fit_intercept:
            return design, np.zeros((1, X.shape[1])), np.zeros((1, X.shape[1]))
        means = self._task_means(X)
        if sparse.issparse(X):
            return design, means, means
        if design.is_wide:
            return self._with(X - means[0]), means, means - means[0]
        return self._with(X - means[design.tasks]), means, np.zeros((1, X.shape[1]))

    def _with(self, X: Matrix) -> Design:
        return Design(X, self._design.starts, is_wide=self._design.is_wide)

    def _task_means(self, X: Matrix) -> FloatArray:
        """A row for each task, or just one if they have the same rows."""
        if self._same_rows:
            return np.asarray(self._shares[None, : X.shape[0]] @ X)
        return self._with(X).task_sums(self._shares)

    def _weighted(self, X: Matrix) -> Matrix:
        return X * np.sqrt(2 * self._shares[: X.shape[0], None])

    def _hessians_of(self, X: Matrix) -> FloatArray:
        X = self._weighted(X)
        if self._same_rows:
            return np.ascontiguousarray(as_dense(X.T @ X))[None]
        return np.array([X[a:b].T @ X[a:b] for a, b in pairwise(self._design.starts)])

    def _on_examples(self, design: Design) -> Smooth:
        kind = Squared if self.regression else Logistic
        return kind(design, self._y, self._shares, self._fit_intercept)
