"""Cross-validation in which candidates share each fold's rows, units and summaries."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse
from scipy.special import expit

from lmtl.arrays import FloatArray, IndexArray, Matrix
from lmtl.folds import Folds
from lmtl.learners.lifelong import summary_cache
from lmtl.learners.lifelong.summaries import Summaries
from lmtl.learners.lifelong.summarising import summarise, with_alpha
from lmtl.learners.lifelong.summary_cache import SummaryCache
from lmtl.learners.linear import linear_scores
from lmtl.learners.online import OnlineLearner
from lmtl.samples import Samples, distinct
from lmtl.task_ids import UNSEEN

if TYPE_CHECKING:
    from lmtl.learners.lifelong.summary_learner import SummaryLearner

#: The summaries that a warm start needs at once: its own, and at most two on its path.
_PATH_LENGTH = 3


@dataclass(frozen=True)
class _Fold:
    """A fold's training rows in the model's units, and its test rows in the user's."""

    #: The fitted attributes that precede any learning.
    state: dict[str, Any]
    train: Samples
    test_rows: IndexArray
    test_X: Matrix
    #: The tasks to score, and each test row's position among them; None in the wide form.
    asked: IndexArray
    positions: IndexArray | None

    @property
    def n_bytes(self) -> int:
        entries = sum(X.size * (1 + sparse.issparse(X)) for X in (self.train.X, self.test_X))
        return int(8 * (entries + 3 * len(self.train.y) + 2 * len(self.test_rows)))


def cross_validate(learner: "SummaryLearner", folds: Folds, *, probabilities: bool) -> FloatArray:
    learner.check_params()
    cache = folds.shared(SummaryCache, SummaryCache)
    settings = learner.scale, learner.fit_intercept, learner.problem
    result = np.empty(folds.data.y.shape)
    for index in range(len(folds)):
        # Online learners number tasks as they arrive, and the others sort them.
        key = (index, isinstance(learner, OnlineLearner), *settings)
        fold = cache.get(key, partial(_prepare, learner, folds, index))
        model = _restarted(learner, fold.state)
        model._check_size(fold.train)
        model.summaries_ = _summaries(model, fold, learner.alpha, cache, key, len(folds))
        model._share(fold.train)
        if fold.asked[0] == UNSEEN and not model.scores_unseen_tasks:
            test = folds.parts(index)[1]
            model._query(test.X, test.tasks)  # raises the error that names the task
        weights = model._weights(fold.asked)
        result[fold.test_rows] = linear_scores(fold.test_X, fold.positions, *weights)
    return expit(result, out=result) if probabilities else result


def _restarted(learner: "SummaryLearner", state: dict[str, Any]) -> "SummaryLearner":
    """The learner's parameters with these fitted attributes: `clone` without its checks."""
    model = object.__new__(type(learner))
    model.__dict__ = {k: v for k, v in vars(learner).items() if not k.endswith("_")} | state
    return model


def _prepare(learner: "SummaryLearner", folds: Folds, index: int) -> _Fold:
    train, test = folds.parts(index)
    model = _restarted(learner, {})
    samples = model._begin(train.X, train.y, train.tasks, train.classes)
    model._check_size(samples)
    model._learn_units(samples)
    state = {key: value for key, value in vars(model).items() if key.endswith("_")}
    asked, positions = (
        (np.arange(samples.n_tasks), None)
        if test.tasks is None
        else distinct(model.task_index_.look_up(test.tasks))
    )
    X, rows = model._same_features(test.X), folds.rows(index)[1]
    return _Fold(state, model._in_model_units(samples), rows, X, asked, positions)


def _summaries(
    model: "SummaryLearner",
    fold: _Fold,
    alpha: float,
    cache: SummaryCache,
    key: tuple[Any, ...],
    n_folds: int,
) -> Summaries:
    """The fold's summaries at `alpha`, from a warm start if the cache has room for its path.

    The path depends on `alpha` alone, so scores do not depend on the order of the candidates.
    """

    def compute() -> Summaries:
        summaries = model._blank_summaries(fold.train.n_tasks)
        summaries.alpha = float(alpha)
        need = n_folds * (fold.n_bytes + _PATH_LENGTH * summaries.n_bytes)
        if alpha == 1 or need > summary_cache.MOST_BYTES:
            summarise(fold.train, summaries)
            return summaries
        before = 0.1 if alpha < 0.1 else 10.0 if alpha > 10 else 1.0
        start = _summaries(model, fold, before, cache, key, n_folds)
        return with_alpha(start, fold.train, alpha)

    return cache.get((*key, alpha), compute)
