"""Finds a mixed model's variances, by MacKay's fixed point of the marginal likelihood."""

from dataclasses import dataclass, replace

import numpy as np

from lmtl.arrays import BoolArray, FloatArray, IndexArray
from lmtl.learners.likelihoods import Likelihood
from lmtl.learners.mixed.posterior import Posterior, Terms

_SITE_STEP = 0.8
_VARIANCE_RANGE = 1e-9, 1e4
_FIRST_INTERCEPT_VARIANCE = 0.1
_LEAST_NOISE = 1e-8
#: The variance of a slope at which tasks' evidence for it is weighed, and the range of its start.
_TRIED_SLOPE, _FIRST_SLOPES = 0.02, (1e-4, 0.2)


@dataclass(frozen=True)
class Hyperprior:
    """Shared terms of one group have one variance, which is drawn towards that of its family."""

    #: Of each shared term. The first is the constant, alone in its group and its family.
    groups: IndexArray
    #: Of each group.
    families: IndexArray
    #: Each family's variance, before the examples say more.
    guesses: FloatArray
    #: How many terms' worth a family counts for in its groups, and a guess in its family.
    family_pull: float
    guess_pull: float
    #: Likewise for the variance of the tasks' intercepts, and of each of their slopes.
    own_pull: float


@dataclass(frozen=True)
class Variances:
    """All that estimation finds."""

    groups: FloatArray
    own: FloatArray
    #: The own terms are the shared ones times this.
    directions: FloatArray
    dispersion: float


