"""What the fourteen kernel learners share. Each adds its parameters and assembles a machine."""

from abc import abstractmethod
from copy import deepcopy
from dataclasses import replace
from typing import Annotated, ClassVar

import numpy as np
from scipy import sparse
from sklearn.base import clone

from lmtl.arrays import AnyArray, BoolArray, FloatArray, IndexArray, Matrix
from lmtl.errors import InputError
from lmtl.folds import Folds
from lmtl.learners.kernel._machine import Machine
from lmtl.learners.kernel.features import FeatureMap, FeatureSettings, Kernel, Sharing, Switch
from lmtl.learners.kernel.spaces import FeatureSpace, Space
from lmtl.learners.kernel.tuning import SharedFolds, can_share
from lmtl.learners.online import OnlineLearner
from lmtl.memory import check_memory
from lmtl.parameters import NonNegative, Positive, Range, parameters
from lmtl.samples import Samples
from lmtl.scaling import Scale

type PriorRelation = Annotated[float, Range(0, 1, "[)")]
type Share = Annotated[float, Range(0, 1, "[]")]
#: The limits keep sums of products of such values finite.
type Moderate = Annotated[float, Range(1e-12, 1e12, "[]")]
type Size = Annotated[int, Range(1, 1e15, "[]")]

MOST_FEATURES = 2**28
MOST_RBF_ROWS = 1_000_000
#: Eviction scores grow as the sixth power of a row's length.
LARGEST_UNNORMALISED = 1e30


