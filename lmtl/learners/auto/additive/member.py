"""The additive model as a member of the blend, with interactions and trees for what it leaves."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from lmtl.arrays import FloatArray, IndexArray, Matrix
from lmtl.learners.auto.additive.basis import Basis
from lmtl.learners.auto.additive.interactions import Interactions, Residuals
from lmtl.learners.auto.examples import Examples
from lmtl.learners.auto.matrices import row_blocks
from lmtl.learners.auto.training_set import Candidate, TrainingSet
from lmtl.learners.auto.trees.boosters import Boosters, grow_corrections
from lmtl.learners.likelihoods import Likelihood
from lmtl.learners.mixed.effects import Effects
from lmtl.learners.mixed.estimation import Estimation
from lmtl.learners.mixed.posterior import Posterior

_STEPS_BEFORE_SLOPES, _STEPS_WITH_SLOPES, _STEPS_ON_ALL = 3, 4, 2
_MOST_SLOPES, _LEAST_EVIDENCE = 4, 1.5
_MOST_TUNED = 10_000
_EXAMPLES_A_TERM = 6
#: In standard errors.
_OUTLIER = 2.0


@dataclass(frozen=True)
class Additive:
    basis: Basis
    effects: Effects
    interactions: Interactions
    corrections: Boosters | None

    def scores(self, X: Matrix, tasks: IndexArray, likelihood: Likelihood) -> FloatArray:
        scores = np.empty(len(tasks))
        for rows in row_blocks(len(tasks), self.basis.width):
            terms = self.basis.terms(X[rows], tasks[rows])
            scores[rows] = self.effects.scores(terms, tasks[rows], likelihood)
            scores[rows] += self.interactions.scores(X[rows], tasks[rows])
        if self.corrections is None:
            return scores
        return self.corrections.added_to(scores, X, tasks, likelihood)

    def updated(self, data: TrainingSet) -> Self:
        basis, estimation = _estimate(data)
        posterior, interactions = estimation.posterior(), self.interactions
        if interactions.terms:
            residuals = _left_out(data, estimation, posterior)[1]
            interactions = Interactions.fit(data, residuals, interactions)[0]
        return type(self)(basis, Effects.of(estimation, posterior), interactions, self.corrections)

    def check(self, n_tasks: int, n_features: int) -> None:
        self.basis.check(n_tasks, n_features)
        self.effects.check(n_tasks, self.basis.width)
        self.interactions.check(n_features)
        if self.corrections is not None:
            self.corrections.check(n_tasks, n_features)


def try_additive(data: TrainingSet) -> tuple[Candidate, float]:
    """Also gives the share of the held-out deviance that the trees took away."""
    basis, estimation = _estimate(data)
    terms, posterior = estimation.terms, estimation.posterior()
    left_out, residuals = _left_out(data, estimation, posterior)
    interactions, by_cell, held_out = Interactions.fit(data, residuals)
    for held in data.folds():
        if len(data.examples) < _EXAMPLES_A_TERM * basis.width:
            # So many variances, tuned with the fold in, would have learned its labels.
            own_basis, own = _estimate(replace(data, examples=data.examples.take(~held)))
            effects = Effects.of(own, own.posterior())
            values = own_basis.terms(data.X[data.examples.rows[held]], terms.tasks[held])
        else:
            effects, values = (
                Effects.of(estimation, estimation.posterior(~held)),
                terms.shared[held],
            )
        held_out[held] += effects.scores(values, terms.tasks[held], data.likelihood)
    corrections, corrected = grow_corrections(data, left_out + by_cell, held_out)
    member = Additive(basis, Effects.of(estimation, posterior), interactions, corrections)
    before, after = (data.deviance(each, data.is_scored) for each in (held_out, corrected))
    return Candidate(corrected, lambda: member), 1 - after / before if before else 0.0


def _left_out(
    data: TrainingSet, estimation: Estimation, posterior: Posterior
) -> tuple[FloatArray, Residuals]:
    """Each example's score without its own label, and what that leaves of the label."""
    examples, (mean, variance) = data.examples, estimation.cavities(posterior)
    target, noise = data.likelihood.site(examples.y, mean, variance)
    precision = 1 / (noise * estimation.dispersion / examples.weights + variance)
    residuals = Residuals(target - mean, precision, examples.groups)
    return data.likelihood.averaged(mean, variance), residuals


