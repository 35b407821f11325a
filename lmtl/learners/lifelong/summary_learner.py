"""What the family shares: units, one summary a task, and linear scores."""

from abc import abstractmethod
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, Literal, Self

import numpy as np

from lmtl.arrays import FloatArray, IndexArray, Matrix
from lmtl.folds import Folds
from lmtl.learners.base import Learner
from lmtl.learners.lifelong.limits import check_size
from lmtl.learners.lifelong.summaries import Summaries
from lmtl.learners.lifelong.tuning import PreparedFold, SummaryCache
from lmtl.learners.linear import linear_scores
from lmtl.learners.losses import Loss, positive_probabilities
from lmtl.learners.online import OnlineLearner
from lmtl.learners.restored import require, require_arrays
from lmtl.parameters import Positive, PositiveOrInfinite, ProblemChoice, Range, parameters
from lmtl.samples import Samples, distinct
from lmtl.scaling import Columns, Scale, Scaling
from lmtl.targets.units import TargetUnits
from lmtl.task_ids import UNSEEN

type TaskPenalty = Literal["auto"] | PositiveOrInfinite


@parameters
class SummaryLearner(Learner):
    """A linear model for each task, learned from summaries.

    A subclass writes `_share`, `_slopes` and `_shared_slopes`.
    """

    problems = ("classification", "regression")
    scores_unseen_tasks = True
    grid = frozendict(alpha=(0.01, 0.1, 1.0, 10.0, 100.0))

    alpha: Positive = 1.0
    fit_intercept: bool = True
    scale: Scale = "auto"
    problem: ProblemChoice = "auto"
    loss: Loss = "logistic"
    negative_target: Annotated[float, Range(-1, 0, "[]")] = -1.0

    #: Whether a change to the shared model was interrupted, so that its next use rebuilds it.
    _is_unfinished_ = False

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
    def _is_logistic(self) -> bool:
        return self.classes_ is not None and self.loss == "logistic"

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
        # Online learners number tasks as they arrive, and the others sort them.
        settings = isinstance(self, OnlineLearner), self.scale, self.fit_intercept, self.problem
        result = np.empty(folds.data.y.shape)
        for index in range(len(folds)):
            key = index, *settings, self.loss, self.negative_target
            fold = cache.get(key, partial(self._prepare_fold, folds, index))
            model = self._restarted(fold.state)
            model._check_size(fold.train)
            blank = model._blank_summaries
            model.summaries_ = fold.summaries(self.alpha, blank, cache, key, len(folds))
            model._share(fold.train)
            if fold.asked[0] == UNSEEN and not model.scores_unseen_tasks:
                test = folds.parts(index)[1]
                model._query(test.X, test.tasks)  # raises the error that names the task
            weights = model._weights(fold.asked)
            result[fold.test_rows] = linear_scores(fold.test_X, fold.positions, *weights)
        return positive_probabilities(result, self.loss) if probabilities else result

    def _restarted(self, state: dict[str, Any]) -> Self:
        """These parameters with those fitted attributes: `clone` without its checks."""
        model = object.__new__(type(self))
        model.__dict__ = {k: v for k, v in vars(self).items() if not k.endswith("_")} | state
        return model

    def _prepare_fold(self, folds: Folds, index: int) -> PreparedFold:
        train, test = folds.parts(index)
        model = self._restarted({})
        samples = model._begin(train.X, train.y, train.tasks, train.classes)
        model._check_size(samples)
        samples = model._learn_units(samples)
        state = {key: value for key, value in vars(model).items() if key.endswith("_")}
        asked, positions = (
            (np.arange(samples.n_tasks), None)
            if test.tasks is None
            else distinct(model.task_index_.look_up(test.tasks))
        )
        X, rows = model._tamed(model._same_features(test.X)), folds.rows(index)[1]
        return PreparedFold(state, samples, rows, X, asked, positions)

    def _learn_units(self, samples: Samples) -> Samples:
        """Read the units of the features and of a target, and return the samples in them."""
        centre, scales_target = self.fit_intercept, self.classes_ is None and self.scale
        if self.scale:
            self._read_columns(Columns.of(samples.X))
        else:
            self.scaling_: Scaling = Scaling.learn(samples.X, False, centre=centre)
        units, samples = TargetUnits.learn(samples, scales_target, centre=centre)
        self.target_units_: TargetUnits = units
        return self._as_fitted(samples)

    def _read_columns(self, columns: Columns) -> None:
        self.scaling_ = Scaling.of(columns, centre=self.fit_intercept)

    def _as_fitted(self, samples: Samples) -> Samples:
        """With the features scaled, and classes as the targets of a squared loss."""
        if self.classes_ is not None and self.loss == "squared":
            samples = replace(samples, y=np.maximum(samples.y, self.negative_target))
        scaling = self.scaling_
        return samples if scaling.is_identity else replace(samples, X=scaling.apply(samples.X))

    def _blank_summaries(self, n_tasks: int) -> Summaries:
        return Summaries(
            n_tasks,
            self.n_features_in_,
            self.alpha,
            has_intercept=self.fit_intercept,
            is_classification=self._is_logistic,
        )

    def _check_size(self, samples: Samples) -> None:
        n_held = len(self.summaries_.n_samples) if "summaries_" in vars(self) else 0
        n_tasks = max(samples.n_tasks, n_held)
        shared = self._shared_entries(n_tasks) - (n_held and self._shared_entries(n_held))
        name = type(self).__name__
        check_size(name, samples, n_tasks - n_held, shared, regression=not self._is_logistic)

    def _check_state(self) -> None:
        if self.__sklearn_is_fitted__():
            d, n_tasks, summaries = self.n_features_in_, len(self.task_index_), self.summaries_
            require_arrays(self.scaling_, shift=(d,), divisor=(d,))
            require(summaries.linear.shape[1] == d and len(summaries.linear) >= n_tasks, "tasks")
            require(summaries.learned() < n_tasks, "tasks")
            require(self.classes_ is not None or not summaries.is_classification, "classes")
            if not self._is_unfinished_:
                self._check_sharing()

    def _check_sharing(self) -> None:
        """Refuse a loaded shared model that does not hold the tasks of `summaries_`."""

    def _weights(self, tasks: IndexArray) -> tuple[FloatArray, FloatArray]:
        """Slopes and intercepts in the user's units. Tasks without samples get the shared model."""
        summaries = self.summaries_
        has_samples = (summaries.n_samples[tasks] > 0) & (tasks != UNSEEN)
        learned = tasks[has_samples]
        slopes, intercepts = np.empty((len(tasks), self.n_features_in_)), np.empty(len(tasks))
        slopes[has_samples] = own = self._slopes(learned)
        intercepts[has_samples] = summaries.intercepts(learned, own)
        if len(learned) < len(tasks):
            slopes[~has_samples] = shared = self._shared_slopes()
            intercepts[~has_samples] = summaries.pooled_intercept(shared)
        slopes, intercepts = self.scaling_.in_user_units(slopes, intercepts)
        return self.target_units_.weights_in_user_units(slopes, intercepts, tasks)

    def _tamed(self, X: Matrix) -> Matrix:
        return self.scaling_.tamed(X)

    def _scores(self, X: Matrix, tasks: IndexArray | None) -> FloatArray:
        if tasks is None:
            return linear_scores(X, None, *self._weights(np.arange(len(self.task_index_))))
        asked, positions = distinct(tasks)
        return linear_scores(X, positions, *self._weights(asked))

    def _probabilities(self, X: Matrix, tasks: IndexArray | None) -> FloatArray:
        loss: Loss = "logistic" if self.summaries_.is_classification else "squared"
        return positive_probabilities(self._scores(X, tasks), loss)
