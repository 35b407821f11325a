"""What `independent` and `pooled` share: parameters, scaling and cross-validation."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.special import expit
from sklearn.base import clone

from lmtl.arrays import FloatArray, IndexArray, Matrix
from lmtl.folds import Folds
from lmtl.learners.linear_model import LinearModel
from lmtl.learners.reference.solvers import Solver
from lmtl.parameters import Positive, ProblemChoice, parameters
from lmtl.samples import Samples
from lmtl.scaling import Scale, Scaling
from lmtl.targets.units import TargetUnits

_ALPHAS = (0.01, 0.1, 1.0, 10.0, 100.0, 1000.0)


@parameters
class RidgePenalised(LinearModel):
    """Logistic or squared loss, summed over examples, plus a multiple of the squared weights."""

    takes_weights = True
    grid = frozendict(alpha=_ALPHAS)

    alpha: Positive = 1.0
    fit_intercept: bool = True
    scale: Scale = "auto"
    problem: ProblemChoice = "auto"

    @abstractmethod
    def _path_scores(
        self, samples: Samples, alphas: Sequence[float], X: Matrix, tasks: IndexArray | None
    ) -> FloatArray:
        """What `_scores` would give after a fit with each alpha, along a last axis.

        The samples and X are both in the model's units.
        """

    def cross_validate(self, folds: Folds, *, probabilities: bool = False) -> FloatArray:
        """Solves the whole grid at once, largest alpha first, and shares only the scores.

        That order is fixed, so no result depends on which candidate was asked for first.
        """
        self.check_params()
        alphas = _ALPHAS[::-1] if self.alpha in _ALPHAS else (self.alpha,)
        key = (type(self), alphas, self.fit_intercept, self.scale, self.problem)
        path = folds.shared(key, lambda: self._held_out_scores(folds, alphas))
        scores = path[..., alphas.index(self.alpha)]
        return np.array(expit(scores) if probabilities else scores)

    def _held_out_scores(self, folds: Folds, alphas: Sequence[float]) -> FloatArray:
        scores = np.empty((*folds.data.y.shape, len(alphas)))
        for fold in range(len(folds)):
            train, test = folds.parts(fold)
            model = clone(self)
            samples = model._begin(train.X, train.y, train.tasks, train.classes)
            X, tasks = model._query(test.X, test.tasks)
            samples, columns, scaling, units = model._prepare(samples)
            path = model._path_scores(samples, alphas, scaling.apply(X[:, columns]), tasks)
            shift, divisor = units.of(np.arange(samples.n_tasks) if tasks is None else tasks)
            scores[folds.rows(fold)[1]] = path * divisor[:, None] + shift[:, None]
        return scores

    def _prepare(
        self, samples: Samples
    ) -> tuple[Samples, IndexArray | slice, Scaling, TargetUnits]:
        """The samples, scaled and without empty sparse columns; the columns kept; the units."""
        scale = self.classes_ is None and self.scale
        units, samples = TargetUnits.learn(samples, scale, centre=self.fit_intercept)
        X = samples.X
        columns: IndexArray | slice = slice(None)
        if sparse.issparse(X) and X.nnz:
            columns = np.flatnonzero(np.bincount(X.indices) > 0)
            X = X[:, columns]
        scaling = Scaling.learn(
            X, self.scale, centre=self.fit_intercept, weights=samples.row_weights
        )
        self.fence_ = scaling.fence and scaling.fence.among(self.n_features_in_, columns)
        return replace(samples, X=scaling.apply(X)), columns, scaling, units

    def _solver(self) -> Solver:
        return Solver(regression=self.classes_ is None, fit_intercept=self.fit_intercept)