class Estimation:
    """Starts with an intercept for each task. Labels are of about unit size, if they have one."""

    def __init__(
        self,
        shared: FloatArray,
        tasks: IndexArray,
        n_tasks: int,
        y: FloatArray,
        weights: FloatArray,
        likelihood: Likelihood,
        hyperprior: Hyperprior,
        known: tuple[Variances, FloatArray] | None = None,
    ) -> None:
        """`known` holds variances that were found before, and the scores that they gave."""
        self.likelihood, self._hyperprior = likelihood, hyperprior
        self._y, self._weights, self.offset = y, weights, likelihood.constant(y, weights)
        self._target, noise = likelihood.site(
            y, known[1] if known else np.full(len(y), self.offset)
        )
        self._precision, self._family_variances = weights / noise, hyperprior.guesses
        misfit = float(np.mean((self._target - self.offset) ** 2 * self._precision))
        first = Variances(
            hyperprior.guesses[hyperprior.families],
            np.array([_FIRST_INTERCEPT_VARIANCE]),
            np.eye(shared.shape[1], 1),
            max(misfit / 2, self._least_dispersion) if likelihood.has_dispersion else 1.0,
        )
        start = known[0] if known else first
        self.group_variances, self.own_variances = start.groups, start.own
        self.directions, self.dispersion = start.directions, start.dispersion
        self.terms = Terms(shared, shared @ self.directions, tasks, n_tasks)

    @property
    def variances(self) -> Variances:
        return Variances(self.group_variances, self.own_variances, self.directions, self.dispersion)

    @property
    def _least_dispersion(self) -> float:
        return max(_LEAST_NOISE * float(self._precision.mean()), self.likelihood.least_dispersion)

    def posterior(self, is_seen: BoolArray | bool = True) -> Posterior:
        """Its scores are without `offset`."""
        return Posterior(
            self.terms,
            self.group_variances[self._hyperprior.groups],
            self.own_variances,
            self._target - self.offset,
            is_seen * self._precision / self.dispersion,
        )

    def improve(self) -> Posterior:
        """Move the variances and the sites a step, and return the posterior that they had."""
        posterior, prior = self.posterior(), self._hyperprior
        freedom = np.bincount(prior.groups, posterior.shared_freedom()).clip(0)
        squares = np.bincount(prior.groups, posterior.shared**2)
        own_freedom, own_squares = posterior.own_freedom().clip(0), np.sum(posterior.own**2, axis=0)
        residuals = self._target - self.offset - posterior.scores
        left = max(self._weights.sum() - freedom.sum() - own_freedom.sum(), 1)
        dispersion = max(residuals**2 @ self._precision / left, self._least_dispersion)
        self.move_sites(posterior)
        if self.likelihood.has_dispersion:
            self.dispersion = float(dispersion)

        n_families = len(prior.guesses)
        relative = self._family_variances[prior.families] * squares / self.group_variances
        relative, known = (np.bincount(prior.families, a, n_families) for a in (relative, freedom))
        self._family_variances = _drawn(relative, known, prior.guesses, prior.guess_pull)
        usual = self._family_variances[prior.families]
        self.group_variances = _drawn(squares, freedom, usual, prior.family_pull)
        self.group_variances[0] = prior.guesses[0]
        of_slopes = own_squares[1:].sum() / max(own_freedom[1:].sum(), 1e-12)
        usual = np.full(len(own_squares), of_slopes)
        usual[0] = _FIRST_INTERCEPT_VARIANCE / 2
        self.own_variances = _drawn(own_squares, own_freedom, usual, prior.own_pull)
        return posterior

    def move_sites(self, posterior: Posterior) -> None:
        """Go only part of the way: sites that all move at once overshoot together."""
        if self.likelihood.is_gaussian:
            return
        seen = posterior.scores + self.offset, posterior.variances
        target, noise = self.likelihood.site(
            self._y, *(self.cavities(posterior) if self.likelihood.takes_cavity else seen)
        )
        old, new = (1 - _SITE_STEP) * self._precision, _SITE_STEP * self._weights / noise
        self._target, self._precision = (old * self._target + new * target) / (old + new), old + new

    def temper_outliers(self, cavities: tuple[FloatArray, FloatArray], limit: float) -> None:
        """Pull in the labels that lie over `limit` standard errors from what the others predict.

        What they lose is spread over all labels, so that a skewed target keeps its mean.
        """
        mean, variance = cavities
        reach = limit * np.sqrt(variance + self.dispersion / self._weights)
        tempered = np.clip(self._y, mean - reach, mean + reach)
        self._target = tempered + np.average(self._y - tempered, weights=self._weights)

    def cavities(self, posterior: Posterior) -> tuple[FloatArray, FloatArray]:
        """The mean and variance of each score, were its own example left out."""
        kept = np.maximum(1 - posterior.variances * self._precision / self.dispersion, 1e-3)
        residuals = self._target - self.offset - posterior.scores
        return self._target - residuals / kept, posterior.variances / kept

    def add_slopes(
        self, posterior: Posterior, candidates: FloatArray, most: int, least_evidence: float
    ) -> None:
        """Give tasks their own slopes along those candidate directions in which they most differ.

        The evidence is a score test of a variance of zero, in standard errors.
        """
        terms, precision = self.terms, self._precision / self.dispersion
        values = terms.shared @ candidates
        pull = precision * (self._target - self.offset - posterior.scores)

        def sums(each: FloatArray) -> FloatArray:
            return terms.task_sums(each)[:, 0]

        level = sums(precision[:, None]) + 1 / self.own_variances[0]
        weighted = precision[:, None] * values
        information = np.maximum(sums(weighted * values) - sums(weighted) ** 2 / level, 0)
        damping = 1 / (1 + _TRIED_SLOPE * information) ** 2
        excess = np.sum(damping * (sums(pull[:, None] * values) ** 2 - information), axis=0)
        spread = np.sum(damping * information**2, axis=0) + 1e-12
        evidence = excess / np.sqrt(2 * spread)
        chosen = np.argsort(-evidence, kind="stable")[:most]
        chosen = chosen[evidence[chosen] > least_evidence]
        self.directions = np.hstack([self.directions, candidates[:, chosen]])
        first = np.clip(excess / spread, *_FIRST_SLOPES)[chosen]
        self.own_variances = np.append(self.own_variances, first)
        self.terms = replace(terms, own=np.hstack([terms.own, values[:, chosen]]))


def _drawn(
    squares: FloatArray, freedom: FloatArray, towards: FloatArray, pull: float
) -> FloatArray:
    return np.asarray(
        np.clip((squares + pull * towards) / (freedom + pull + 1e-12), *_VARIANCE_RANGE)
    )
