"""Any learner as a scikit-learn classifier."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets

from lmtl.arrays import AnyArray, FloatArray
from lmtl.data_loaders.estimators.base import MultitaskEstimator, is_online
from lmtl.data_loaders.estimators.conventions import only_if
from lmtl.data_loaders.user_files import Target
from lmtl.data_loaders.user_files.cells.spelling import as_cell
from lmtl.errors import InputError
from lmtl.labels import Problem, given_classes, is_labelled


def _gives_probabilities(estimator: Any) -> bool:
    is_fitted = estimator.__sklearn_is_fitted__()
    return bool(
        (estimator.learner_ if is_fitted else estimator._named_learner()).gives_probabilities
    )


class MultitaskClassifier(ClassifierMixin, MultitaskEstimator):
    """A classifier of two or more classes, whose task is a column of X.

    The parameters and attributes are those of `MultitaskEstimator`. A y with a column for each
    task is multilabel: `classes_` numbers its columns, and `predict_proba` gives one for each.

    Examples
    --------
    >>> frame = pd.DataFrame({"site": ["a", "b"] * 20, "dose": np.linspace(-1, 1, 40)})
    >>> y = np.where((frame["dose"] > 0) == (frame["site"] == "a"), "well", "ill")
    >>> model = MultitaskClassifier("stl", task="site").fit(frame, y)
    >>> model.predict(pd.DataFrame({"site": ["a", "b"], "dose": 0.5})).tolist()
    ['well', 'ill']
    """

    _plain_problem = "classification"

    @only_if(is_online)
    def partial_fit(
        self,
        X: Any,
        y: Any,
        classes: Any = None,
        sample_weight: Any = None,
        accept_shift: bool = False,
    ) -> Self:
        """Learn from more rows. If the first call's y may lack a class, list all in `classes`."""
        if not self.__sklearn_is_fitted__():
            return self._start(X, y, sample_weight, classes)
        if classes is not None and given_classes(classes).tolist() != self._labels_.tolist():
            raise InputError(f"classes= differs from the first call's, {self._labels_.tolist()}")
        return self._go_on(X, y, sample_weight, accept_shift)

    def predict(self, X: Any) -> AnyArray:
        features = self._features(X)
        return np.asarray(self._labels_[self.learner_.predict(*features)])

    def decision_function(self, X: Any) -> FloatArray:
        features = self._features(X)
        return self.learner_.decision_function(*features)

    @only_if(_gives_probabilities)
    def predict_proba(self, X: Any) -> FloatArray:
        features = self._features(X)
        return self.learner_.predict_proba(*features)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = self.task is None
        return tags

    def _begin(self, y: AnyArray, names: list[str], classes: Any) -> tuple[Problem, list[Target]]:
        self._labels_ = given_classes(y if classes is None else classes)
        check_classification_targets(y[is_labelled(y)].tolist())
        if len(self._labels_) < 2:
            raise InputError(
                f"y holds one class, {self._labels_.tolist()}, and a classifier needs two; "
                "partial_fit can be told the others in classes="
            )
        if y.ndim == 2 and len(self._labels_) > 2:
            raise InputError("a y of several columns must hold just two labels, such as 0 and 1")
        self.classes_ = self._labels_ if y.ndim == 1 else np.arange(len(names))
        labels = tuple(str(as_cell(label)) for label in self._labels_.tolist())
        if len(labels) == 2:
            return "classification", [Target(name, labels, labels[1]) for name in names]
        return "multiclass", [Target(name, labels) for name in names]

    def _coded(self, y: AnyArray) -> FloatArray:
        found, distinct = pd.factorize(y.ravel())
        places = {label: place for place, label in enumerate(self._labels_.tolist())}
        for label in (label for label in distinct.tolist() if label not in places):
            raise InputError(
                f"y holds the class {label!r}, but learning began with {self._labels_.tolist()}; "
                "list every class in the first call's classes=, or call fit"
            )
        codes = np.array([*map(places.get, distinct.tolist()), np.nan], float)
        return np.asarray(codes.take(found))
