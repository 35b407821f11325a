"""What the family shares: units, one summary a task, linear scores and tuning on summaries."""

from abc import abstractmethod
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, Literal, TypeAlias

import numpy as np
from scipy import sparse
from scipy.special import expit

from lmtl.arrays import FloatArray, IndexArray, Matrix
from lmtl.errors import InputError
from lmtl.folds import Folds
from lmtl.learners.base import Grid, Learner
from lmtl.learners.lifelong._absorb import Absorber
from lmtl.learners.lifelong.summaries import Summaries, batches
from lmtl.learners.lifelong.summary_cache import SummaryCache
from lmtl.learners.linear import linear_scores
from lmtl.parameters import Positive, PositiveOrInfinite, ProblemChoice, parameters
from lmtl.samples import Samples
from lmtl.scaling import FEWEST_ROWS, Scale, Scaling
from lmtl.task_ids import UNSEEN

TaskPenalty: TypeAlias = Literal["auto"] | PositiveOrInfinite

MOST_BYTES = 2**32
#: Examples × d² in one call. Sparse rows cost as much as dense ones.
MOST_PRODUCTS = 1e13
#: The d × d matrices that the solvers work in.
_WORKSPACES = 6
#: With fewer columns, NumPy sums them much faster if each is contiguous.
_NARROW = 32


@dataclass(frozen=True)
class _Fold:
    """A fold in the model's units, with the fitted attributes that precede any learning."""

    state: dict[str, Any]
    train: Samples
    test_rows: IndexArray
    test_X: Matrix
    test_tasks: IndexArray | None

    @property
    def n_bytes(self) -> int:
        entries = sum(X.size * (1 + sparse.issparse(X)) for X in (self.train.X, self.test_X))
        return int(8 * (entries + 3 * len(self.train.y) + 2 * len(self.test_rows)))


