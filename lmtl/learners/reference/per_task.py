"""A model for each task, of any scikit-learn estimator or any learner."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from lmtl.arrays import FloatArray, IndexArray, Matrix
from lmtl.errors import InputError
from lmtl.labels import PLAIN_PROBLEM, Problem, problem_options
from lmtl.learners.base import Learner
from lmtl.learners.linear_model import constant_scores
from lmtl.learners.one_against_rest import against_rest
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
        if self._reduction_ is not None:
            return self._reduction_.gives_probabilities
        prototype = self._prototype()
        if isinstance(prototype, Learner) and vars(self).get("problem_") == "multiclass":
            return prototype.gives_class_probabilities
        return getattr(prototype, "gives_probabilities", hasattr(prototype, "predict_proba"))

    @property
    def gives_class_probabilities(self) -> bool:
        return getattr(self._prototype(), "gives_class_probabilities", self.gives_probabilities)

    @property
    def takes_many_classes(self) -> bool:  # type: ignore[override]
        prototype = self._prototype()
        if isinstance(prototype, Learner):
            return True
        tags = get_tags(prototype).classifier_tags
        return bool(tags and tags.multi_class and hasattr(prototype, "predict_proba"))

    @property
    def takes_weights(self) -> bool:  # type: ignore[override]
        prototype = self._prototype()
        if isinstance(prototype, Learner):
            return prototype.takes_weights
        return bool(has_fit_parameter(prototype, "sample_weight"))

    def _fit(self, samples: Samples) -> None:
        prototype = clone(self._prototype())
        self.constants_ = self._constants(samples)
        self.estimators_: list[Any] = [None] * samples.n_tasks
        parts = zip(samples.by_task(), samples.weights_by_task(), strict=False)
        if isinstance(prototype, Learner):
            if "problem" in prototype.get_params():  # a task may show only two values
                prototype.set_params(problem=self.problem_)
            groups, options = (
                samples.groups_by_task(),
                problem_options(self.problem_, self._codes()),
            )
            for (task, X, y), weights in parts:
                more = {} if samples.groups is None else {"groups": next(groups)}
                model = clone(prototype).fit(X, y, **options, **more, **_weighing(weights))
                if "history_" in vars(model):  # nothing updates it
                    vars(model)["history_"] = None
                self.estimators_[task] = model
                self.converged_ &= model.converged_
            return
        self.is_sparse_ = sparse.issparse(samples.X) and get_tags(prototype).input_tags.sparse
        for (task, X, y), weights in parts:
            if self.classes_ is None or np.ptp(y):
                labels = y if self.classes_ is None else np.maximum(y, 0).astype(np.intp)
                fit = clone(prototype).fit
                self.estimators_[task] = fit(self._copy_for_use(X), labels, **_weighing(weights))

    def _codes(self) -> Sequence[int] | None:
        """The classes as `Samples.y` has them."""
        if self.classes_ is None:
            return None
        return range(len(self.classes_)) if self.problem_ == "multiclass" else (-1, 1)

    def _constants(self, samples: Samples) -> FloatArray:
        if self.problem_ != "multiclass":
            return constant_scores(samples, regression=self.classes_ is None)[:-1]
        each = [against_rest(samples, code) for code in self._codes() or ()]
        shares = expit([constant_scores(one, regression=False)[:-1] for one in each])
        return np.asarray(np.log(shares / shares.sum(axis=0)).T)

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
        answers = np.empty((len(tasks), *self.constants_.shape[1:]))
        for rows in group_by(tasks):
            answers[rows] = self._answer(X[rows], tasks[rows[0]], probabilities)
        return answers

    def _answer(self, X: Matrix, task: int, probabilities: bool) -> Any:
        estimator = self.estimators_[task]
        if self.problem_ == "multiclass":
            return self._class_answer(X, estimator, self.constants_[task])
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

    def _class_answer(self, X: Matrix, estimator: Any, constants: FloatArray) -> Any:
        """A class that the task never showed keeps the small share that `Trivial` gives it."""
        if estimator is None:
            return constants
        if isinstance(estimator, Learner):
            return estimator.decision_function(X)
        shares, seen = np.tile(np.exp(constants), (X.shape[0], 1)), estimator.classes_
        shares[:, seen] = estimator.predict_proba(self._copy_for_use(X)) * shares[0, seen].sum()
        return np.log(np.maximum(shares, np.finfo(float).tiny))

    def _copy_for_use(self, X: Matrix) -> Matrix:
        """X in the layout that the estimators learn from, and a copy, since some write to it."""
        if not self.is_sparse_:
            return X.toarray() if sparse.issparse(X) else X.copy()
        X = sparse.csr_array(X)
        # Trees and LIBSVM take 32-bit indices only, and this constructor picks them if they fit.
        return sparse.csr_matrix((X.data, X.indices, X.indptr), X.shape, copy=True)


def _weighing(weights: FloatArray | None) -> dict[str, FloatArray]:
    return {} if weights is None else {"sample_weight": weights}


@parameters
class PerTask(Separate):
    """Fits a clone of a scikit-learn estimator, or of a learner, to each task alone.

    A scikit-learn estimator gets the features unscaled, and a classifier the labels 0, 1, ...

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
            return self.estimator.problems if choice == "auto" else (PLAIN_PROBLEM[choice],)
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
