"""What the classifier and the regressor share."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils import Tags, _safe_indexing, check_array, check_consistent_length
from sklearn.utils.validation import check_is_fitted, validate_data

from lmtl.arrays import AnyArray, FloatArray, Matrix, as_array
from lmtl.data_loaders.estimators.conventions import as_parameters, input_errors, weighted_if
from lmtl.data_loaders.estimators.reading import Reader, Table, as_table
from lmtl.data_loaders.file_model import FileModel
from lmtl.data_loaders.file_model.examples import Examples
from lmtl.data_loaders.file_model.shift import report
from lmtl.data_loaders.user_files import Target, UserData
from lmtl.data_loaders.user_files.cells.spelling import as_name
from lmtl.errors import InputError
from lmtl.labels import PLAIN_PROBLEM, Problem, is_labelled
from lmtl.learners.base import Learner
from lmtl.learners.online import OnlineLearner
from lmtl.registry import LEARNERS, make_learner
from lmtl.weights import as_weights

type Column = str | int
type Columns = Column | Sequence[Column] | None

_ROLES = ("task", "text", "categorical", "numeric", "drop", "group", "time")


def takes_weights(estimator: Any) -> bool:
    return getattr(estimator._named_learner(), "takes_weights", True)


def is_online(estimator: Any) -> bool:
    return isinstance(estimator._named_learner(), OnlineLearner)


class MultitaskEstimator(BaseEstimator, ABC):
    """A learner behind the preprocessing that a file gets.

    Parameters
    ----------
    learner : name or Learner
        `learner__alpha` sets a parameter of either; a name is then replaced by its learner.
    task : column or None
        A column is a name or a place in X. With None there is one task, or one a column of y.
    text, categorical, numeric, drop : columns or None
        Roles that override what the columns look like, as the flags of `lmtl fit` do.
    group, time : column or None
        Each row's subject and its time, as those flags name them.

    Attributes
    ----------
    learner_ : Learner
        The fitted copy. Its classes are the places in `classes_`.
    model_ : FileModel
        That learner with its columns and their preprocessing.
    notes_ : list of str
        What the latest fit or update skipped or assumed.
    """

    _plain_problem: ClassVar[Problem]

    def __init__(
        self,
        learner: str | Learner = "auto",
        *,
        task: Column | None = None,
        text: Columns = None,
        categorical: Columns = None,
        numeric: Columns = None,
        drop: Columns = None,
        group: Column | None = None,
        time: Column | None = None,
    ) -> None:
        self.learner = learner
        self.task = task
        self.text = text
        self.categorical = categorical
        self.numeric = numeric
        self.drop = drop
        self.group = group
        self.time = time

    @abstractmethod
    def _begin(self, y: AnyArray, names: list[str], classes: Any) -> tuple[Problem, list[Target]]:
        """What the first y shows the problem and the targets to be."""

    @abstractmethod
    def _coded(self, y: AnyArray) -> FloatArray:
        """The labels as numbers, with NaN for none."""

    def _fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from scratch. If the input is refused, an earlier fit stays as it was."""
        return self._start(X, y, sample_weight, None)

    _fit.__name__ = "fit"
    fit = weighted_if(takes_weights, _fit)

    @property
    def learner_(self) -> Learner:
        return self.model_.learner

    @property
    def notes_(self) -> list[str]:
        return [as_parameters(note) for note in self.model_.notes]

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        params: dict[str, Any] = super().get_params(deep)
        if deep and isinstance(self.learner, str) and self.learner in LEARNERS:
            defaults = make_learner(self.learner).get_params()
            params |= {f"learner__{name}": value for name, value in defaults.items()}
        return params

    def set_params(self, **params: Any) -> Self:
        learner = params.get("learner", self.learner)
        if isinstance(learner, str) and any(name.startswith("learner__") for name in params):
            params["learner"] = make_learner(learner)
        super().set_params(**params)
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return "model_" in vars(self)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        inputs = tags.input_tags
        inputs.allow_nan = inputs.string = inputs.sparse = True
        tags.target_tags.multi_output = self.task is None
        return tags

    def _named_learner(self) -> Any:
        return make_learner(self.learner) if isinstance(self.learner, str) else self.learner

    def _new_learner(self) -> Learner:
        learner, kind = self._named_learner(), self._plain_problem
        if not isinstance(learner, Learner):
            raise InputError(
                f"learner must be a name or an lmtl learner, not {learner!r}; "
                "lmtl.learners.PerTask makes one of a scikit-learn estimator"
            )
        chosen = learner.get_params().get("problem", "auto")
        if not learner.learns(kind) or PLAIN_PROBLEM.get(chosen, kind) != kind:
            raise InputError(f"{learner!r} does not learn {kind}, as {type(self).__name__} needs")
        learner = clone(learner)
        if chosen in ("classification", "multiclass"):  # the labels say which
            learner.set_params(problem="auto")
        fresh: Learner = learner
        return fresh

    def _start(self, X: Any, y: Any, sample_weight: Any, classes: Any) -> Self:
        learner, earlier = self._new_learner(), dict(vars(self))
        try:
            with input_errors():
                table, labels = self._table(X, reset=True), self._labels(y)
                problem, targets = self._begin(labels, _target_names(y, labels, table), classes)
                table, coded, weights = self._counted_rows(table, labels, sample_weight)
                self._reader_, read = Reader.first(table, {r: getattr(self, r) for r in _ROLES})
            read = _with_labels(read, problem, targets, coded, weights)
            intervals = getattr(self, "intervals", False)
            self.model_: FileModel = FileModel.fit(learner, read, intervals=intervals)
        except BaseException:
            self.__dict__ = earlier
            raise
        self.model_.notes = list(read.notes)
        for name in read.spare.cells.keys() - read.layout.idle.keys() - set(read.grouped_by):
            for note in self.notes_:
                if note.startswith(f"Skipped the column {name!r}"):
                    warnings.warn(f"{note} Pass it to drop= to skip it quietly.", stacklevel=3)
        return self

    def _go_on(self, X: Any, y: Any, sample_weight: Any, accept_shift: bool) -> Self:
        model = self.model_
        now, then = (each.get_params() for each in (self._new_learner(), model.learner))
        if now | {"problem": None} != then | {"problem": None}:
            raise InputError(f"learning began with {model.learner!r}; set that back, or call fit")
        layout = model.layout_for_update()
        with input_errors():
            table, labels = self._table(X), self._labels(y)
            if labels[:1].size != len(layout.targets):
                raise InputError(f"y has shape {labels.shape}, unlike that of the first call")
            if hasattr(y, "columns") and labels.ndim == 2:
                _check_same_targets(_target_names(y, labels, table), layout.targets)
            table, coded, weights = self._counted_rows(table, labels, sample_weight)
            read = self._reader_.further(table, layout, labelled=True)
        rows = replace(Examples.of(read, read.layout), y=coded, weights=weights)
        model.learn_more(rows, read, accept_shift=accept_shift)
        return self

    def _features(self, X: Any) -> tuple[Matrix, Any]:
        """The learner's X and tasks. A search would take a refusal for NaN, so a shift warns."""
        check_is_fitted(self)
        model = self.model_
        with input_errors():
            read = self._reader_.further(self._table(X), model.layout, labelled=False)
        findings = model.profile.check(Examples.of(read, read.layout), model.preprocessor)
        if broken := report.broken_columns(findings):
            warnings.warn(f"In X, {broken}.", stacklevel=3)
        names = model.layout.task_names
        tasks = names[0] if model.layout.task is None and len(names) == 1 else read.tasks
        return model.preprocessor.transform(read.inputs), tasks

    def _table(self, X: Any, *, reset: bool = False) -> Table:
        table = as_table(X)
        validate_data(self, table, skip_check_array=True, reset=reset)
        return table

    def _labels(self, y: Any) -> AnyArray:
        """One a row, or for tasks that share their rows, rows by tasks with gaps."""
        if y is None:
            raise InputError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        labels = check_array(as_array(y, "y"), ensure_2d=False, dtype=None, ensure_all_finite=False)
        if labels.shape[1:] == (1,):
            labels = labels[:, 0]
        if labels.ndim == 2 and self.task is not None:
            raise InputError("each column of this y is a task, so leave out task=")
        if labels.ndim == 1 and not (is_known := is_labelled(labels)).all():
            raise InputError(
                f"Input y contains NaN, at row {is_known.argmin()} (counted from 0); leave out the "
                "rows that have no label"
            )
        gaps = "allow-nan" if labels.ndim == 2 else True
        if labels.dtype.kind == "f":
            check_array(labels, ensure_2d=False, ensure_all_finite=gaps, input_name="y")
        return np.asarray(labels)

    def _counted_rows(
        self, table: Table, labels: AnyArray, sample_weight: Any
    ) -> tuple[Table, FloatArray, FloatArray | None]:
        """Without the rows that have no label or no weight, which must not shape the features."""
        check_consistent_length(table, labels)
        y = self._coded(labels).reshape(len(labels), -1)
        weights = None if sample_weight is None else as_weights(sample_weight, (len(y),))
        counts = ~np.isnan(y).all(axis=1) & (True if weights is None else weights > 0)
        if not counts.any():
            raise InputError("no row has both a label and a weight above zero")
        rows = np.flatnonzero(counts)
        table = table if counts.all() else _safe_indexing(table, rows)
        kept = y[rows] if self.task is None else y[rows, 0]
        return table, kept, None if weights is None else weights[rows]


