"""What the EP learners share: the sweeps, the stopping rule and the predictions."""

import math
from abc import abstractmethod
from typing import Annotated, Literal

import numpy as np
from scipy import sparse
from scipy.special import ndtr
lazy from sklearn.preprocessing import StandardScaler

from lmtl.arrays import AnyArray, FloatArray, IndexArray, Matrix
from lmtl.errors import InputError
from lmtl.learners.base import Learner
from lmtl.learners.ep._sites import Sites
from lmtl.learners.ep.layout import LaneLayout, merge_empty_columns
from lmtl.learners.linear import linear_scores
from lmtl.learners.restored import require, require_arrays
from lmtl.memory import check_memory
from lmtl.parameters import Count, NonNegative, Positive, Range, Seed, parameters
from lmtl.samples import Samples
from lmtl.scaling import Scale, Scaling

type Step = Annotated[float, Range(0, 1, "(]")]

#: With no noise at all, rows of zeros in both classes would drive the intercept to NaN.
_LEAST_NOISE = 1e-6
_FEWEST_SWEEPS = 7
_BLOCK_ENTRIES = 2**18


class Prior:
    """The prior of the weights during one fit. This one is Gaussian, so its sites never change."""

    #: The share of the weights that are switched on before any evidence.
    rate = 1.0
    #: How many arrays of tasks by features it holds, for the memory limit.
    n_arrays = 0

    def update(self, sites: Sites, sweep: int) -> None:
        """Bring the prior sites in line with the sample sites."""

    def findings(self, n_tasks: int, columns: IndexArray) -> dict[str, AnyArray]:
        """What it has learned, by fitted attribute. Feature j was fitted as `columns[j]`."""
        return {"inclusion_probabilities_": np.ones((n_tasks, len(columns)))}


