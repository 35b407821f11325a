"""One model for all tasks that need not be linear."""

import numpy as np
from scipy import sparse
from scipy.special import expit

from lmtl.arrays import FloatArray, IndexArray, Matrix
from lmtl.learners.auto.examples import Examples
from lmtl.learners.base import Learner
from lmtl.learners.boosting import OBJECTIVES
from lmtl.learners.likelihoods import LIKELIHOODS, rates
from lmtl.learners.linear_model import constant_scores
from lmtl.learners.reference.trees import Trees
from lmtl.memory import check_memory
from lmtl.parameters import ProblemChoice, Seed, parameters
from lmtl.samples import Samples
from lmtl.scaling import Scale
from lmtl.targets.units import TargetUnits

_FOLDS, _LEVEL_FOLDS = 3, 5
#: A task's level is shrunk towards the common one as if by this many rows.
_PRIOR_ROWS = 5
_MOST_STAND_INS = 16


@parameters
class Boosted(Learner):
    """LightGBM's boosted trees on all examples, with nothing to tune.

    The trees see the task as a category, and by its level: its mean label, shrunk. An empty or
    unseen task gets the mean of the scores of some typical tasks.

    Parameters
    ----------
    problem : "auto", "classification", "multiclass", "regression" or "count"
    random_state : int or None
        Seeds the held-out folds that choose the number of trees.

    Examples
    --------
    >>> from lmtl.data_loaders import load
    >>> data = load("grouped-stream", problem="classification")
    >>> model = Boosted().fit(data.X[::8], data.y[::8], data.tasks[::8])
    >>> print((model.predict(data.X[1::2], data.tasks[1::2]) == data.y[1::2]).mean().round(4))
    0.6058

    References
    ----------
    Ke, Meng, Finley, Wang, Chen, Ma, Ye and Liu (2017). LightGBM: a highly efficient gradient
    boosting decision tree. Advances in Neural Information Processing Systems 30.
    """

    problems = ("classification", "regression")
    scores_unseen_tasks = takes_weights = True

    problem: ProblemChoice = "auto"
    random_state: Seed = 0

    def _fit(self, samples: Samples) -> None:
        rng, regression = np.random.default_rng(self.random_state), self.classes_ is None
        scale: Scale = self.problem_ == "regression" and "auto"
        self._units_, samples = TargetUnits.learn(samples, scale, centre=True)
        X, examples = Examples.gather(samples)
        check_memory(
            3 * 8 * X.size * len(examples) / X.shape[0],
            "boosted",
            f"a row of X for each of {len(examples):,} labels",
            "use the learner 'pooled', which keeps each row once",
        )
        tasks, y = examples.tasks, examples.y
        self._levels_ = _levels(examples)
        base = float(constant_scores(samples, regression=regression)[-1])
        self._is_known_ = np.bincount(tasks, minlength=samples.n_tasks + 1) > 0
        self._trees_ = Trees.grow(
            _with_tasks(X[examples.rows], _held_out_levels(examples, rng), tasks),
            y,
            examples.weights,
            examples.deal(_FOLDS, rng),
            base=float(np.log(base or 0.5 / len(y))) if self.problem_ == "count" else base,
            objective=OBJECTIVES[type(LIKELIHOODS[self.problem_])],
            seed=int(rng.integers(2**31)),
            category=X.shape[1] + 1,
        )

    def _scores(self, X: Matrix, tasks: IndexArray | None) -> FloatArray:
        if tasks is None:
            codes = range(len(self.task_index_))
            return np.column_stack([self._scores(X, np.full(X.shape[0], code)) for code in codes])
        scores = self._known_scores(X, tasks)
        if len(new := np.flatnonzero(~self._is_known_[tasks])):
            each = [self._known_scores(X[new], np.full(len(new), t)) for t in self._stand_ins()]
            scores[new] = np.mean(each, axis=0)
        return (
            rates(scores) if self.problem_ == "count" else self._units_.in_user_units(scores, tasks)
        )

    def _probabilities(self, X: Matrix, tasks: IndexArray | None) -> FloatArray:
        return np.asarray(expit(self._scores(X, tasks)))

    def _known_scores(self, X: Matrix, tasks: IndexArray) -> FloatArray:
        return self._trees_.scores(_with_tasks(X, self._levels_[tasks], tasks))

    def _stand_ins(self) -> list[int]:
        """Known tasks, spread evenly from the lowest level to the highest."""
        known = np.flatnonzero(self._is_known_)
        ranked = known[np.argsort(self._levels_[known], kind="stable")]
        parts = np.array_split(ranked, min(len(ranked), _MOST_STAND_INS))
        return [part[len(part) // 2] for part in parts]


def _levels(examples: Examples) -> FloatArray:
    y, weights = examples.y, examples.weights
    sums = examples.task_totals(weights * (y - np.average(y, weights=weights)))
    return sums / (examples.task_totals(weights) + _PRIOR_ROWS)


def _held_out_levels(examples: Examples, rng: np.random.Generator) -> FloatArray:
    """Each example's level from other examples, or the trees would read its label there."""
    tasks, levels = examples.tasks, np.zeros(len(examples))
    if tasks[0] == tasks[-1]:  # one task: its level is the common one
        return levels
    fold_of = rng.permutation(examples.groups.max() + 1)[examples.groups] % _LEVEL_FOLDS
    for held in (fold_of == fold for fold in np.unique(fold_of) if fold_of.any()):
        levels[held] = _levels(examples.take(~held))[tasks[held]]
    return levels


def _with_tasks(X: Matrix, levels: FloatArray, tasks: IndexArray) -> Matrix:
    added = np.column_stack([levels, tasks + 1])
    if sparse.issparse(X):
        return sparse.hstack([X, sparse.csr_array(added)], format="csr")
    return np.hstack([X, added])
