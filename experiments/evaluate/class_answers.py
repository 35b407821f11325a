"""Answers that are one of many classes, in the two forms that such data has."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from lmtl.arrays import AnyArray, FloatArray, IndexArray
from lmtl.experiments.evaluate.metrics import LEAST_PROBABILITY, Answers, GroupScores, ratio
from lmtl.learners.base import Learner
from lmtl.learners.one_against_rest import LEAST_SHARE
from lmtl.task_data import TaskData


def answers_of(
    data: TaskData, y: FloatArray, groups: IndexArray, n_groups: int, weights: FloatArray | None
) -> Answers:
    """The kind that suits the data's problem, for some of its rows and their weights."""
    if weights is not None:
        weights = np.broadcast_to(weights.reshape(-1, *[1] * (y.ndim - 1)), y.shape)
        y = np.where(weights > 0, y, np.nan)
    # Many classes are not sorted into two sides, any more than numbers are.
    plain = Answers.of(y, groups, n_groups, data.problem != "classification", weights)
    if data.problem == "multiclass":
        state: dict[str, Any] = vars(plain) | {"is_regression": False}
        return ClassAnswers(**state, n_classes=len(data.class_names))
    if data.are_tasks_classes:
        return ClassTaskAnswers(**vars(plain), rows=plain.positions // y.shape[1])
    return plain


@dataclass(frozen=True, kw_only=True)
class ClassAnswers(Answers):
    """`y` holds class codes, and outputs have a last axis of classes.

    F1, AUC and average precision are means over the classes, each against the rest.
    """

    has_many_classes = True

    n_classes: int

    @property
    def output_shape(self) -> tuple[int, ...]:
        return *self.shape, self.n_classes

    @cached_property
    def together(self) -> Answers:
        n = len(self.y)
        return replace(self, positions=np.arange(n), bounds=np.array([0, n, n]), shape=(n,))

    @property
    def perfect(self) -> FloatArray:
        return np.eye(self.n_classes)[self.y.astype(np.intp)]

    def decided(self, learner: Learner, picked: FloatArray) -> AnyArray:
        return np.asarray(picked.argmax(axis=1))

    def counted(self, labels: AnyArray) -> GroupScores:
        is_right = labels == self.y
        accuracy, hits = self.means(is_right), self._by_class(self.y, is_right)
        claims = self._by_class(self.y) + self._by_class(labels)
        f1 = _row_means(2 * hits / np.where(claims > 0, claims, np.nan))
        return {"accuracy": accuracy, "error": 1 - accuracy, "f1": f1}

    def balanced_accuracy(self, labels: FloatArray) -> FloatArray:
        sizes = self._by_class(self.y)
        recalls = self._by_class(self.y, labels == self.y) / np.where(sizes > 0, sizes, np.nan)
        return np.where(np.count_nonzero(sizes, axis=1) > 1, _row_means(recalls), np.nan)

    def auc(self, picked: FloatArray) -> FloatArray:
        return self._over_classes(Answers.auc, picked)

    def average_precision(self, picked: FloatArray) -> FloatArray:
        return self._over_classes(Answers.average_precision, picked)

    def log_losses(self, probabilities: FloatArray) -> FloatArray:
        of_truth = probabilities[np.arange(len(self.y)), self.y.astype(np.intp)]
        return np.asarray(-np.log(np.maximum(of_truth, LEAST_PROBABILITY)))

    def against_the_rest(self, picked: FloatArray) -> Iterator[tuple[Answers, FloatArray]]:
        """For each class, answers of two classes, and what they pick of its scores."""
        for code in range(self.n_classes):
            y = 1.0 * (self.y == code)
            two = Answers.of(y, self.groups, len(self.sizes), False, self.weights)
            yield two, two.pick(picked[:, code])

    def _over_classes(
        self, score: Callable[[Answers, FloatArray], FloatArray], picked: FloatArray
    ) -> FloatArray:
        return _row_means(np.column_stack([score(*each) for each in self.against_the_rest(picked)]))

    def _by_class(self, codes: AnyArray, values: AnyArray | float = 1.0) -> FloatArray:
        """Weighted totals, as groups by classes."""
        cells = self.groups * self.n_classes + codes.astype(np.intp)
        totals = np.bincount(cells, self.weights_or_ones * values, len(self.sizes) * self.n_classes)
        return totals.reshape(-1, self.n_classes).astype(np.float64)


@dataclass(frozen=True, kw_only=True)
class ClassTaskAnswers(Answers):
    """Each class is a task against the rest, and a row is of the class that scores highest.

    Accuracy and log loss are those of the whole row, and so the same for every task.
    """

    has_many_classes = True

    #: The row of each answer.
    rows: IndexArray

    @cached_property
    def together(self) -> Answers:
        plain = Answers.of(self.y, np.zeros(1, np.intp), 1, False, self.weights)
        return ClassTaskAnswers(**vars(plain), rows=self.rows[plain.positions])

    def only(self, is_kept: AnyArray) -> Answers:
        return replace(super().only(is_kept), rows=self.rows[is_kept])  # type: ignore[call-arg]

    def first(self, n_groups: int) -> Answers:
        """While some classes are yet to come, each task stands alone."""
        part = super().first(n_groups)
        return Answers(**{each.name: getattr(part, each.name) for each in fields(Answers)})

    def decided(self, learner: Learner, picked: FloatArray) -> AnyArray:
        """One class a row; of equals, the first."""
        order = np.lexsort([-picked, self.rows])
        is_chosen = np.zeros(len(picked), bool)
        is_chosen[order[np.diff(self.rows[order], prepend=-1) > 0]] = True
        return is_chosen

    def is_right(self, labels: AnyArray) -> AnyArray:
        return self._of_row(labels * self.y) > 0

    def counted(self, labels: AnyArray) -> GroupScores:
        accuracy = self.means(self.is_right(labels))
        return super().counted(labels) | {"accuracy": accuracy, "error": 1 - accuracy}

    def log_losses(self, probabilities: FloatArray) -> FloatArray:
        shares = np.maximum(probabilities, LEAST_SHARE)
        of_truth = self._of_row(shares * self.y) / self._of_row(shares)
        return np.asarray(-np.log(np.maximum(of_truth, LEAST_PROBABILITY)))

    def _of_row(self, values: FloatArray) -> FloatArray:
        """For each answer, the total over its row."""
        return np.asarray(np.bincount(self.rows, values)[self.rows], np.float64)


def _row_means(values: FloatArray) -> FloatArray:
    """Of the entries that are defined."""
    return ratio(np.nansum(values, axis=1), np.sum(~np.isnan(values), axis=1))