def _target_names(y: Any, labels: AnyArray, table: Table) -> list[str]:
    """As y names them, so that a saved model reads a file of the same columns."""
    given = getattr(y, "columns", [getattr(y, "name", None)] if labels.ndim == 1 else [])
    names = [as_name(name) for name in given if name is not None]
    taken = {as_name(name) for name in getattr(table, "columns", ())}
    if len(set(names) - taken - {""}) == labels[:1].size:
        return names
    stem = next(name for size in count() if (name := "y" + "_" * size) not in taken)
    return [stem] if labels.ndim == 1 else [f"{stem}{i}" for i in range(labels.shape[1])]


def _check_same_targets(names: list[str], targets: Sequence[Target]) -> None:
    known = [each.name for each in targets]
    if names != known:
        raise InputError(f"y has the columns {names}, but the model has {known}")


def _with_labels(
    read: UserData, problem: Problem, targets: list[Target], y: FloatArray, weights: Any
) -> UserData:
    layout = replace(read.layout, problem=problem, targets=tuple(targets))
    if layout.task is None:
        layout = replace(layout, task_names=tuple(each.name for each in targets))
    data = replace(
        read.data,
        y=y,
        problem=problem,
        weights=weights,
        task_names=layout.task_names,
        class_names=targets[0].labels if problem == "multiclass" else (),
    )
    return replace(read, data=data, layout=layout)
