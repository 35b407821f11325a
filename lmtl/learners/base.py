"""What every learner shares: both input forms, labels, task ids and input checks."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from copy import copy
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from scipy.special import softmax
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import NotFittedError

from lmtl.arrays import AnyArray, BoolArray, FloatArray, IndexArray, Matrix, as_array, as_matrix
from lmtl.errors import InputError, unknown_name
from lmtl.folds import Folds
from lmtl.groups import group_codes, subject_keys
from lmtl.intervals import Intervals
from lmtl.labels import PLAIN_PROBLEM, Problem, encode_labels, find_problem
from lmtl.learners.model_selection import ModelSelectionMixin, refuse_trial_without_tasks
from lmtl.learners.one_against_rest import OneAgainstRest
from lmtl.learners.restored import require
from lmtl.parameters import check_parameters
from lmtl.samples import Samples
from lmtl.targets.floor import Floor
from lmtl.task_ids import UNSEEN, TaskIndex, as_task_ids
from lmtl.weights import counted

type Grid = Mapping[str, Sequence[Any]]


class Learner(ModelSelectionMixin, BaseEstimator, ABC):
    """A multitask learner. A subclass writes `_fit` and `_scores`, and declares the rest.

    Attributes
    ----------
    tasks_ : list
        The task ids; the rows of every per-task attribute follow this order. Batch learners
        sort them, online learners list them as they arrived, and a wide `y` keeps its order.
    problem_ : "classification", "multiclass", "regression" or "count"
    classes_ : array of labels in sort order, or None for regression and counts
        Of two, the greater one is the positive class.
    class_models_ : list
        For many classes, the model that tells each from the rest, if that is how they are learned.
    is_nonnegative_ : bool
        Whether predictions stop at zero: for counts, and for targets that lean against zero.
    converged_ : bool
        False if a solver stopped at its iteration cap.
    """

    #: "classification" brings many classes with it, and "regression" brings counts.
    problems: ClassVar[tuple[Problem, ...]] = ("classification",)
    #: Whether `_fit` takes class codes, and `_scores` then gives rows by classes whose softmax is
    #: the probabilities. If not, one copy of the learner tells each class from the rest.
    takes_many_classes: ClassVar[bool] = False
    #: Whether `_fit` heeds `Samples.weights`. If not, weights other than 0 and 1 are refused.
    takes_weights: ClassVar[bool] = False
    #: Whether `round_scores_` holds each example's score from before it was learned.
    scores_rounds: ClassVar[bool] = False
    accepts_sparse: ClassVar[bool] = True
    #: Whether `_scores` handles the code UNSEEN. If not, such a task is refused.
    scores_unseen_tasks: ClassVar[bool] = False
    #: False for a learner that fits each task alone, and so is no evidence for sharing.
    shares_between_tasks: ClassVar[bool] = True
    #: False for a baseline that learns nothing from the features.
    learns_from_features: ClassVar[bool] = True
    #: Whether it predicts a feature unchanged, so that a file's numbers must reach it unscaled.
    repeats_feature: ClassVar[bool] = False
    #: Whether `fit` and `partial_fit` set `intervals_` themselves.
    calibrates_intervals: ClassVar[bool] = False
    #: The values that tuning tries for each parameter.
    grid: ClassVar[Grid] = {}

    _sorts_tasks: ClassVar[bool] = True
    intervals_: Intervals | None = None
    _reduction_: OneAgainstRest | None = None
    _floor_: Floor | None = None

    @abstractmethod
    def _fit(self, samples: Samples) -> None:
        """Learn from scratch. `problem_` and `classes_` are set already."""

    @abstractmethod
    def _scores(self, X: Matrix, tasks: IndexArray | None) -> FloatArray:
        """Each row's score for its task, or with no tasks, rows by all tasks."""

    def _probabilities(self, X: Matrix, tasks: IndexArray | None) -> FloatArray:
        """The positive class's probability, shaped as `_scores`. Optional."""
        raise InputError(f"{type(self).__name__} gives no probabilities; use decision_function")

    def _tamed(self, X: Matrix) -> Matrix:
        """The rows to score, for a model that applies its weights in the user's units."""
        return X

    @property
    def gives_probabilities(self) -> bool:
        if vars(self).get("problem_") == "multiclass":
            return self._reduction_ is None or self._reduction_.gives_probabilities
        return type(self)._probabilities is not Learner._probabilities

    @property
    def gives_class_probabilities(self) -> bool:
        """Whether a fit to many classes will give probabilities."""
        return self.takes_many_classes or self.scores_rounds or self.gives_probabilities

    @property
    def class_models_(self) -> list[Learner]:
        if self._reduction_ is None:
            raise AttributeError("only a model of each class against the rest has class_models_")
        return self._reduction_.models

    @property
    def tasks_(self) -> list[Any]:
        self._check_fitted()
        return self.task_index_.ids

    @property
    def is_nonnegative_(self) -> bool:
        return bool(self._has_floor(np.arange(len(self.tasks_))).all())

    def learns(self, problem: Problem) -> bool:
        return PLAIN_PROBLEM[problem] in self.problems

    def is_positive(self, scores: FloatArray) -> BoolArray:
        """Which scores mean the positive class."""
        return scores > 0

    def check_params(self) -> None:
        """Refuse a value out of range. Extend it for rules that tie parameters together."""
        check_parameters(type(self), self.get_params(deep=False))

    def tuning_grid(self, n_tasks: int) -> Grid:
        """The grid that suits these parameters and this many tasks."""
        return self.grid

    def fit(
        self,
        X: Any,
        y: Any,
        tasks: Any = None,
        *,
        classes: Any = None,
        groups: Any = None,
        sample_weight: Any = None,
        problem: Problem | None = None,
    ) -> Self:
        """Learn from scratch. If the input is refused, an earlier fit stays as it was.

        Long form: `y` and `tasks` have one entry for each row of X; no `tasks` means one task.
        Wide form, for tasks that share X: `y` is rows by tasks, and `tasks` may name its
        columns. NaN or None in `y` is no label. Pass `classes` if `y` may lack one of them.
        `groups` names each row's subject, for a learner that holds rows out to check itself.
        `sample_weight` says how many times each row counts. `problem` says what y is, as the
        parameter of that name does, which not every learner has.
        """
        earlier = dict(vars(self))
        try:
            samples = self._begin(X, y, tasks, classes, groups, sample_weight, problem)
            if samples.n_tasks > 1 and not samples.shared:
                refuse_trial_without_tasks(self)
            if self.problem_ == "multiclass" and not self.takes_many_classes:
                self._reduction_ = OneAgainstRest.fit(self, samples)
                self.converged_ = self._reduction_.converged
            else:
                self._fit(samples)
            if self.problem_ == "regression" and getattr(self, "scale", True):
                self._floor_ = Floor.of(samples)
        except BaseException:
            self.__dict__ = earlier
            raise
        return self

    def decision_function(self, X: Any, tasks: Any = None) -> FloatArray:
        """One score a row, or without `tasks`, rows by `tasks_`. One id stands for all rows.

        Many classes add a last axis, with a score for each of `classes_`.
        """
        matrix, codes = self._query(X, tasks)
        if self.problem_ == "multiclass":
            return self._class_scores(matrix, codes)
        return self._floored(self._scores(matrix, codes), codes)

    def predict(self, X: Any, tasks: Any = None) -> AnyArray:
        """Labels as they were given, or targets: one a row, or without `tasks`, rows by tasks."""
        scores = self.decision_function(X, tasks)
        if self.classes_ is None:
            return scores
        is_many = self.problem_ == "multiclass"
        return self.classes_.take(scores.argmax(axis=-1) if is_many else self.is_positive(scores))

    def predict_proba(self, X: Any, tasks: Any = None) -> FloatArray:
        """Rows by `classes_`.

        Without `tasks`: of two classes, the positive one's as rows by `tasks_`; of many, rows by
        `tasks_` by `classes_`.
        """
        query = self._query(X, tasks)
        if self.classes_ is None:
            raise InputError("a regression model gives no class probabilities")
        if self.problem_ == "multiclass":
            if not self.gives_probabilities:
                return Learner._probabilities(self, *query)  # refuses
            return np.asarray(softmax(self._class_scores(*query), axis=-1))
        positive = self._probabilities(*query)
        return np.column_stack([1 - positive, positive]) if positive.ndim == 1 else positive

    def predict_interval(self, X: Any, tasks: Any = None, coverage: float = 0.9) -> FloatArray:
        """Shaped as `predict`, with the lower and the upper end on a further, last axis."""
        _, codes = self._query(X, tasks)
        if self.classes_ is not None:
            raise InputError(
                "intervals are for regression; for classes, the probabilities say how sure it is"
            )
        if self.intervals_ is None:
            raise InputError(
                "this model has no held-out errors to make intervals from. If lmtl 0.1.0 saved it, "
                "or it had too few rows, fit it again; in Python, a learner other than auto needs "
                "lmtl.calibrate_intervals(model, X, y, tasks) after fit"
            )
        return self.intervals_.around(self.predict(X, tasks), codes, coverage)

    def cross_validate(self, folds: Folds, *, probabilities: bool = False) -> FloatArray:
        """Each row's score, or positive-class probability, from a fit that held its fold out.

        The result is shaped as `folds.data.y`, and many classes add a last axis. Tuning calls this
        for each candidate, so a family overrides it to reuse work across candidates and folds
        through `folds.shared`. An override is not asked about many classes, or about weights.
        """
        data = folds.data
        is_many = data.problem == "multiclass"
        result = np.empty((*data.y.shape, len(data.class_names)) if is_many else data.y.shape)
        for fold in range(len(folds)):
            train, test = folds.parts(fold)
            model = clone(self).fit(train.X, train.y, train.tasks, **train.fit_options)
            if probabilities and not is_many:
                answers = model._probabilities(*model._query(test.X, test.tasks))
            else:
                answer = model.predict_proba if probabilities else model.decision_function
                answers = answer(test.X, test.tasks)
            result[folds.rows(fold)[1]] = answers
        return result

    def __sklearn_is_fitted__(self) -> bool:
        return "task_index_" in vars(self)

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"this {type(self).__name__} has learned nothing yet: call fit")

    def _check_saved(self) -> None:
        """Refuse a loaded state that does not hold together."""
        if self.__sklearn_is_fitted__():
            n_classes = 0 if self.classes_ is None else len(self.classes_)
            expected = {"multiclass": max(n_classes, 2), "classification": 2}.get(self.problem_, 0)
            require(n_classes == expected, "classes")
        if self._reduction_ is not None:
            self._reduction_.check(self)
        elif hasattr(self, "_check_state"):
            self._check_state()

    def _has_floor(self, tasks: IndexArray) -> BoolArray:
        if self._floor_ is None:
            return np.full(len(tasks), self.problem_ == "count")
        return self._floor_.holds(tasks)

    def _floored(self, scores: FloatArray, tasks: IndexArray | None) -> FloatArray:
        """Values shaped as `_scores`, with 0 for those below it where that bounds the target."""
        if (self._floor_ is None and self.problem_ != "count") or not (scores < 0).any():
            return scores
        has_floor = self._has_floor(np.arange(len(self.task_index_)) if tasks is None else tasks)
        return np.where(has_floor & (scores < 0), 0.0, scores)

    def _class_scores(self, X: Matrix, tasks: IndexArray | None) -> FloatArray:
        if tasks is None:
            each_task = (np.full(X.shape[0], code) for code in range(len(self.task_index_)))
            return np.stack([self._class_scores(X, codes) for codes in each_task], axis=1)
        if self._reduction_ is None:
            return self._scores(X, tasks)
        return self._reduction_.scores(X, tasks)

    def _two_class_params(self) -> dict[str, Any]:
        # get_params would cost a stream more than learning a row does.
        params = {name: value for name, value in vars(self).items() if not name.endswith("_")}
        return params | {"problem": "classification"} if "problem" in params else params

    def _for_two_classes(self) -> Self:
        """A copy of a learner that has just begun a fit, ready for `_fit` on labels ±1."""
        model = copy(self)
        model.__dict__.update(self._two_class_params())
        model.problem_, model.classes_ = "classification", np.array([False, True])
        return model

    def _begin(
        self,
        X: Any,
        y: Any,
        tasks: Any,
        classes: Any,
        groups: Any = None,
        sample_weight: Any = None,
        problem: Problem | None = None,
    ) -> Samples:
        """Forget any earlier fit, and fix the features, the problem and the classes."""
        self.check_params()
        matrix, labels = self._matrix(X), as_array(y, "y")
        known = labels[counted(labels, sample_weight)[0]]
        if not known.size:
            raise InputError(
                "y holds no label" + " of weight above 0" * (sample_weight is not None)
            )
        found = find_problem(known, self.problems, self._problem_choice(problem), classes)
        self.__dict__ = {key: value for key, value in vars(self).items() if not key.endswith("_")}
        self.problem_: Problem = found[0]
        self.classes_: AnyArray | None = found[1]
        self.n_features_in_: int = matrix.shape[1]
        self._column_names_ = _column_names(X)
        if self._column_names_ and all(isinstance(name, str) for name in X.columns):
            self.feature_names_in_ = np.array(self._column_names_, object)
        self.task_index_ = TaskIndex()
        self.is_single_task_ = tasks is None and labels.ndim == 1
        self.converged_ = True
        return self._samples(matrix, y, tasks, groups, sample_weight)

    def _problem_choice(self, asked: Problem | None) -> str:
        own: str = getattr(self, "problem", "auto")
        if asked is None:
            return own
        if asked not in PLAIN_PROBLEM:
            raise unknown_name("problem", asked, PLAIN_PROBLEM)
        if not self.learns(asked) or own not in ("auto", asked, PLAIN_PROBLEM[asked]):
            kinds = " and ".join(self.problems) if own == "auto" else own
            raise InputError(f"this {type(self).__name__} learns {kinds} only, not {asked}")
        return asked

    def _samples(self, X: Matrix, y: Any, tasks: Any, groups: Any, sample_weight: Any) -> Samples:
        """Encode the labels and register the tasks."""
        labels, n_rows = as_array(y, "y"), X.shape[0]
        if labels.ndim not in (1, 2) or len(labels) != n_rows:
            raise InputError(f"X has {n_rows} rows, but y has shape {labels.shape}")
        if labels.shape == (n_rows, 1) and as_array(tasks, "tasks").size == n_rows > 1:
            labels = labels[:, 0]
        present, weights = counted(labels, sample_weight)
        if weights is not None and not self.takes_weights:
            raise InputError(
                f"{type(self).__name__} cannot weigh rows; leave the weights out, or use a learner "
                "that can, such as auto, boosted, pooled or independent"
            )
        targets = encode_labels(labels[present], self.problem_, self.classes_)
        if labels.ndim == 1:
            if tasks is None and not self.is_single_task_:
                raise InputError("this model has named tasks, so pass tasks")
            ids = as_task_ids(0 if tasks is None else tasks, n_rows)
            codes = self.task_index_.add(ids, sort=self._sorts_tasks)[present]
            rows, has_label = np.arange(len(targets)), present
        else:
            has_label = np.asarray(present.any(axis=1))
            rows, columns = np.nonzero(present[has_label])
            rows = np.ascontiguousarray(rows)
            codes = self.task_index_.add(self._column_tasks(y, tasks, labels.shape[1]))[columns]
        self.is_single_task_ = self.is_single_task_ and len(self.task_index_) == 1
        if len(targets) < labels.size and not has_label.all():
            X = X[np.flatnonzero(has_label)]
        subjects = by_subject = None
        if groups is not None:
            by_subject = group_codes(groups, n_rows)[has_label]
            subjects = subject_keys(groups)[has_label]
        n_tasks, is_shared = len(self.task_index_), labels.ndim == 2
        return Samples(X, targets, rows, codes, n_tasks, is_shared, by_subject, weights, subjects)

    def _column_tasks(self, y: Any, tasks: Any, n_columns: int) -> AnyArray:
        """The task of each column of a wide y: as given, else its header, else its position."""
        if tasks is None:
            known = self.task_index_.ids
            if not hasattr(y, "columns") and known != list(range(len(known))):
                raise InputError("this model has named tasks, so pass tasks to name y's columns")
            tasks = list(getattr(y, "columns", range(n_columns)))
        ids = as_task_ids(tasks, n_columns)
        if len(set(ids.tolist())) < n_columns:
            raise InputError("each column of a wide y needs a task id of its own")
        return ids

    def _matrix(self, X: Any) -> Matrix:
        matrix = as_matrix(X)
        if not self.accepts_sparse and sparse.issparse(matrix):
            raise InputError(f"{type(self).__name__} takes dense X only; pass X.toarray()")
        return matrix

    def _same_features(self, X: Any) -> Matrix:
        """X, checked against the features that the model learned from."""
        matrix, names, learned = self._matrix(X), _column_names(X), self._column_names_
        if matrix.shape[1] != self.n_features_in_:
            raise InputError(
                f"X has {matrix.shape[1]} features, but the model has {self.n_features_in_}"
            )
        if names and learned and names != learned:
            given, expected = next(p for p in zip(names, learned, strict=True) if p[0] != p[1])
            raise InputError(f"X has the column {given!r} where the model has {expected!r}")
        return matrix

    def _query(self, X: Any, tasks: Any) -> tuple[Matrix, IndexArray | None]:
        self._check_fitted()
        matrix = self._same_features(X)
        if self._reduction_ is None:
            matrix = self._tamed(matrix)
        if tasks is None:
            return matrix, np.zeros(matrix.shape[0], np.intp) if self.is_single_task_ else None
        ids = as_task_ids(tasks, matrix.shape[0])
        codes = self.task_index_.look_up(ids)
        if not self.scores_unseen_tasks and codes.min() == UNSEEN:
            raise unknown_name("task", ids[codes == UNSEEN][:1].tolist()[0], self.tasks_)
        return matrix, codes


def _column_names(table: Any) -> list[str] | None:
    columns = getattr(table, "columns", None)
    return None if columns is None else [str(name) for name in columns]