@parameters
class SummaryLearner(Learner):
    """A linear model for each task, learned from summaries.

    A subclass writes `_share`, `_slopes` and `_shared_slopes`.
    """

    problems = ("classification", "regression")
    scores_unseen_tasks = True
    grid: ClassVar[Grid] = {"alpha": (0.01, 0.1, 1.0, 10.0, 100.0)}

    alpha: Positive = 1.0
    fit_intercept: bool = True
    scale: Scale = "auto"
    problem: ProblemChoice = "auto"

    @abstractmethod
    def _share(self, samples: Samples) -> None:
        """Learn what tasks share, from scratch. `summaries_` is set, and must stay as it is."""

    @abstractmethod
    def _slopes(self, tasks: IndexArray) -> FloatArray:
        """The slopes of tasks that have samples, in the model's units."""

    @abstractmethod
    def _shared_slopes(self) -> FloatArray:
        """The slopes for a task without samples."""

    def _shared_entries(self, n_tasks: int) -> int:
        """About how many numbers the shared model takes."""
        return 0

    @property
    def coef_(self) -> FloatArray:
        return self._weights(np.arange(len(self.tasks_)))[0]

    @property
    def intercept_(self) -> FloatArray:
        return self._weights(np.arange(len(self.tasks_)))[1]

    def cross_validate(self, folds: Folds, *, probabilities: bool = False) -> FloatArray:
        """As refitting would give, but each fold is summarised once for each `alpha`."""
        self.check_params()
        cache = folds.shared(SummaryCache, SummaryCache)
        result = np.empty(folds.data.y.shape)
        for index in range(len(folds)):
            key = (index, self._reads_tasks_in_order, self.scale, self.fit_intercept, self.problem)
            fold = cache.get(key, partial(self._prepare, folds, index))
            model = self._unfitted()
            model.__dict__.update(fold.state)
            model._check_size(fold.train)
            summarised = cache.get((*key, self.alpha), partial(model._summarise_afresh, fold.train))
            model.summaries_ = summarised
            model._share(fold.train)
            tasks = fold.test_tasks
            if not self.scores_unseen_tasks and tasks is not None and tasks.min() == UNSEEN:
                return super().cross_validate(folds, probabilities=probabilities)
            answer = model._probabilities if probabilities else model._scores
            result[fold.test_rows] = answer(fold.test_X, tasks)
        return result

    #: Whether tasks are numbered as they arrive, or sorted.
    _reads_tasks_in_order: ClassVar[bool] = False

    def _unfitted(self) -> "SummaryLearner":
        model = copy(self)
        model.__dict__ = {key: value for key, value in vars(self).items() if not key.endswith("_")}
        return model

    def _prepare(self, folds: Folds, index: int) -> _Fold:
        train, test = folds.parts(index)
        model = self._unfitted()
        samples = model._begin(train.X, train.y, train.tasks, train.classes)
        model._check_size(samples)
        model._learn_units(samples)
        state = {key: value for key, value in vars(model).items() if key.endswith("_")}
        X = model._same_features(test.X)
        tasks = None if test.tasks is None else model.task_index_.look_up(test.tasks)
        return _Fold(state, model._in_model_units(samples), folds.rows(index)[1], X, tasks)

    def _learn_units(self, samples: Samples) -> None:
        centre = self.fit_intercept
        X = samples.X
        if self.scale and X.shape[1] < _NARROW and not sparse.issparse(X):
            X = np.asfortranarray(X)
        self.scaling_: Scaling = Scaling.learn(X, self.scale, centre=centre)
        scales_target = self.classes_ is None and samples.X.shape[0] >= FEWEST_ROWS
        self.target_scaling_: Scaling = Scaling.learn(
            samples.y[:, None], self.scale if scales_target else False, centre=centre
        )

    def _in_model_units(self, samples: Samples) -> Samples:
        if self.scaling_.is_identity and self.target_scaling_.is_identity:
            return samples
        y = self.target_scaling_.apply(samples.y[:, None])[:, 0]
        return replace(samples, X=self.scaling_.apply(samples.X), y=y)

    def _blank_summaries(self, n_tasks: int) -> Summaries:
        return Summaries(
            n_tasks,
            self.n_features_in_,
            self.alpha,
            has_intercept=self.fit_intercept,
            is_classification=self.classes_ is not None,
        )

    def _summarise_afresh(self, samples: Samples) -> Summaries:
        summaries = self._blank_summaries(samples.n_tasks)
        absorber = Absorber(summaries)
        add = absorber.add_targets if self.classes_ is None else absorber.add_labels
        for batch in batches(samples):
            add(*batch)
        self._check_summaries(summaries, absorber)
        return summaries

    def _check_summaries(self, summaries: Summaries, absorber: Absorber) -> None:
        if not summaries.is_finite():
            raise InputError(
                "the squares of X or y overflow in the model's units; divide them by a constant"
            )
        self.converged_ &= absorber.converged

    def _check_size(self, samples: Samples) -> None:
        d, n_tasks = self.n_features_in_, samples.n_tasks
        other = "independent or pooled" if self.classes_ is None else "ookla-sum or independent"
        need = 8 * ((n_tasks + _WORKSPACES) * d * d + self._shared_entries(n_tasks))
        if need > MOST_BYTES:
            raise InputError(
                f"{type(self).__name__} would need about {need / 2**30:,.1f} GiB for {n_tasks:,} "
                f"tasks with {d:,} × {d:,} summaries and its shared model, over the limit of "
                f"{MOST_BYTES / 2**30:g} GiB; use fewer features, or a learner such as {other}"
            )
        n_rows = samples.X.shape[0] if self.classes_ is None else len(samples.y)
        if n_rows * d * d > MOST_PRODUCTS:
            raise InputError(
                f"{type(self).__name__} would need about {n_rows * d * d:.2g} products a pass to "
                f"summarise {n_rows:,} examples of {d:,} features, over the limit of "
                f"{MOST_PRODUCTS:g}; use fewer features, or a learner such as {other}"
            )

    def _weights(self, tasks: IndexArray) -> tuple[FloatArray, FloatArray]:
        """Slopes and intercepts in the user's units. Tasks without samples get the shared model."""
        summaries: Summaries = self.summaries_
        has_samples = (summaries.n_samples[tasks] > 0) & (tasks != UNSEEN)
        learned = tasks[has_samples]
        slopes, intercepts = np.empty((len(tasks), self.n_features_in_)), np.empty(len(tasks))
        slopes[has_samples] = own = self._slopes(learned)
        intercepts[has_samples] = summaries.intercepts(learned, own)
        if len(learned) < len(tasks):
            slopes[~has_samples] = shared = self._shared_slopes()
            intercepts[~has_samples] = summaries.pooled_intercept(shared)
        slopes, intercepts = self.scaling_.in_user_units(slopes, intercepts)
        unit, shift = self.target_scaling_.divisor[0], self.target_scaling_.shift[0]
        return slopes * unit, intercepts * unit + shift

    def _scores(self, X: Matrix, tasks: IndexArray | None) -> FloatArray:
        if tasks is None:
            return linear_scores(X, None, *self._weights(np.arange(len(self.task_index_))))
        asked, positions = distinct(tasks)
        return linear_scores(X, positions, *self._weights(asked))

    def _probabilities(self, X: Matrix, tasks: IndexArray | None) -> FloatArray:
        probabilities: FloatArray = expit(self._scores(X, tasks))
        return probabilities


def distinct(tasks: IndexArray) -> tuple[IndexArray, IndexArray]:
    """The codes that occur, and each entry's position among them: `np.unique` without a sort."""
    low = tasks.min()
    shifted = tasks - low
    if not shifted.any():
        return tasks[:1].copy(), shifted
    occurs = np.bincount(shifted) > 0
    return np.flatnonzero(occurs) + low, (np.cumsum(occurs) - 1)[shifted]
