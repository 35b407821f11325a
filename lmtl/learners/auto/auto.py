"""The default learner."""

from copy import deepcopy
from dataclasses import replace

import numpy as np
from scipy.special import ndtr

from lmtl.arrays import FloatArray, IndexArray, Matrix
from lmtl.intervals import HeldOut, Intervals
from lmtl.learners.auto.blend import Blend
from lmtl.learners.auto.classes import ClassCalibration
from lmtl.learners.auto.errors import held_out_errors
from lmtl.learners.auto.preparation import Preparation
from lmtl.learners.auto.training_set import TrainingSet
from lmtl.learners.history import GROWTH, History, kept_rows
from lmtl.learners.likelihoods import LIKELIHOODS
from lmtl.learners.online import OnlineLearner
from lmtl.learners.restored import require
from lmtl.parameters import ProblemChoice, Seed, parameters
from lmtl.samples import Samples
from lmtl.task_ids import UNSEEN

_COMPONENTS = "own", "shared", "inputs", "labels"


@parameters
class Auto(OnlineLearner):
    """A blend of a multitask Gaussian process, an additive mixed model and boosted trees.

    Each tunes itself on the training data, and held-out loss sets their weights. In the process,
    two examples covary by Ω[t, t′]·k(x, x′) plus intercept terms. The task covariance Ω mixes
    independence, pooling, and relations read from the inputs and from the labels.

    Parameters
    ----------
    problem : "auto", "classification", "multiclass", "regression" or "count"
    random_state : int or None
        Seeds the tuning samples, the held-out folds, the landmarks and the trees.

    Attributes
    ----------
    member_weights_ : dict
        The weight of each member of the blend. Here and below, many classes give the mean.
    task_covariance_, task_relations_ : array, tasks by tasks
        Ω, and its correlation form.
    component_weights_ : dict
        The weights in Ω of "own", "shared", "inputs" and "labels".
    view_weights_, view_gammas_ : dict
        The weight in k of each view that is in use, and the width of each RBF view.
    noise_variance_ : float or None
        For regression, in the squared units that most tasks' targets have.

    Examples
    --------
    Two tasks with opposite slopes help each other:

    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> X, tasks = rng.normal(size=(200, 3)), np.arange(200) % 2
    >>> y = X[:, 0] * (1 - 2 * tasks) + 0.1 * rng.normal(size=200)
    >>> model = Auto().fit(X, y, tasks)
    >>> model.task_relations_.round(1)
    array([[ 1., -1.],
           [-1.,  1.]])
    >>> model.predict([[1.0, 0.0, 0.0]]).round(1)
    array([[ 1., -1.]])
    >>> from lmtl.data_loaders import load
    >>> data = load("grouped-stream", problem="classification")
    >>> model = Auto().fit(data.X[::8], data.y[::8], data.tasks[::8])
    >>> print((model.predict(data.X[1::2], data.tasks[1::2]) == data.y[1::2]).mean().round(4))
    0.7353

    References
    ----------
    The design is lmtl's own; docs/learners/auto.md describes it in full.
    """

    problems = ("classification", "regression")
    scores_unseen_tasks = takes_weights = takes_many_classes = calibrates_intervals = True
    _sorts_tasks = True

    problem: ProblemChoice = "auto"
    random_state: Seed = 0

    @property
    def member_weights_(self) -> dict[str, float]:
        self._check_fitted()
        return _mean_by_name([blend.weights for blend in self._blends_])

    @property
    def task_covariance_(self) -> FloatArray:
        self._check_fitted()
        return np.asarray(np.mean([b.tuned.covariance.matrix() for b in self._blends_], axis=0))

    @property
    def task_relations_(self) -> FloatArray:
        covariance = self.task_covariance_
        spread = np.sqrt(covariance.diagonal())
        return np.asarray(np.clip(covariance / np.outer(spread, spread), -1, 1))

    def _fit(self, samples: Samples) -> None:
        self._start(deepcopy(samples))

    def _start(self, samples: Samples) -> None:
        """Tune afresh, on samples that are this learner's to keep."""
        sets = self._prepare(samples, None)
        blends, each = zip(*map(Blend.fit, sets), strict=True)
        self._keep(list(blends))
        self._tuned_on_ = _sizes(samples, sets[0])
        data, held_out = sets[0], np.column_stack(each)
        self._class_calibration_ = None
        if self.problem_ == "multiclass":
            is_member = np.column_stack([each.examples.y for each in sets])[data.is_scored] > 0
            weights = data.examples.weights[data.is_scored]
            self._class_calibration_ = ClassCalibration.learn(held_out, is_member, weights)
        elif self.classes_ is None and len(held_out):
            held = held_out_errors(data, blends[0], held_out[:, 0], self._preparation_)
            held = replace(held, predicted=self._floored(held.predicted, held.tasks))
            sizes, units = np.diff(data.examples.task_starts), self._preparation_.units
            is_count = self.problem_ == "count"
            self.intervals_ = Intervals.calibrate(held, sizes, units, counts=is_count)

    def _update(self, samples: Samples) -> None:
        """Solve again on all rows. Tune again if they have grown much, or no longer fit."""
        earlier = kept_rows(self).samples
        everything, held = earlier.followed_by(samples), self._errors_on(samples, earlier)
        sets = self._prepare(everything, self._preparation_)
        if (_sizes(everything, sets[0]) >= GROWTH * self._tuned_on_).any():
            return self._start(everything)
        self._keep([blend.updated(data) for blend, data in zip(self._blends_, sets, strict=True)])
        if self._fits_badly(samples):
            return self._start(everything)
        if self.intervals_ is not None and held is not None:
            sizes = np.diff(sets[0].examples.task_starts)
            self.intervals_ = self.intervals_.updated(held, sizes, self._preparation_.units)
        return None

    def _add_features(self, n_features: int) -> None:
        self.history_: History | None = History(kept_rows(self).samples.widened(n_features))
        self._preparation_: Preparation = self._preparation_.widened(
            self.n_features_in_, n_features
        )

    def _add_classes(self, places: IndexArray) -> None:
        self.history_ = History(kept_rows(self).samples.recoded(places))
        self._tuned_on_ = 0 * self._tuned_on_

    def _prepare(self, samples: Samples, earlier: Preparation | None) -> list[TrainingSet]:
        rng = np.random.default_rng(self.random_state)
        found = Preparation.learn(samples, self.problem_, self._n_classes, rng, earlier)
        self.history_, self._preparation_ = History(samples), found[0]
        return found[1]

    def _keep(self, blends: list[Blend]) -> None:
        self._blends_, each = blends, [blend.tuned.hyperparameters for blend in blends]
        self.converged_ = all(blend.converged for blend in blends)
        weights = np.mean([chosen.task_weights for chosen in each], axis=0)
        self.component_weights_ = dict(zip(_COMPONENTS, weights.tolist(), strict=True))
        views = [chosen.used_views for chosen in each]
        self.view_weights_ = _mean_by_name([{v.name: v.weight for v in used} for used in views])
        self.view_gammas_ = {v.name: v.gamma for used in views for v in used if v.gamma}
        unit, noise = (
            self._preparation_.slope * self._preparation_.units.unit,
            each[0].noise_variance,
        )
        self.noise_variance_ = noise * unit**2 if noise and self.problem_ == "regression" else None

    def _errors_on(self, samples: Samples, earlier: Samples) -> HeldOut | None:
        """On examples that are yet to be learned."""
        if self.intervals_ is None:
            return None
        X, y, tasks = self._tamed(samples.X)[samples.rows], samples.y, samples.tasks
        known = np.where(tasks < earlier.n_tasks, tasks, UNSEEN)
        predicted, as_unseen = (
            self._floored(self._scores(X, codes), codes) if len(y) else y
            for codes in (known, np.full(len(y), UNSEEN))
        )
        sizes = np.bincount(earlier.tasks, minlength=samples.n_tasks)[tasks]
        return HeldOut(y, predicted, tasks, sizes, as_unseen, samples.weights)

    def _fits_badly(self, samples: Samples) -> bool:
        """Whether these examples, though learned, are worse off than held-out ones were."""
        if not len(samples.y):
            return False
        prepared, tasks = self._preparation_, samples.tasks
        X = prepared.with_even_text(prepared.tamed(samples.X))[samples.rows]
        pairs = zip(self._blends_, prepared.labels(samples.y, tasks, self._n_classes), strict=True)
        likelihood = LIKELIHOODS[self.problem_]
        return any(blend.fits_badly(X, y, tasks, likelihood) for blend, y in pairs)

    @property
    def _n_classes(self) -> int:
        return 0 if self.classes_ is None else len(self.classes_)

    def _check_state(self) -> None:
        if self.__sklearn_is_fitted__():
            self._preparation_.check(self.n_features_in_)
            n_blends = self._n_classes if self.problem_ == "multiclass" else 1
            require(len(self._blends_) == n_blends, "classes")
            for blend in self._blends_:
                blend.check(len(self.task_index_), self.n_features_in_)
            if self._class_calibration_ is not None:
                self._class_calibration_.check(n_blends)

    def _tamed(self, X: Matrix) -> Matrix:
        return self._preparation_.tamed(X)

    def _scores(self, X: Matrix, tasks: IndexArray | None) -> FloatArray:
        X, likelihood = self._preparation_.with_even_text(X), LIKELIHOODS[self.problem_]
        if tasks is None:
            scores = self._blends_[0].scores_by_task(X, len(self.task_index_), likelihood)
            return self._preparation_.in_user_units(scores, None)
        each = [blend.scores(X, tasks, likelihood) for blend in self._blends_]
        if self._class_calibration_ is not None:
            return self._class_calibration_.log_probabilities(np.column_stack(each))
        return self._preparation_.in_user_units(each[0], tasks)

    def _probabilities(self, X: Matrix, tasks: IndexArray | None) -> FloatArray:
        return np.asarray(ndtr(self._scores(X, tasks)))


def _sizes(samples: Samples, data: TrainingSet) -> FloatArray:
    """What tuning depends on: rows, tasks with examples, kinds of column, and labels that vary."""
    examples = data.examples
    n_tasks = np.count_nonzero(np.diff(examples.task_starts))
    return np.array(
        [samples.X.shape[0], n_tasks, 2 ** len(data.encoders), 1.0 + (np.ptp(samples.y) > 0)]
    )


def _mean_by_name(each: list[dict[str, float]]) -> dict[str, float]:
    names = dict.fromkeys(name for values in each for name in values)
    return {name: sum(values.get(name, 0) for values in each) / len(each) for name in names}
