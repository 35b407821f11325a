"""The additive model as a member of the blend, with interactions and trees for what it leaves."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lmtl.arrays import FloatArray, IndexArray, Matrix
from lmtl.learners.auto.additive.basis import Basis
from lmtl.learners.auto.additive.fitting import Tuning, estimate, extend
from lmtl.learners.auto.additive.interactions import Interactions, Residuals
from lmtl.learners.auto.matrices import row_blocks
from lmtl.learners.auto.training_set import Candidate, TrainingSet
from lmtl.learners.auto.trees.boosters import Boosters, grow_corrections
from lmtl.learners.likelihoods import Likelihood
from lmtl.learners.mixed.effects import Effects
from lmtl.learners.mixed.estimation import Estimation
from lmtl.learners.mixed.posterior import Posterior

_EXAMPLES_A_TERM = 6


@dataclass(frozen=True)
class Additive:
    basis: Basis
    tuning: Tuning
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
        if data.X.shape[1] > self.tuning.n_features:
            basis, tuning, estimation = estimate(data)
        else:
            basis, tuning = self.basis.with_context(data.X, data.examples), self.tuning
            estimation = extend(data, basis, tuning, self.effects)
        posterior, interactions = estimation.posterior(), self.interactions
        if interactions.terms:
            residuals = _left_out(data, estimation, posterior)[1]
            interactions = Interactions.fit(data, residuals, interactions)[0]
        return type(self)(
            basis, tuning, Effects.of(estimation, posterior), interactions, self.corrections
        )

    def check(self, n_tasks: int, n_features: int) -> None:
        self.basis.check(n_tasks, n_features)
        self.effects.check(n_tasks, self.basis.width)
        self.interactions.check(n_features)
        if self.corrections is not None:
            self.corrections.check(n_tasks, n_features)


def try_additive(data: TrainingSet) -> tuple[Candidate, float]:
    """Also gives the share of the held-out deviance that the trees took away."""
    basis, tuning, estimation = estimate(data)
    terms, posterior = estimation.terms, estimation.posterior()
    left_out, residuals = _left_out(data, estimation, posterior)
    interactions, by_cell, held_out = Interactions.fit(data, residuals)
    for held in data.folds():
        if len(data.examples) < _EXAMPLES_A_TERM * basis.width:
            # So many variances, tuned with the fold in, would have learned its labels.
            own_basis, _, own = estimate(replace(data, examples=data.examples.take(~held)))
            effects = Effects.of(own, own.posterior())
            values = own_basis.terms(data.X[data.examples.rows[held]], terms.tasks[held])
        else:
            effects, values = (
                Effects.of(estimation, estimation.posterior(~held)),
                terms.shared[held],
            )
        held_out[held] += effects.scores(values, terms.tasks[held], data.likelihood)
    corrections, corrected = grow_corrections(data, left_out + by_cell, held_out)
    member = Additive(basis, tuning, Effects.of(estimation, posterior), interactions, corrections)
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
