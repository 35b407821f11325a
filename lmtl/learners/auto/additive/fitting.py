"""Fits the additive model: its variances on a bounded sample, and then its weights on all."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from lmtl.arrays import FloatArray, IndexArray
from lmtl.learners.auto.additive.basis import Basis
from lmtl.learners.auto.examples import Examples
from lmtl.learners.auto.limits import check_terms
from lmtl.learners.auto.training_set import TrainingSet
from lmtl.learners.likelihoods import Likelihood
from lmtl.learners.mixed.effects import Effects
from lmtl.learners.mixed.estimation import Estimation, Variances
from lmtl.learners.mixed.posterior import Posterior

_STEPS_BEFORE_SLOPES, _STEPS_WITH_SLOPES, _STEPS_ON_ALL = 3, 4, 2
_MOST_SLOPES, _LEAST_EVIDENCE = 4, 1.5
_MOST_TUNED = 10_000
#: In standard errors.
_OUTLIER = 2.0


@dataclass(frozen=True)
class Tuning:
    variances: Variances
    #: The correlation between the residuals of one subject in one task.
    likeness: float
    #: The width of X. Later columns have no terms.
    n_features: int


def estimate(data: TrainingSet) -> tuple[Basis, Tuning, Estimation]:
    everything, likelihood = data.examples, data.likelihood
    examples = everything.take(np.sort(everything.in_runs(data.rng)[:_MOST_TUNED]))
    X = data.X[examples.rows]
    basis = Basis.learn(data.table, X).with_context(data.X, everything)
    terms = basis.terms(X, examples.tasks)

    def begin(likeness: float) -> tuple[Estimation, Posterior]:
        labels = examples.tasks, examples.n_tasks, examples.y, _worth(examples, likeness)
        estimation = Estimation(terms, *labels, likelihood, basis.hyperprior())
        for _ in range(_STEPS_BEFORE_SLOPES):
            posterior = estimation.improve()
        return estimation, posterior

    estimation, posterior = begin(0.0)
    if likeness := _likeness(examples, likelihood, estimation.cavities(posterior)[0]):
        estimation, posterior = begin(likeness)
    if examples.n_tasks > 1:
        # A task may also follow the shared score more or less strongly than others.
        score = np.append(0, posterior.shared[1:])
        candidates = np.column_stack(
            [basis.slope_candidates(), score / (np.std(terms @ score) or 1)]
        )
        estimation.add_slopes(posterior, candidates, _MOST_SLOPES, _LEAST_EVIDENCE)
    for step in range(_STEPS_WITH_SLOPES):
        posterior = estimation.improve()
        if likelihood.is_gaussian and not step:
            estimation.temper_outliers(estimation.cavities(posterior), _OUTLIER)
    tuning = Tuning(estimation.variances, likeness, data.X.shape[1])
    if len(examples) < len(everything):
        estimation = extend(data, basis, tuning, Effects.of(estimation, posterior))
    return basis, tuning, estimation


def extend(data: TrainingSet, basis: Basis, tuning: Tuning, earlier: Effects) -> Estimation:
    """To all these examples, from weights that had fewer."""
    examples, likelihood = data.examples, data.likelihood
    check_terms(len(examples), basis.width)
    terms = basis.terms(data.X[examples.rows], examples.tasks)
    scores = earlier.scores(terms, np.minimum(examples.tasks, len(earlier.own) - 1), likelihood)
    labels = examples.tasks, examples.n_tasks, examples.y, _worth(examples, tuning.likeness)
    known = tuning.variances, scores
    estimation = Estimation(terms, *labels, likelihood, basis.hyperprior(), known)
    if likelihood.is_gaussian:
        estimation.temper_outliers(estimation.cavities(estimation.posterior()), _OUTLIER)
    else:
        for _ in range(_STEPS_ON_ALL):
            estimation.move_sites(estimation.posterior())
    return estimation


def _likeness(examples: Examples, likelihood: Likelihood, scores: FloatArray) -> float:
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
