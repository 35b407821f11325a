"""Any metric of a model's outputs, built in or the user's, behind one interface."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from lmtl.arrays import FloatArray
from lmtl.experiments.evaluate.metric_names import METRICS, POOLED, Metric
from lmtl.experiments.evaluate.metrics import Answers, mean_of_defined
from lmtl.learners.base import Learner

#: Each group's score, from one value for each answer: its prediction, score or probability.
type Formula = Callable[[Answers, FloatArray], FloatArray]

_FORMULAS: dict[str, Formula] = {
    "accuracy": lambda answers, labels: answers.counted(labels)["accuracy"],
    "error": lambda answers, labels: answers.counted(labels)["error"],
    "f1": lambda answers, labels: answers.counted(labels)["f1"],
    "balanced_accuracy": lambda answers, labels: answers.balanced_accuracy(labels),
    "auc": lambda answers, picked: answers.auc(picked),
    "average_precision": lambda answers, picked: answers.average_precision(picked),
    "log_loss": Answers.log_loss,
    "rmse": Answers.rmse,
    "mae": Answers.mae,
    "1-nrmse": lambda answers, picked: 1 - answers.regression(picked)["relative_rmse"],
    "relative_rmse": lambda answers, picked: answers.regression(picked)["relative_rmse"],
    "scaled_rmse": lambda answers, picked: answers.rmse(picked) / answers.spreads(),
    "nmse": lambda answers, picked: answers.regression(picked)["relative_rmse"] ** 2,
    "explained_variance": Answers.explained_variance,
}


@dataclass(frozen=True)
class Measure:
    """Its repr goes into cells' keys."""

    name: str
    metric: Metric
    #: The user's. A built-in one goes by its name.
    formula: Formula | None = None

    @classmethod
    def built_in(cls, name: str) -> Self:
        return cls(name, METRICS[name])

    @property
    def needs_probabilities(self) -> bool:
        return self.metric.needs == "probabilities"

    def can_score(self, learner: Learner, problem: str) -> bool:
        is_many = problem == "multiclass"
        has_them = learner.gives_class_probabilities if is_many else learner.gives_probabilities
        return has_them or not self.needs_probabilities

    def values(self, learner: Learner, answers: Answers, picked: FloatArray) -> FloatArray:
        """What it is computed from. `picked` are probabilities if it needs those, else scores."""
        if self.metric.needs == "predictions" and not answers.is_regression:
            return answers.decided(learner, picked).astype(np.float64)
        return picked

    def by_group(self, answers: Answers, values: FloatArray) -> FloatArray:
        """NaN where it is undefined."""
        return (self.formula or _FORMULAS[POOLED.get(self.name, self.name)])(answers, values)

    def overall(
        self, answers: Answers, values: FloatArray, by_group: FloatArray | None = None
    ) -> float:
        """Pass `by_group` if it is at hand."""
        if self.metric.is_pooled:
            return float(self.by_group(answers.together, answers.together.pick(values))[0])
        return mean_of_defined(self.by_group(answers, values) if by_group is None else by_group)


@dataclass(frozen=True)
class Scoring:
    """What a fit measures, beside the usual metrics."""

    measures: tuple[Measure, ...] = ()
    #: The one of them in which transfer is measured, if not the usual one.
    lead: Measure | None = None
    #: Record each task's score at each moment of a task sequence.
    keeps_matrix: bool = False
