"""A model for each task, of any scikit-learn estimator or any learner."""

from abc import abstractmethod
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.utils import get_tags

from lmtl.arrays import FloatArray, IndexArray, Matrix
from lmtl.errors import InputError
from lmtl.labels import Problem
from lmtl.learners.base import Learner
from lmtl.learners.linear_model import constant_scores, has_both_classes
from lmtl.parameters import parameters
from lmtl.samples import Samples, group_by


class Separate(Learner):
    """Fits a clone of `_prototype()` to each task alone.

    Attributes
    ----------
    estimators_ : list
        One for each of `tasks_`, or None where the task has the constant that `Trivial` gives it:
        if it has no examples or, for a scikit-learn classifier, only one class.
    """

    shares_between_tasks = False

    @abstractmethod
    def _prototype(self) -> Any:
        """A learner, or a scikit-learn classifier or regressor."""

    @property
    def gives_probabilities(self) -> bool:
        prototype = self._prototype()
        return getattr(prototype, "gives_probabilities", hasattr(prototype, "predict_proba"))

    def _fit(self, samples: Samples) -> None:
        prototype, regression = clone(self._prototype()), self.classes_ is None
        self.constants_ = constant_scores(samples, regression=regression)[:-1]
        self.estimators_: list[Any] = [None] * samples.n_tasks
        if isinstance(prototype, Learner):
            if regression and "problem" in prototype.get_params():
                prototype.set_params(problem="regression")  # a task may show only two values
            groups = samples.groups_by_task()
            for task, X, y in samples.by_task():
                more = {} if samples.groups is None else {"groups": next(groups)}
                model = clone(prototype).fit(X, y, classes=None if regression else (-1, 1), **more)
                self.estimators_[task] = model
                self.converged_ &= model.converged_
            return
        self.is_sparse_ = sparse.issparse(samples.X) and get_tags(prototype).input_tags.sparse
        can_fit = has_both_classes(samples) | regression
        for task, X, y in samples.by_task():
            if can_fit[task]:
                labels = y if regression else (y > 0).astype(np.intp)
                self.estimators_[task] = clone(prototype).fit(self._copy_for_use(X), labels)

    def _scores(self, X: Matrix, tasks: IndexArray | None) -> FloatArray:
        return self._answers(X, tasks, probabilities=False)

    def _probabilities(self, X: Matrix, tasks: IndexArray | None) -> FloatArray:
        if not self.gives_probabilities:
            name = type(self._prototype()).__name__
            raise InputError(f"{name} gives no probabilities; use decision_function")
        return self._answers(X, tasks, probabilities=True)

    def _answers(self, X: Matrix, tasks: IndexArray | None, *, probabilities: bool) -> FloatArray:
        if tasks is None:
            codes = range(len(self.estimators_))
            return np.column_stack([self._answer(X, task, probabilities) for task in codes])
        answers = np.empty(len(tasks))
        for rows in group_by(tasks):
            answers[rows] = self._answer(X[rows], tasks[rows[0]], probabilities)
        return answers

    def _answer(self, X: Matrix, task: int, probabilities: bool) -> Any:
        estimator = self.estimators_[task]
        if estimator is None:
            constant = self.constants_[task]
            return np.full(X.shape[0], expit(constant) if probabilities else constant)
        if not isinstance(estimator, Learner):
            X = self._copy_for_use(X)
        if self.classes_ is None:
            return np.ravel(estimator.predict(X))
        if probabilities:
            return estimator.predict_proba(X)[:, 1]
        if hasattr(estimator, "decision_function"):
            return estimator.decision_function(X)
        if self.gives_probabilities:
            return estimator.predict_proba(X)[:, 1] - 0.5
        return estimator.predict(X) - 0.5

    def _copy_for_use(self, X: Matrix) -> Matrix:
        """X in the layout that the estimators learn from, and a copy, since some write to it."""
        if not self.is_sparse_:
            return X.toarray() if sparse.issparse(X) else X.copy()
        X = sparse.csr_array(X)
        # Trees and LIBSVM take 32-bit indices only, and this constructor picks them if they fit.
        return sparse.csr_matrix((X.data, X.indices, X.indptr), X.shape, copy=True)


@parameters
class PerTask(Separate):
    """Fits a clone of a scikit-learn estimator, or of a learner, to each task alone.

    A scikit-learn estimator gets the features unscaled, and a classifier the labels 0 and 1.

    Parameters
    ----------
    estimator : a scikit-learn classifier or regressor, or a learner
        Its own parameters are named `estimator__C` and so on.

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> model = PerTask(estimator=DecisionTreeRegressor())
    >>> model.fit([[0], [1], [0], [1]], [1, 2, 30, 40], ["a", "a", "b", "b"]).predict([[1]])
    array([[ 2., 40.]])
    """

    estimator: Any

    @property
    def problems(self) -> tuple[Problem, ...]:  # type: ignore[override]
        if isinstance(self.estimator, Learner):
            choice = getattr(self.estimator, "problem", "auto")
            return tuple(each for each in self.estimator.problems if choice in ("auto", each))
        return ("classification",) if is_classifier(self.estimator) else ("regression",)

    def check_params(self) -> None:
        if isinstance(self.estimator, Learner):
            return self.estimator.check_params()
        is_estimator = hasattr(self.estimator, "__sklearn_tags__")
        if isinstance(self.estimator, type) or not (
            is_estimator and (is_classifier(self.estimator) or is_regressor(self.estimator))
        ):
            raise InputError(
                "estimator must be a learner, or an instance of a scikit-learn classifier or "
                f"regressor, not {self.estimator!r}"
            )

    def _prototype(self) -> Any:
        return self.estimator
