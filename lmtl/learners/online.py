"""Learners that keep learning: new tasks, or more examples of known ones, at any time."""

from abc import abstractmethod
from copy import copy, deepcopy
from typing import Any, Self

from lmtl.arrays import as_array
from lmtl.errors import InputError
from lmtl.learners.base import Learner
from lmtl.samples import Samples
from lmtl.scaling import FEWEST_ROWS


class OnlineLearner(Learner):
    """A learner with `partial_fit`. A subclass writes `_start`, `_update` and `_scores`."""

    #: All the samples so far, while they are too few to show the features' units.
    _early_: Samples | None = None

    @abstractmethod
    def _start(self, samples: Samples) -> None:
        """Set up an empty model, and freeze what the first call decides, such as the scaling."""

    @abstractmethod
    def _update(self, samples: Samples) -> None:
        """Learn from more examples, possibly none. Refuse before changing anything."""

    def _reads_units(self) -> bool:
        """Whether `_start` needs a fair number of rows. If so, early calls start afresh."""
        return False

    def partial_fit(self, X: Any, y: Any, tasks: Any = None, *, classes: Any = None) -> Self:
        """Learn from more rows, in either form of `fit`. A refused call changes nothing."""
        if not self.__sklearn_is_fitted__():
            return self.fit(X, y, tasks, classes=classes)
        if classes is not None:
            self._check_same_classes(classes)
        n_tasks, was_single_task = len(self.task_index_), self.is_single_task_
        try:
            samples = self._samples(self._same_features(X), y, tasks, sort=False)
            if self._early_ is None:
                self._update(samples)
            else:
                self._start_again(self._early_, samples)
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
        are_too_few = samples.X.shape[0] < FEWEST_ROWS and self._reads_units()
        self._early_ = deepcopy(samples) if are_too_few else None

    def _start_again(self, early: Samples, samples: Samples) -> None:
        afresh = copy(self)  # so that a refused call changes nothing
        afresh._fit(early.followed_by(samples))
        self.__dict__ = afresh.__dict__

    def _check_same_classes(self, classes: Any) -> None:
        known = None if self.classes_ is None else self.classes_.tolist()
        given = as_array(classes, "classes").ravel().tolist()
        if set(given) != set(known or ()):
            raise InputError(f"classes={given} differs from the first call's, {known}")
