"""The default learner."""

from dataclasses import replace
from typing import ClassVar

import numpy as np
from scipy.special import ndtr, ndtri

from lmtl.arrays import FloatArray, IndexArray, Matrix
from lmtl.labels import Problem
from lmtl.learners.auto.blocks import cut_blocks
from lmtl.learners.auto.calibration import calibrate
from lmtl.learners.auto.columns import choose_encoders
from lmtl.learners.auto.covariance import Prior, TaskCovariance
from lmtl.learners.auto.evidence import Block
from lmtl.learners.auto.examples import Examples
from lmtl.learners.auto.kernel import Kernel
from lmtl.learners.auto.posterior import Posterior
from lmtl.learners.auto.relations import Relations
from lmtl.learners.auto.tuning import tune
from lmtl.learners.base import Learner
from lmtl.parameters import ProblemChoice, Seed, parameters
from lmtl.samples import Samples

_RELATION_LANDMARKS = 128
_CALIBRATION_FOLDS = 5
_ENOUGH_HELD_OUT = 800


@parameters
class Auto(Learner):
    """A multitask Gaussian process that tunes itself."""

    problems: ClassVar[tuple[Problem, ...]] = ("classification", "regression")
    scores_unseen_tasks: ClassVar[bool] = True

    problem: ProblemChoice = "auto"
    random_state: Seed = 0

    def _fit(self, samples: Samples) -> None:
        rng = np.random.default_rng(self.random_state)
        X, examples = Examples.gather(samples)
        y = examples.y
        offset = None
        if self.classes_ is None:
            span = np.ptp(y)
            self._shift_ = float(y.mean() if span else y[0])
            self._slope_ = float(span * ((y - self._shift_) / (span or 1)).std())
            examples = replace(examples, y=(y - self._shift_) / (self._slope_ or 1))
        else:
            offset = float(ndtri((np.sum(y > 0) + 0.5) / (len(y) + 1)))
        kernel = Kernel.initial(choose_encoders(X))
        encoded = kernel.encode(X)
        relations = Relations(kernel, X, encoded, rng.permutation(X.shape[0])[:_RELATION_LANDMARKS])
        by_inputs = relations.by_inputs(examples, rng)
        is_first = examples.deal(2, rng) == 0
        blocks = []
        for half in (is_first, ~is_first):
            factors = by_inputs, relations.by_labels(examples.take(~half), rng)
            blocks += [
                Block(block, encoded, kernel.views, factors, offset)
                for block in cut_blocks(examples.take(half), rng)
            ]
        tuned = self._tuned_ = tune(blocks, kernel.views, is_regression=offset is None)
        del blocks, encoded

        def prior_from(seen: Examples) -> Prior:
            by_labels = (
                relations.by_labels(seen, rng) if tuned.task_weights[3] else by_inputs[:, :0]
            )
            return Prior(
                TaskCovariance.mix(tuned.task_weights, by_inputs, by_labels),
                TaskCovariance.of_intercepts(tuned.intercept_variance, examples.n_tasks),
            )

        prior = prior_from(examples)
        kernel = replace(kernel, views=tuned.views).compact()
        noise = tuned.noise_variance if offset is None else None
        posterior = Posterior(kernel, X, examples, prior, noise, rng)
        if offset is None:
            posterior.regress()
        else:
            folds = examples.deal(_CALIBRATION_FOLDS, rng)
            latent, is_scored = np.zeros(len(y)), np.zeros(len(y), bool)
            for fold in range(_CALIBRATION_FOLDS):
                held = folds == fold
                if held.any() and not held.all() and is_scored.sum() < _ENOUGH_HELD_OUT:
                    scores = posterior.classify(prior_from(examples.take(~held)), offset, ~held)
                    latent[held], is_scored[held] = scores[held], True
            self._slope_, self._shift_ = calibrate(latent[is_scored], y[is_scored], offset)
            self._offset_ = offset
            posterior.classify(prior, offset, np.ones(len(y), bool))
        self._predictor_, self.converged_ = posterior.predictor(), posterior.converged
        self._covariance_ = prior.slopes

    def _scores(self, X: Matrix, tasks: IndexArray | None) -> FloatArray:
        return self._slope_ * self._predictor_.scores(X, tasks) + self._shift_

    def _probabilities(self, X: Matrix, tasks: IndexArray | None) -> FloatArray:
        return np.asarray(ndtr(self._scores(X, tasks)))
