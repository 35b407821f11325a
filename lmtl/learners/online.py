"""Learners that keep learning: new tasks, or more examples of known ones, at any time."""

from abc import abstractmethod
from copy import copy, deepcopy
from dataclasses import replace
from numbers import Integral
from typing import Any, ClassVar, Self

from scipy import sparse

from lmtl.arrays import as_array
from lmtl.errors import InputError
from lmtl.learners.base import Learner
from lmtl.samples import Samples

#: Fewer rows than these give only a rough idea of the features' units.
FEWEST_ROWS = 10


class OnlineLearner(Learner):
    """A learner with `partial_fit`. A subclass writes `_start`, `_update` and `_scores`."""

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

    def partial_fit(self, X: Any, y: Any, tasks: Any = None, *, classes: Any = None) -> Self:
        """Learn from more rows, in either form of `fit`. A refused call changes nothing."""
        if not self.__sklearn_is_fitted__():
            return self.fit(X, y, tasks, classes=classes)
        self._check_same_parameters()
        if classes is not None:
            self._check_same_classes(classes)
        n_tasks, earlier = len(self.task_index_), dict(vars(self))
        try:
            samples = self._samples(self._same_features(X), y, tasks, sort=False)
            if self._early_ is None:
                self._follow(samples)
                self._update(samples)
            else:
                self._start_again(self._early_, samples)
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
        self._add_features(int(n_features))
        self.n_features_in_ += int(n_features)
        self.feature_names_in_ = None
        if self._early_ is not None:
            X = sparse.csr_array(self._early_.X, copy=True)
            X.resize(X.shape[0], self.n_features_in_)
            is_sparse = sparse.issparse(self._early_.X)
            self._early_ = replace(self._early_, X=X if is_sparse else X.toarray())
        return self

    def _begin(self, X: Any, y: Any, tasks: Any, classes: Any, *, sort: bool = False) -> Samples:
        return super()._begin(X, y, tasks, classes, sort=sort)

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
        if self._fixes_parameters and not self._built_with_.items() <= vars(self).items():
            name = next(n for n, value in self._built_with_.items() if getattr(self, n) != value)
            raise InputError(
                f"{name} was {self._built_with_[name]!r} when learning began, and cannot change "
                "in mid-stream; set it back, or call fit"
            )

    def _check_same_classes(self, classes: Any) -> None:
        known = None if self.classes_ is None else self.classes_.tolist()
        given = as_array(classes, "classes").ravel().tolist()
        if set(given) != set(known or ()):
            raise InputError(f"classes={given} differs from the first call's, {known}")
