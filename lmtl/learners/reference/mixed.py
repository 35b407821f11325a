"""The statistician's answer to grouped data."""

import numpy as np
from scipy.special import ndtr

from lmtl.arrays import FloatArray, IndexArray, Matrix, as_dense
from lmtl.errors import InputError
from lmtl.learners.auto.encoders import ROUNDING, spreads_of
from lmtl.learners.base import Learner
from lmtl.learners.likelihoods import LIKELIHOODS, rates
from lmtl.learners.mixed.effects import Effects
from lmtl.learners.mixed.estimation import Estimation, Hyperprior
from lmtl.learners.restored import require_arrays, require_within
from lmtl.memory import check_memory
from lmtl.parameters import Count, CountOrZero, Positive, ProblemChoice, parameters
from lmtl.samples import Samples
from lmtl.scaling import Scaling
from lmtl.targets.units import TargetUnits

_MOST_COLUMNS = 2000
_STEPS_BEFORE_SLOPES = 3
#: In standard errors of the score test.
_LEAST_EVIDENCE = 2.0
#: On a column with heavier tails, a slope from a task's few rows would run away on a new row.
_MOST_KURTOSIS = 10.0
_CONSTANT_VARIANCE, _IMMOVABLE = 1e4, 1e12


@parameters
class Mixed(Learner):
    """A linear mixed model: weights that all tasks share, and random intercepts and slopes.

    The random effects are independent of one another, on standardised columns, and their
    variances maximise the restricted likelihood. Classes have a probit link, and counts a log link.

    Parameters
    ----------
    max_slopes : int
        Tasks get slopes of their own on at most this many columns: those in which a score test
        finds them clearly and most different. 0 gives random intercepts alone.
    fixed_variance : float or None
        The prior variance of a shared weight. None estimates it, as a ridge penalty; a large one
        gives the classical model.
    tol, max_iter : float, int
        The fit ends once no step moves the scores by more than `tol`, in root mean square.
    problem : "auto", "classification", "multiclass", "regression" or "count"

    Attributes
    ----------
    coef_, intercept_ : arrays with a row for each task
        In the units of X, and of the target or the link.
    intercept_variance_ : float
        Between tasks, at the mean row.
    slope_variances_ : array, one for each column
    noise_variance_ : float or None

    Examples
    --------
    >>> from lmtl.data_loaders import load
    >>> data = load("grouped-stream", problem="classification")
    >>> model = Mixed().fit(data.X[::8], data.y[::8], data.tasks[::8])
    >>> print((model.predict(data.X[1::2], data.tasks[1::2]) == data.y[1::2]).mean().round(4))
    0.7146

    References
    ----------
    Laird and Ware (1982). Random-effects models for longitudinal data. Biometrics 38, 963–974.
    """

    problems = ("classification", "regression")
    scores_unseen_tasks = takes_weights = True

    max_slopes: CountOrZero = 8
    fixed_variance: Positive | None = None
    tol: Positive = 1e-3
    max_iter: Count = 100
    problem: ProblemChoice = "auto"

    def _fit(self, samples: Samples) -> None:
        self.fence_ = Scaling.learn(samples.X, "auto", centre=True).fence
        is_regression = self.problem_ == "regression"
        self._units_, samples = TargetUnits.learn(samples, is_regression and "auto", centre=True)
        X = self._tamed(samples.X)
        self._standardise(X, len(samples.y))
        terms, weights = self._terms(X)[samples.rows], samples.weights_or_ones
        labels = samples.tasks, samples.n_tasks, samples.y, weights / weights.mean()
        estimation = Estimation(terms, *labels, LIKELIHOODS[self.problem_], self._hyperprior())
        for _ in range(_STEPS_BEFORE_SLOPES):
            posterior = estimation.improve()
        is_candidate = np.append(False, np.mean(terms[:, 1:] ** 4, axis=0) < _MOST_KURTOSIS)
        candidates = np.eye(terms.shape[1])[:, is_candidate]
        estimation.add_slopes(posterior, candidates, self.max_slopes, _LEAST_EVIDENCE)
        for _ in range(self.max_iter):
            before, posterior = posterior.scores, estimation.improve()
            self.converged_ = bool(np.mean((posterior.scores - before) ** 2) < self.tol**2)
            if self.converged_:
                break
        self._effects_ = Effects.of(estimation, estimation.posterior())
        self._describe(estimation)

    def _standardise(self, X: Matrix, n_examples: int) -> None:
        low, high = (np.ravel(as_dense(each)) for each in (X.min(axis=0), X.max(axis=0)))
        self._columns_ = columns = np.flatnonzero(high - low > ROUNDING * np.abs(high))
        if len(columns) > _MOST_COLUMNS:
            raise InputError(
                f"mixed takes at most {_MOST_COLUMNS:,} columns that vary, not {len(columns):,}; "
                "use the learner 'auto' or 'pooled'"
            )
        work = f"{n_examples:,} labels and {len(columns):,} columns"
        check_memory(8 * 6 * n_examples * len(columns), "mixed", work, "use the learner 'pooled'")
        values = as_dense(X[:, columns])
        self._mean_ = values.mean(axis=0)
        self._spread_ = spreads_of(values)

    def _terms(self, X: Matrix) -> FloatArray:
        values = (as_dense(X[:, self._columns_]) - self._mean_) / self._spread_
        return np.column_stack([np.ones(len(values)), values])

    def _hyperprior(self) -> Hyperprior:
        n_columns = len(self._columns_)
        groups = np.append(0, np.ones(n_columns, np.intp))
        guesses = np.array([_CONSTANT_VARIANCE, self.fixed_variance or 1 / (1 + n_columns)])
        guesses[0] = guesses[0] if self.problem_ == "regression" else 1
        pull = _IMMOVABLE if self.fixed_variance else 0.5
        return Hyperprior(groups, np.unique(groups), guesses, _IMMOVABLE, pull, 0)

    def _describe(self, estimation: Estimation) -> None:
        effects, n_tasks = self._effects_, len(self.task_index_)
        weights = effects.shared + effects.own[:-1] @ effects.directions.T
        coef = np.zeros((n_tasks, self.n_features_in_))
        coef[:, self._columns_] = weights[:, 1:] / self._spread_
        intercept = weights[:, 0] - coef[:, self._columns_] @ self._mean_
        in_units = self._units_.weights_in_user_units(coef, intercept, np.arange(n_tasks))
        self.coef_, self.intercept_ = in_units
        spreads = self._units_.unit * np.sqrt(effects.directions @ estimation.own_variances)
        self.intercept_variance_ = float(spreads[0] ** 2)
        self.slope_variances_ = np.zeros(self.n_features_in_)
        with np.errstate(over="ignore"):
            self.slope_variances_[self._columns_] = (spreads[1:] / self._spread_) ** 2
        noise = estimation.dispersion * self._units_.unit**2
        self.noise_variance_ = noise if self.problem_ == "regression" else None

    def _check_state(self) -> None:
        if self.__sklearn_is_fitted__():
            require_within(self._columns_, 0, self.n_features_in_, "columns")
            require_arrays(self, _mean_=self._columns_.shape, _spread_=self._columns_.shape)
            self._effects_.check(len(self.task_index_), 1 + len(self._columns_))

    def _tamed(self, X: Matrix) -> Matrix:
        return self.fence_.tamed(X) if self.fence_ else X

    def _scores(self, X: Matrix, tasks: IndexArray | None) -> FloatArray:
        terms, likelihood = self._terms(X), LIKELIHOODS[self.problem_]
        if tasks is None:
            codes = (np.full(len(terms), code) for code in range(len(self.task_index_)))
            scores = np.column_stack([self._effects_.scores(terms, t, likelihood) for t in codes])
        else:
            scores = self._effects_.scores(terms, tasks, likelihood)
        # BLAS rounds a row by its place, which would break ties between equal rows at random.
        scores = scores.round(12)
        if self.problem_ == "count":
            return rates(scores)
        return self._units_.in_user_units(scores, tasks)

    def _probabilities(self, X: Matrix, tasks: IndexArray | None) -> FloatArray:
        return np.asarray(ndtr(self._scores(X, tasks)))
