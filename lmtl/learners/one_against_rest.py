"""Many classes from a learner of two: one model a class, which tells it from all the rest."""

from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from lmtl.arrays import FloatArray, IndexArray, Matrix
from lmtl.learners.restored import require
from lmtl.learners.temperature import Temperature
from lmtl.samples import Samples

LEAST_SHARE = 1e-12
#: The share of a raw score that orders the classes whose probabilities have rounded to 0 or 1.
_TIE_BREAK = 1e-9


@dataclass
class OneAgainstRest:
    """The models share the task index of the learner that holds them."""

    #: A learner of two classes for each class.
    models: list[Any]
    #: In a stream, the model of a class that has not come yet, to which every example so far was
    #: one of the rest. A new class starts from a copy, as if it had been declared at the start.
    spare: Any = None
    #: For models that give no probabilities, but score each example before they learn from it.
    temperature: Temperature | None = None

    @classmethod
    def fit(cls, learner: Any, samples: Samples) -> Self:
        """`learner` has begun a fit on these samples, whose labels are class codes."""
        models = [learner._for_two_classes() for _ in learner.classes_]
        self = cls(models, learner._for_two_classes() if hasattr(learner, "partial_fit") else None)
        for code, model in enumerate(self.all_models):
            model._fit(against_rest(samples, code))
        if learner.scores_rounds and not models[0].gives_probabilities:
            self.temperature = Temperature.blank(len(models))
        self._calibrate(samples)
        return self

    @property
    def all_models(self) -> list[Any]:
        return self.models if self.spare is None else [*self.models, self.spare]

    @property
    def gives_probabilities(self) -> bool:
        return self.temperature is not None or self.models[0].gives_probabilities

    @property
    def converged(self) -> bool:
        return all(model.converged_ for model in self.models)

    @property
    def round_scores(self) -> FloatArray:
        return np.column_stack([model.round_scores_ for model in self.models])

    def update(self, learner: Any, samples: Samples) -> None:
        for code, model in enumerate(self.all_models):
            model.task_index_ = learner.task_index_
            vars(model).update(learner._two_class_params())
            model._learn_more(against_rest(samples, code))
        self._calibrate(samples)

    def with_classes(self, places: IndexArray, n_classes: int) -> Self:
        """With more classes, among which the present ones have these places."""
        known = dict(zip(places.tolist(), self.models, strict=True))
        models = [known[k] if k in known else deepcopy(self.spare) for k in range(n_classes)]
        temperature = self.temperature and self.temperature.with_classes(places, n_classes)
        return replace(self, models=models, temperature=temperature)

    def scores(self, X: Matrix, tasks: IndexArray) -> FloatArray:
        """Rows by classes: the logarithms of the probabilities, if there are any."""
        if not self.models[0].gives_probabilities:
            scores = self._raw_scores(X, tasks)
            return scores if self.temperature is None else self.temperature.apply(scores)
        each = np.column_stack([m._probabilities(m._tamed(X), tasks) for m in self.models])
        logs = np.log(class_shares(each))
        is_rounded = (each <= LEAST_SHARE) | (each == 1)
        if (rows := np.flatnonzero(is_rounded.sum(axis=1) > 1)).size:
            logs[rows] += _TIE_BREAK * np.arcsinh(self._raw_scores(X[rows], tasks[rows]))
        return logs

    def check(self, learner: Any) -> None:
        """Refuse loaded models that do not fit the learner."""
        require(len(self.models) == len(learner.classes_), "classes")
        for model in self.all_models:
            require(type(model) is type(learner) and model.problem_ == "classification", "classes")
            require(model.n_features_in_ == learner.n_features_in_, "features")
            require(model.task_index_ == learner.task_index_, "tasks")

    def _raw_scores(self, X: Matrix, tasks: IndexArray) -> FloatArray:
        return np.column_stack([model._scores(model._tamed(X), tasks) for model in self.models])

    def _calibrate(self, samples: Samples) -> None:
        if self.temperature is not None and len(samples.y):
            codes = samples.y.astype(np.intp)
            self.temperature = self.temperature.after(self.round_scores, codes)


def class_shares(each: FloatArray) -> FloatArray:
    """From each class's probability against the rest, as rows by classes, ones that sum to 1."""
    each = np.maximum(each, LEAST_SHARE)
    return np.asarray(each / each.sum(axis=1, keepdims=True))


def against_rest(samples: Samples, code: int) -> Samples:
    return replace(samples, y=np.where(samples.y == code, 1.0, -1.0))
