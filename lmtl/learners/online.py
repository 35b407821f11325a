"""Learners that keep learning: new tasks, or more examples of known ones, at any time."""

from abc import abstractmethod
from typing import Any, Self

from lmtl.arrays import as_array
from lmtl.errors import InputError
from lmtl.learners.base import Learner
from lmtl.samples import Samples


class OnlineLearner(Learner):
    """A learner with `partial_fit`. A subclass writes `_start`, `_update` and `_scores`."""

    @abstractmethod
    def _start(self, samples: Samples) -> None:
        """Set up an empty model, and freeze what the first call decides, such as the scaling."""

    @abstractmethod
    def _update(self, samples: Samples) -> None:
        """Learn from more examples, possibly none. Refuse before changing anything."""

    def partial_fit(self, X: Any, y: Any, tasks: Any = None, *, classes: Any = None) -> Self:
        """Learn from more rows, in either form of `fit`. A refused call changes nothing."""
        if not self.__sklearn_is_fitted__():
            return self.fit(X, y, tasks, classes=classes)
        if classes is not None:
            self._check_same_classes(classes)
        n_tasks, was_single_task = len(self.task_index_), self.is_single_task_
        try:
            self._update(self._samples(self._same_features(X), y, tasks, sort=False))
        except InputError:
            self.task_index_.truncate(n_tasks)
            self.is_single_task_ = was_single_task
            raise
        return self

    def _begin(self, X: Any, y: Any, tasks: Any, classes: Any, *, sort: bool = False) -> Samples:
        return super()._begin(X, y, tasks, classes, sort=sort)

    def _fit(self, samples: Samples) -> None:
        self._start(samples)
        self._update(samples)

    def _check_same_classes(self, classes: Any) -> None:
        known = None if self.classes_ is None else self.classes_.tolist()
        given = as_array(classes, "classes").ravel().tolist()
        if set(given) != set(known or ()):
            raise InputError(f"classes={given} differs from the first call's, {known}")
