"""Learners that keep learning: new tasks, or more examples of known ones, at any time."""

from abc import abstractmethod
from collections.abc import Mapping
from copy import copy, deepcopy
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np

from lmtl.arrays import AnyArray, IndexArray, as_array
from lmtl.errors import InputError
from lmtl.labels import PLAIN_PROBLEM, Problem, given_classes, with_new_classes
from lmtl.learners.base import Learner
from lmtl.samples import Samples
from lmtl.weights import counted

#: Fewer rows than these give only a rough idea of the features' units.
FEWEST_ROWS = 10


class OnlineLearner(Learner):
    """A learner with `partial_fit`. A subclass writes `_start`, `_update` and `_scores`."""

    _sorts_tasks = False
    #: Whether the state depends on the parameters, so that a change in mid-stream is refused.
    _fixes_parameters: ClassVar[bool] = False
    #: All the samples so far, while they are too few to show the features' units.
    _early_: Samples | None = None

    @abstractmethod
    def _start(self, samples: Samples) -> None:
        """Set up an empty model, and freeze what the first call decides, such as the scaling."""

    @abstractmethod
    def _update(self, samples: Samples) -> None:
        """Learn from more examples, possibly none. Refuse before changing anything."""

    def _follow(self, samples: Samples) -> None:
        """Take note of where a later call's features lie, before `_update` learns from them."""

    def _add_features(self, n_features: int) -> None:
        """Make room for more features, which were 0 so far. `n_features_in_` is still the old."""
        raise InputError(f"{type(self).__name__} cannot take more features")

    def _reads_units(self) -> bool:
        """Whether `_start` needs a fair number of rows. If so, early calls start afresh."""
        return False

    def _add_classes(self, places: IndexArray) -> None:
        """For one that `takes_many_classes`: `classes_` grew, and code k is now `places[k]`."""
        raise InputError(f"{type(self).__name__} cannot take more classes; list all in classes=")

    def partial_fit(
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
        """Learn from more rows, in either form of `fit`. A refused call changes nothing.

        A model of many classes takes new ones as they come.
        """
        if not self.__sklearn_is_fitted__():
            more = {"groups": groups, "sample_weight": sample_weight, "problem": problem}
            given = {name: value for name, value in more.items() if value is not None}
            return self.fit(X, y, tasks, classes=classes, **given)
        if problem not in (None, self.problem_, PLAIN_PROBLEM[self.problem_]):
            raise InputError(f"the first call's problem was {self.problem_}, not {problem}")
        n_tasks, earlier = len(self.task_index_), dict(vars(self))
        self._check_same_parameters()
        try:
            if self.problem_ == "multiclass":
                self._take_new_classes(as_array(y, "y"), classes, sample_weight)
            elif classes is not None:
                self._check_same_classes(classes)
            samples = self._samples(self._same_features(X), y, tasks, groups, sample_weight)
            self._learn_more(samples)
            self._floor_ = self._floor_ and self._floor_.after(samples)
        except InputError:
            self.task_index_.truncate(n_tasks)
            self.__dict__ = earlier
            raise
        return self

    def add_features(self, n_features: int) -> Self:
        """Take this many more columns after X's present ones, as if they had been 0 so far.

        They should be near unit scale. Rows that are 0 in them score as before.
        """
        self._check_fitted()
        if not isinstance(n_features, Integral) or n_features < 1:
            raise InputError(f"n_features must be a whole number, 1 or more, not {n_features!r}")
        if self._reduction_ is None:
            self._add_features(int(n_features))
        else:
            for model in self._reduction_.all_models:
                model.add_features(n_features)
        self.n_features_in_ += int(n_features)
        self._column_names_ = None
        vars(self).pop("feature_names_in_", None)
        if self._early_ is not None:
            self._early_ = self._early_.widened(int(n_features))
        return self

    def _learn_more(self, samples: Samples) -> None:
        if self._reduction_ is not None:
            self._reduction_.update(self, samples)
            self.converged_ = self._reduction_.converged
        elif self._early_ is None:
            self._follow(samples)
            self._update(samples)
        else:
            self._start_again(self._early_, samples)

    def _take_new_classes(self, labels: AnyArray, classes: Any, sample_weight: Any) -> None:
        known = self.classes_
        assert known is not None
        is_listed = classes is not None
        shown = given_classes(classes) if is_listed else labels[counted(labels, sample_weight)[0]]
        self.classes_ = grown = with_new_classes(known, shown)
        if len(grown) == len(known):
            return
        places = np.searchsorted(grown, known)
        if self._reduction_ is not None:
            self._reduction_ = self._reduction_.with_classes(places, len(grown))
            return
        self._add_classes(places)
        if self._early_ is not None:
            self._early_ = self._early_.recoded(places)

    def _fit(self, samples: Samples) -> None:
        if self._fixes_parameters:
            self._built_with_ = self.get_params(deep=False)
        self._start(samples)
        self._update(samples)
        are_too_few = samples.X.shape[0] < FEWEST_ROWS and self._reads_units()
        self._early_ = deepcopy(samples) if are_too_few else None

    def _start_again(self, early: Samples, samples: Samples) -> None:
        afresh = copy(self)  # so that a refused call changes nothing
        afresh._fit(early.followed_by(samples))
        self.__dict__ = afresh.__dict__

    def _check_same_parameters(self) -> None:
        if not self._fixes_parameters:
            return
        present: Mapping[str, Any]
        if self._reduction_ is None:
            built_with, present = self._built_with_, vars(self)
        else:
            built_with, present = self._reduction_.spare._built_with_, self._two_class_params()
        if not built_with.items() <= present.items():
            name = next(name for name, value in built_with.items() if present[name] != value)
            raise InputError(
                f"{name} was {built_with[name]!r} when learning began, and cannot change "
                "in mid-stream; set it back, or call fit"
            )

    def _check_same_classes(self, classes: Any) -> None:
        known = None if self.classes_ is None else self.classes_.tolist()
        given = as_array(classes, "classes").ravel().tolist()
        if set(given) != set(known or ()):
            raise InputError(f"classes={given} differs from the first call's, {known}")
