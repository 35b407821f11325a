"""What the four learners share: the path down the grid, for one fit and for tuning."""

from abc import abstractmethod
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

import numpy as np

from lmtl.arrays import FloatArray, IndexArray, Matrix
from lmtl.folds import Folds
from lmtl.learners.batch.batch_learner import BatchLearner, Restorer, one_blas_thread
from lmtl.learners.batch.proximal.penalty import Penalty
from lmtl.learners.batch.proximal.task_losses import TaskLosses
from lmtl.learners.batch.proximal.working_sets import Solution, solve
from lmtl.learners.linear import linear_scores
from lmtl.learners.losses import positive_probabilities
from lmtl.parameters import Count, Positive, parameters
from lmtl.samples import Samples

#: For a norm, in units of the strength that pure noise would call for.
NORM_GRID = (2.0, 1.0, 0.5, 0.25, 0.1, 0.03)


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


#: The solutions so far on one training set, by `penalty`.
type Path = dict[float, Solution]


@parameters
class ProximalLearner(BatchLearner):
    """A subclass gives its `Penalty`, and the unit that makes one grid suit any data."""

    takes_weights = True
    #: Whether to turn the features to their principal axes.
    _rotates: ClassVar[bool] = False
    _n_copies = 16

    penalty: Positive = 0.25
    relative: bool = True
    max_iter: Count = 10_000
    tol: Positive = 1e-4

    @abstractmethod
    def _unit(self, losses: TaskLosses) -> float:
        """The strength that a relative `penalty` of 1 stands for."""

    @abstractmethod
    def _penalty(self, strength: float, losses: TaskLosses) -> Penalty: ...

    def _fit(self, samples: Samples) -> None:
        path: Path = {}
        with one_blas_thread():
            training = self._training(samples)
            self.coef_, self.intercept_ = self._weights(training, path)
        self.n_iter_ = sum(solution.n_iter for solution in path.values())
        self.converged_ = not path or path[self.penalty].converged
        self.strength_ = self.penalty * self._unit_in_use(training.losses)

    def cross_validate(self, folds: Folds, *, probabilities: bool = False) -> FloatArray:
        """Candidates share each fold's preparation, and the path of their other parameters."""
        self.check_params()
        others = tuple(item for item in self.get_params(deep=False).items() if item[0] != "penalty")
        paths: list[Path] = folds.shared(
            (type(self), others), lambda: [{} for _ in range(len(folds))]
        )
        key = (type(self), self.fit_intercept, self.scale, self.problem, self.loss)
        scores = np.empty(folds.data.y.shape)
        with one_blas_thread():
            for fold, path in enumerate(paths):
                training, test = folds.shared((key, fold), partial(self._fold, folds, fold))
                answers = linear_scores(test.X, test.tasks, *self._weights(training, path))
                scores[test.rows] = answers[:, : scores.shape[1]] if scores.ndim == 2 else answers
        return positive_probabilities(scores, self.loss) if probabilities else scores

    def _fold(self, folds: Folds, fold: int) -> tuple[Training, HeldOut]:
        (train, test), model = folds.parts(fold), copy(self)
        training = model._training(model._begin(train.X, train.y, train.tasks, train.classes))
        return training, HeldOut(folds.rows(fold)[1], *model._query(test.X, test.tasks))

    def _training(self, samples: Samples) -> Training:
        # One more task, with no examples, stands for every unseen one.
        n_tasks = samples.n_tasks + self.scores_unseen_tasks
        examples, restorer = self._prepare(replace(samples, n_tasks=n_tasks))
        losses = examples and TaskLosses(
            examples,
            regression=self._is_squared,
            fit_intercept=self.fit_intercept,
            rotate=self._rotates,
        )
        return Training(losses, restorer)

    def _unit_in_use(self, losses: TaskLosses | None) -> float:
        # The unit is 0 if no feature or no label varies, and then any strength gives no weights.
        return (self._unit(losses) or 1.0) if self.relative and losses else 1.0

    def _weights(self, training: Training, path: Path) -> tuple[FloatArray, FloatArray]:
        """Each solve starts from the grid's next value up, so the order of asking is no matter."""
        if (losses := training.losses) is None:
            return training.restorer.of_none()
        solution, unit = Solution(losses.origin), self._unit_in_use(losses)
        grid_unit = 1 if self.relative else self._unit(losses)
        grid = (each * grid_unit for each in self.grid["penalty"])
        for value in [*(each for each in grid if each > self.penalty), self.penalty]:
            if value not in path:
                penalty = self._penalty(value * unit, losses)
                path[value] = solve(losses, penalty, solution, self.max_iter, self.tol)
            solution = path[value]
        return self._restored(*losses.weights_and_intercepts(solution.x), losses, training.restorer)

    def _restored(
        self, W: FloatArray, intercepts: FloatArray, losses: TaskLosses, restorer: Restorer
    ) -> tuple[FloatArray, FloatArray]:
        return restorer.of_fitted(W, intercepts)
