"""What the four learners share: the path down the grid, for one fit and for tuning."""

from abc import abstractmethod
from copy import copy
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import ClassVar

import numpy as np

from lmtl.arrays import FloatArray, IndexArray, Matrix
from lmtl.folds import Folds
from lmtl.learners.batch.batch_learner import BatchLearner, Restorer, one_blas_thread
from lmtl.learners.batch.proximal.path import Path
from lmtl.learners.batch.proximal.penalty import Penalty
from lmtl.learners.batch.proximal.task_losses import TaskLosses
from lmtl.learners.linear import linear_scores
from lmtl.learners.losses import positive_probabilities
from lmtl.parameters import Count, Positive, parameters
from lmtl.samples import Samples

#: For a norm, in units of the strength that pure noise would call for.
NORM_GRID = (2.0, 1.0, 0.5, 0.25, 0.1, 0.05)


@dataclass(frozen=True)
class Training:
    #: None if no task takes part.
    losses: TaskLosses | None
    restorer: Restorer


@dataclass(frozen=True)
class HeldOut:
    rows: IndexArray
    X: Matrix
    tasks: IndexArray | None


@parameters
class ProximalLearner(BatchLearner):
    """A subclass gives its `Penalty`, and the unit that makes one grid suit any data."""

    takes_weights = True
    #: Whether to turn the features to their principal axes.
    _rotates: ClassVar[bool] = False
    #: Whether the unit shrinks with the noise that is left after a fit, under the squared loss.
    _learns_noise: ClassVar[bool] = True
    _n_copies = 20

    penalty: Positive = 0.25
    relative: bool = True
    max_iter: Count = 10_000
    tol: Positive = 1e-4

    @abstractmethod
    def _unit(self, losses: TaskLosses) -> float:
        """The strength that a relative `penalty` of 1 stands for, if the labels were all noise."""

    @abstractmethod
    def _penalty(self, strength: float, losses: TaskLosses) -> Penalty: ...

    @classmethod
    @cache
    def _get_param_names(cls) -> list[str]:
        """scikit-learn reads the signature at each call, which costs as much as a small solve."""
        return list(super()._get_param_names())

    def _fit(self, samples: Samples) -> None:
        with one_blas_thread():
            training = self._training(samples)
            path = self._path(training.losses)
            self.coef_, self.intercept_, self.converged_ = self._weights(path, training.restorer)
        self.n_iter_ = path.n_iter if path else 0
        self.strength_ = self._strength(path) if path else self.penalty

    def cross_validate(self, folds: Folds, *, probabilities: bool = False) -> FloatArray:
        """Candidates share each fold's preparation, and the path of their other parameters."""
        self.check_params()
        others = tuple(item for item in self.get_params(deep=False).items() if item[0] != "penalty")
        key = (type(self), self.fit_intercept, self.scale, self.problem, self.loss)
        scores = np.empty(folds.data.y.shape)
        with one_blas_thread():
            for fold in range(len(folds)):
                training, test = folds.shared((key, fold), partial(self._fold, folds, fold))
                path = folds.shared((key, fold, others), partial(self._path, training.losses))
                coef, intercept, _ = self._weights(path, training.restorer)
                answers = linear_scores(test.X, test.tasks, coef, intercept)
                scores[test.rows] = (
                    answers[:, : folds.data.n_tasks] if answers.ndim > 1 else answers
                )
        return positive_probabilities(scores, self.loss) if probabilities else scores

    def _fold(self, folds: Folds, fold: int) -> tuple[Training, HeldOut]:
        (train, test), model = folds.parts(fold), copy(self)
        training = model._training(model._begin(train.X, train.y, train.tasks, train.classes))
        return training, HeldOut(folds.rows(fold)[1], *model._query(test.X, test.tasks))

    def _training(self, samples: Samples) -> Training:
        # One more task, with no examples, stands for every unseen one.
        n_tasks = samples.n_tasks + self.scores_unseen_tasks
        examples, restorer = self._prepare(replace(samples, n_tasks=n_tasks))
        if examples is None:
            return Training(None, restorer)
        losses = TaskLosses(
            examples,
            regression=self._is_squared,
            fit_intercept=self.fit_intercept,
            rotate=self._rotates,
        )
        return Training(losses, restorer)

    def _path(self, losses: TaskLosses | None) -> Path | None:
        if losses is None:
            return None
        return Path(
            losses,
            partial(copy(self)._penalty, losses=losses),
            # It is 0 if no feature or no label varies, and then any strength gives no weights.
            first_unit=self._unit(losses) or 1.0,
            grid=self.grid["penalty"],
            learns_noise=self._learns_noise and self.relative and losses.regression,
            max_iter=self.max_iter,
            tol=self.tol,
        )

    def _strength(self, path: Path) -> float:
        return self.penalty * path.unit if self.relative else self.penalty

    def _weights(
        self, path: Path | None, restorer: Restorer
    ) -> tuple[FloatArray, FloatArray, bool]:
        """The weights and intercepts in the user's units, and whether they converged."""
        if path is None:
            return *restorer.of_none(), True
        solution = path.at(self._strength(path))
        W, intercepts = path.losses.weights_and_intercepts(solution.x)
        return *self._restored(W, intercepts, path.losses, restorer), solution.converged

    def _restored(
        self, W: FloatArray, intercepts: FloatArray, losses: TaskLosses, restorer: Restorer
    ) -> tuple[FloatArray, FloatArray]:
        return restorer.of_fitted(W, intercepts)