def _estimate(data: TrainingSet) -> tuple[Basis, Estimation]:
    """The variances come from a bounded sample, and the sites from all examples."""
    everything = data.examples
    examples = everything.take(np.sort(everything.in_runs(data.rng)[:_MOST_TUNED]))
    X = data.X[examples.rows]
    sample = replace(examples, rows=np.arange(len(examples)), n_rows=len(examples))
    basis = Basis.learn(data.table, X, sample).with_context(data.X, everything)
    terms = basis.terms(X, examples.tasks)
    labels = examples.tasks, examples.n_tasks, examples.y, examples.weights
    estimation = Estimation(terms, *labels, data.likelihood, basis.hyperprior())
    for _ in range(_STEPS_BEFORE_SLOPES):
        posterior = estimation.improve()
    likeness = _likeness(examples, data.likelihood, estimation.cavities(posterior)[0])
    if likeness:
        labels = examples.tasks, examples.n_tasks, examples.y, _worth(examples, likeness)
        estimation = Estimation(terms, *labels, data.likelihood, basis.hyperprior())
        for _ in range(_STEPS_BEFORE_SLOPES):
            posterior = estimation.improve()
    if examples.n_tasks > 1:
        # A task may also follow the shared score more or less strongly than others.
        score = np.append(0, posterior.shared[1:])
        candidates = np.column_stack(
            [basis.slope_candidates(), score / (np.std(terms @ score) or 1)]
        )
        estimation.add_slopes(posterior, candidates, _MOST_SLOPES, _LEAST_EVIDENCE)
    for step in range(_STEPS_WITH_SLOPES):
        posterior = estimation.improve()
        if data.likelihood.is_gaussian and not step:
            estimation.temper_outliers(estimation.cavities(posterior), _OUTLIER)
    if len(examples) < len(everything):
        tasks, terms = everything.tasks, basis.terms(data.X[everything.rows], everything.tasks)
        scores = Effects.of(estimation, posterior).scores(terms, tasks, data.likelihood)
        estimation.take(
            terms, tasks, everything.n_tasks, everything.y, _worth(everything, likeness), scores
        )
        if data.likelihood.is_gaussian:
            estimation.temper_outliers(estimation.cavities(estimation.posterior()), _OUTLIER)
        else:
            for _ in range(_STEPS_ON_ALL):
                estimation.move_sites(estimation.posterior())
    return basis, estimation


def _likeness(examples: Examples, likelihood: Likelihood, scores: FloatArray) -> float:
    """The correlation between the residuals of one subject in one task."""
    target, noise = likelihood.site(examples.y, scores)
    residuals, subjects = (target - scores) / np.sqrt(noise), _subjects(examples)
    n_pairs = np.sum(np.bincount(subjects) ** 2) - len(subjects)
    products = np.sum(np.bincount(subjects, residuals) ** 2) - residuals @ residuals
    if not (n_pairs and products > 0):
        return 0.0
    return min(float(products / n_pairs / np.mean(residuals**2)), 1.0)


def _worth(examples: Examples, likeness: float) -> FloatArray:
    """Weights by which a subject's examples, being alike, count for less than as many others."""
    subjects = _subjects(examples)
    return np.asarray(examples.weights / (1 + likeness * (np.bincount(subjects)[subjects] - 1)))


def _subjects(examples: Examples) -> IndexArray:
    return np.asarray(pd.factorize(examples.groups * examples.n_tasks + examples.tasks)[0])