@parameters
class EPLearner(Learner):
    """Probit regression for each task, fitted by expectation propagation.

    Parameters
    ----------
    slab_variance : the prior variance of a weight that is switched on
    noise_variance : the variance of the noise on a score; 0 gives the step likelihood
    fit_intercept : whether each task has an intercept
    intercept_prior_variance : the prior variance of that intercept
    scale : "auto" brings columns near unit scale; "standard" takes plain z-scores, centred if
        there is an intercept; False leaves them
    likelihood_step : how far a sample's sites move to their new values; 1 is no damping
    tol : stop when no mean changes in a sweep by more than this share of the largest mean
    max_sweeps : the most passes over the samples
    dtype : the precision of the sites; "float32" is faster and takes half the memory
    random_state : seeds the order of the samples, and the first groups

    Attributes
    ----------
    coef_, intercept_ : the posterior means, in the units of X
    inclusion_probabilities_ : that each weight is switched on, as tasks by features
    n_sweeps_ : the number of sweeps made
    scaling_ : the `shift` and `divisor` of each column
    scaled_coef_variance_, intercept_variance_ : the posterior variances, for the scaled columns
    """

    slab_variance: Positive = 1.0
    noise_variance: NonNegative = 1.0
    fit_intercept: bool = True
    intercept_prior_variance: Positive = 10.0
    scale: Scale | Literal["standard"] = "auto"
    likelihood_step: Step = 1.0
    tol: NonNegative = 0.01
    max_sweeps: Count = 100
    dtype: Literal["float64", "float32"] = "float64"
    random_state: Seed = 0

    grid = frozendict(slab_variance=(0.01, 0.1, 1.0, 10.0))

    @abstractmethod
    def _prior(self, n_tasks: int, rng: np.random.Generator) -> Prior:
        """The prior for one fit."""

    def _fit(self, samples: Samples) -> None:
        self.scaling_ = (
            _z_scores(samples.X, centre=self.fit_intercept)
            if self.scale == "standard"
            else Scaling.learn(samples.X, self.scale, centre=self.fit_intercept)
        )
        rng = np.random.default_rng(self.random_state)
        prior = self._prior(samples.n_tasks, rng)
        X, columns = merge_empty_columns(self.scaling_.apply(samples.X))
        layout = LaneLayout(
            X,
            samples,
            fit_intercept=bool(self.fit_intercept),
            dtype=self.dtype,
            prior_arrays=prior.n_arrays,
        )
        self.noise_variance_ = max(float(self.noise_variance), _LEAST_NOISE)
        means, variances = self._infer(layout, prior, rng)
        for name, value in prior.findings(samples.n_tasks, columns).items():
            setattr(self, name, value)
        # Without an intercept, the slices past the features are empty and sum to zero.
        n = layout.n_features
        self.coef_, self.intercept_ = self.scaling_.in_user_units(
            means.take(columns, axis=1), means[:, n:].sum(1)
        )
        self.scaled_coef_variance_ = variances.take(columns, axis=1)
        self.intercept_variance_: FloatArray = variances[:, n:].sum(1)

    def _infer(
        self, layout: LaneLayout, prior: Prior, rng: np.random.Generator
    ) -> tuple[FloatArray, FloatArray]:
        """Sweep until the means settle, and return them with their variances."""
        sites = Sites(
            layout,
            slab_variance=self.slab_variance,
            intercept_variance=self.intercept_prior_variance,
            inclusion_prior=prior.rate,
            noise=self.noise_variance_,
            step=self.likelihood_step,
        )
        self.n_sweeps_, self.converged_ = 0, False
        while not self.converged_ and self.n_sweeps_ < self.max_sweeps:
            self.n_sweeps_ += 1
            for rows in layout.shuffled_rows(rng):
                sites.update_samples(rows)
            prior.update(sites, self.n_sweeps_)
            change = sites.update_means()
            if not math.isfinite(change):
                raise InputError(
                    f"the fit overflowed {self.dtype}: the features or the prior are too far from "
                    'unit size; try scale="auto", dtype="float64" and a slab_variance nearer 1'
                )
            self.converged_ = change < self.tol and self.n_sweeps_ >= _FEWEST_SWEEPS
        return sites.posterior()

    def _check_state(self) -> None:
        if self.__sklearn_is_fitted__():
            n, d = len(self.task_index_), self.n_features_in_
            require_arrays(self, coef_=(n, d), scaled_coef_variance_=(n, d))
            require_arrays(self, intercept_=(n,), intercept_variance_=(n,))
            require_arrays(self.scaling_, shift=(d,), divisor=(d,))
            require(
                np.append(self.scaled_coef_variance_, self.intercept_variance_) >= 0, "variances"
            )

    def _tamed(self, X: Matrix) -> Matrix:
        return self.scaling_.tamed(X)

    def _scores(self, X: Matrix, tasks: IndexArray | None) -> FloatArray:
        return linear_scores(X, tasks, self.coef_, self.intercept_)

    def _probabilities(self, X: Matrix, tasks: IndexArray | None) -> FloatArray:
        """Φ(mean / √variance) of each score under the posterior, the noise included."""
        scores = self._scores(X, tasks)
        floor = self.noise_variance_ + self.intercept_variance_
        n_rows = max(1, _BLOCK_ENTRIES * X.shape[0] // max(X.size, 1))
        for start in range(0, X.shape[0], n_rows):
            block = slice(start, start + n_rows)
            rows = self.scaling_.apply(X[block])
            squares = rows.power(2) if sparse.issparse(rows) else np.square(rows)
            codes = None if tasks is None else tasks[block]
            scores[block] /= np.sqrt(
                linear_scores(squares, codes, self.scaled_coef_variance_, floor)
            )
        ndtr(scores, out=scores)
        return scores


def _z_scores(X: Matrix, *, centre: bool) -> Scaling:
    if centre and sparse.issparse(X):
        need = 24 * X.shape[0] * X.shape[1]
        check_memory(need, 'scale="standard"', "centring sparse columns", 'use scale="auto"')
    scaler = StandardScaler(with_mean=False).fit(X)
    return Scaling(centre * scaler.mean_, scaler.scale_, False)