@parameters
class KernelLearner(OnlineLearner):
    """A multitask kernel perceptron: one pass, one round for each label, in the order given.

    Parameters
    ----------
    kernel : "linear" or "rbf"
    gamma : float or None
        The RBF kernel is exp(−gamma·‖x − x′‖²). None is 1 over the first call's total variance.
    margin : float
        A round updates when y·f ≤ margin. Learners with a hinge loss use max(1, margin).
    normalize : "auto" or bool
        Bring rows to unit length. "auto" does so for the linear kernel.
    fit_intercept : "auto" or bool
        Append a 1 before normalising. "auto" does so for the linear kernel; beside words alone,
        it appends a typical word's size.
    scale : "auto" or False
        Bring numbers to unit scale, and follow a column whose unit changes. Words keep their
        sizes against one another.
    average : "auto" or bool
        With the linear kernel, score with the weights' average over the stream, which is steadier
        than the latest. "auto" does so unless `scale` is False.

    Attributes
    ----------
    task_relations_ : array, tasks by tasks
    n_support_ : int
        The number of stored examples. A linear model without a budget keeps only their sums.
    round_scores_, round_predictions_ : arrays
        For each labelled example of the latest call, the score and label given before learning.
    """

    kernel: Kernel = "linear"
    gamma: Positive | None = None
    margin: NonNegative = 0.0
    normalize: Switch = "auto"
    fit_intercept: Switch = "auto"
    scale: Scale = "auto"
    average: Switch = "auto"

    scores_unseen_tasks = True
    scores_rounds = True
    _fixes_parameters = True
    _sharing: ClassVar[Sharing] = "scores"
    #: How many tasks-by-tasks matrices, and budget-by-budget ones, the machine keeps.
    _task_matrices: ClassVar[int] = 0
    _budget_matrices: ClassVar[int] = 0

    @abstractmethod
    def _assemble(self, space: Space) -> Machine:
        """A machine that has learned nothing."""

    @property
    def task_relations_(self) -> FloatArray:
        self._check_fitted()
        if self._reduction_ is not None:
            each = [model.task_relations_ for model in self._reduction_.models]
            return np.asarray(np.mean(each, axis=0))
        return self.machine_.relations(len(self.task_index_))

    @property
    def n_support_(self) -> int:
        self._check_fitted()
        if self._reduction_ is not None:
            return sum(model.n_support_ for model in self._reduction_.models)
        return self.machine_.sums.size

    @property
    def round_predictions_(self) -> AnyArray:
        self._check_fitted()
        assert self.classes_ is not None
        if self._reduction_ is not None:
            return self.classes_.take(self._reduction_.round_scores.argmax(axis=1))
        return self.classes_.take(self.is_positive(self.round_scores_))

    def is_positive(self, scores: FloatArray) -> BoolArray:
        return scores >= 0

    def cross_validate(self, folds: Folds, *, probabilities: bool = False) -> FloatArray:
        if probabilities or not can_share(folds):
            return super().cross_validate(folds, probabilities=probabilities)
        self.check_params()
        shared, settings = folds.shared(SharedFolds, SharedFolds), self._feature_settings()
        if shared.settings != settings:
            shared.prepare(folds, clone(self), settings)
        result = np.empty(folds.data.y.shape)
        for index, fold in enumerate(shared.folds):
            self._check_size(fold.stream, fold.features, 0, 0)
            self._check_rows(fold.stream.X, fold.features)
            space, rows = shared.space(index, self._sharing, is_budgeted=self._most_entries() > 0)
            result[fold.test_rows] = fold.held_out_scores(self._assemble(space), rows)
        return result

    def _feature_settings(self) -> FeatureSettings:
        return FeatureSettings(
            self.kernel, self.gamma, self.normalize, self.fit_intercept, self.scale, self.average
        )

    def _reads_units(self) -> bool:
        return bool(self.scale) or (self.kernel == "rbf" and self.gamma is None)

    def _start_again(self, early: Samples, samples: Samples) -> None:
        super()._start_again(early, samples)
        self.round_scores_: FloatArray = self.round_scores_[len(early.y) :]

    def _start(self, samples: Samples) -> None:
        if samples.X.shape[1] > MOST_FEATURES:
            raise InputError(
                f"X has {samples.X.shape[1]:,} features, and kernel learners index at most "
                f"{MOST_FEATURES:,}; drop the empty columns, or hash into fewer"
            )
        self.features_ = FeatureMap.learn(samples.X, self._feature_settings())
        self.machine_ = self._assemble(FeatureSpace(self.features_))
        self.machine_.average = self.features_.average()

    def _update(self, samples: Samples) -> None:
        features, machine = self.features_, self.machine_
        self._check_size(samples, features, machine.n_codes, machine.sums.size)
        if not (features.normalize or features.gamma):  # the rows may yet be refused
            self.features_ = features = replace(features, drift=deepcopy(features.drift))
        X = features.followed(samples)
        self._check_rows(X, features)
        self.round_scores_ = machine.learn(
            features.rows(X), samples.rows, samples.tasks, samples.y, samples.n_tasks
        )

    def _add_features(self, n: int) -> None:
        self.machine_.widen(self.n_features_in_, n)
        self.features_ = self.features_.widened(n)

    def _scores(self, X: Matrix, tasks: IndexArray | None) -> FloatArray:
        X = self.features_.scaled(X)
        _check_magnitude(X, self.features_)
        rows = self.features_.rows(X)
        if tasks is None:
            return self.machine_.all_scores(rows, len(self.task_index_), None)
        return self.machine_.scores(rows, tasks, None)

    def _check_state(self) -> None:
        if not self.__sklearn_is_fitted__():
            return
        features, width = self.features_, self.n_features_in_
        if self.machine_.sums.table.n_features != width + bool(features.intercept):
            raise ValueError("its weights do not fit its features")
        scaling, drift = features.scaling, features.drift
        if features.n_features != width or (drift and len(drift.watch_of) != width):
            raise ValueError("its record of units does not fit its features")
        if scaling and not scaling.shift.shape == scaling.divisor.shape == (width,):
            raise ValueError("its scaling does not fit its features")

    def _check_rows(self, X: Matrix, features: FeatureMap) -> None:
        """Refuse scaled rows that the algorithm cannot learn from."""
        _check_magnitude(X, features)

    def _most_entries(self) -> int:
        """The budget, or 0 for a learner that has none."""
        return int(getattr(self, "budget", 0))

    def _n_values(self, X: Matrix, features: FeatureMap, n_tasks: int, n_entries: int) -> int:
        """How many numbers the model may come to hold, of those that can outgrow the data."""
        n_slots = min(self._most_entries(), n_entries)
        return self._task_matrices * n_tasks**2 + self._budget_matrices * n_slots**2

    def _check_size(
        self, samples: Samples, features: FeatureMap, n_known_tasks: int, n_stored: int
    ) -> None:
        n_rounds = len(samples.y)
        most = self._n_values(samples.X, features, samples.n_tasks, n_stored + n_rounds)
        check_memory(
            8 * (most - self._n_values(samples.X, features, n_known_tasks, n_stored)),
            type(self).__name__,
            f"{samples.n_tasks:,} tasks and {n_rounds:,} examples",
            "use foml, or rbp for a budget, whose memory grows only with what they store",
        )
        if n_rounds > MOST_RBF_ROWS and features.gamma and not self._most_entries():
            raise InputError(
                f"an RBF kernel with no budget could need {n_rounds**2 / 2:.2g} kernel values for "
                f"{n_rounds:,} examples; use projectron or budget-ookla, or the linear kernel"
            )


class SpreadingLearner(KernelLearner):
    """A learner whose every update may add to every task's weights."""

    _sharing = "updates"

    def _n_values(self, X: Matrix, features: FeatureMap, n_tasks: int, n_entries: int) -> int:
        n_lines = n_entries
        if not features.gamma:
            row_size = -(-X.size // max(1, X.shape[0]))
            n_lines = min(features.n_features, n_entries * row_size)
        return super()._n_values(X, features, n_tasks, n_entries) + n_lines * n_tasks


def _check_magnitude(X: Matrix, features: FeatureMap) -> None:
    if features.normalize or features.gamma:
        if features.scaling is None:
            return
        limit, cure = 1e150, "it is far outside the first call's range"
    else:
        limit, cure = LARGEST_UNNORMALISED, "set normalize=True"
    values = X.data if sparse.issparse(X) else X
    if not np.vdot(values, values) <= limit**2 and (largest := np.abs(values).max()) > limit:
        raise InputError(f"a feature of size {largest:.3g} would overflow the scores; {cure}")
