"""Picks the solver that suits the data's shape, and finds the posterior mean or mode."""

from functools import partial

import numpy as np
from scipy.special import ndtr

from lmtl.arrays import BoolArray, FloatArray, Matrix
from lmtl.learners.auto.covariance import Prior
from lmtl.learners.auto.design import Design
from lmtl.learners.auto.dual import DualSolver, FeatureProduct, full_covariance, shared_rows_product
from lmtl.learners.auto.examples import Examples
from lmtl.learners.auto.features import Features
from lmtl.learners.auto.kernel import Kernel
from lmtl.learners.auto.likelihood import probit_site
from lmtl.learners.auto.matrices import dense
from lmtl.learners.auto.predictor import Predictor
from lmtl.learners.auto.primal import PrimalSolver
from lmtl.learners.auto.weights import TaskWeights

_MOST_EXACT_ROWS = 3000
_LANDMARKS = 512
#: A feature is dropped if all examples together would hardly move its weight from the prior.
_LEAST_SIGNAL_TO_NOISE = 0.01
_REGRESSION_TOLERANCE = 1e-6
_NEWTON_TOLERANCE = 0.05
_MOST_NEWTON_STEPS = 30
_SETTLED_PROBABILITY = 0.01


class Posterior:
    """`noise` is the regression noise variance, or None for classification."""

    def __init__(
        self,
        kernel: Kernel,
        X: Matrix,
        examples: Examples,
        prior: Prior,
        noise: float | None,
        rng: np.random.Generator,
    ) -> None:
        self._kernel, self._examples, self._prior = kernel, examples, prior
        self._encoded, self._noise = kernel.encode(X), noise or 1.0
        self._features: Features | None = None
        self._solver: DualSolver | PrimalSolver
        self.converged = True
        n_rows = examples.n_rows
        is_small = len(examples) <= _MOST_EXACT_ROWS
        if is_small or (n_rows <= _MOST_EXACT_ROWS and examples.is_wide and noise is None):
            product = (
                full_covariance
                if is_small and not (examples.is_wide and noise is None)
                else shared_rows_product
            )
            gram = kernel.gram(self._encoded, n_rows)
            self._solver = DualSolver(partial(product, gram, examples), len(examples))
            return
        n_landmarks = n_rows if n_rows <= 3 * _LANDMARKS and examples.is_wide else _LANDMARKS
        least = _LEAST_SIGNAL_TO_NOISE * self._noise / (len(examples) * prior.slopes.mean_variance)
        landmarks = rng.permutation(n_rows)[:n_landmarks]
        self._features = Features.build(kernel, self._encoded, n_rows, landmarks, least)
        self._noise += prior.slopes.mean_variance * self._features.missed_variance
        self._solver = self._feature_solver(self._features)

    def _feature_solver(self, features: Features) -> DualSolver | PrimalSolver:
        examples = self._examples
        designs = [Design(features.dense, examples)]
        if features.sparse is not None:
            designs.append(Design(features.sparse, examples))
            entries = len(examples) * (features.sparse.nnz / examples.n_rows + designs[0].width)
            if examples.n_tasks * designs[1].width > entries:
                return DualSolver(FeatureProduct(*designs), len(examples))
        return PrimalSolver([*designs, Design(np.ones((examples.n_rows, 1)), examples)])

    def regress(self) -> None:
        self._solver.set_prior(self._prior)
        precision = np.full(len(self._examples), 1 / self._noise)
        self.converged = self._solver.solve(self._examples.y, precision, _REGRESSION_TOLERANCE)[1]

    def classify(self, prior: Prior, offset: float, is_seen: BoolArray) -> FloatArray:
        """Every example's latent score at the mode that the labels of those seen give."""
        self._prior = prior
        latent = self._solver.set_prior(prior)
        for _ in range(_MOST_NEWTON_STEPS):
            target, noise = probit_site(self._examples.y, offset, latent)
            before = ndtr(latent + offset)
            latent, solved = self._solver.solve(target, is_seen / noise, _NEWTON_TOLERANCE)
            if np.abs(ndtr(latent + offset) - before).max() < _SETTLED_PROBABILITY:
                self.converged = solved
                return latent
        self.converged = False
        return latent

    def predictor(self) -> Predictor:
        """The last solution, in the form that scores new rows."""
        kernel, features, examples, prior = (
            self._kernel,
            self._features,
            self._examples,
            self._prior,
        )
        if isinstance(self._solver, PrimalSolver):
            on_dense, *on_sparse, constant = self._solver.weights()
            intercepts, last = constant[:, 0], [TaskWeights.from_table(w) for w in on_sparse]
        else:
            table = examples.table(self._solver.alpha)
            intercepts = prior.intercepts.times(examples.task_totals(self._solver.alpha))
            if features is None:
                sums = [v.weight * (table @ self._encoded[v.encoder]) for v in kernel.linear_views]
                sums += [dense(table)] * bool(kernel.rbf_views)
                weights = [TaskWeights.from_sums(each, prior.slopes) for each in sums]
                return Predictor(
                    kernel, weights, kernel.rbf_rows(self._encoded, slice(None)), intercepts
                )
            on_dense = prior.slopes.times(table @ features.dense)
            last = [TaskWeights.from_sums(table @ features.sparse, prior.slopes)]
        assert features is not None
        widths = [
            self._encoded[v.encoder].shape[1] for v in kernel.linear_views if v.encoder != "sparse"
        ]
        *linear, rbf = np.split(
            on_dense @ features.projection.T, np.cumsum(widths, dtype=int), axis=1
        )
        weights = [*map(TaskWeights.from_table, linear), *last]
        weights += [TaskWeights.from_table(rbf)] * bool(kernel.rbf_views)
        return Predictor(
            kernel, weights, kernel.rbf_rows(self._encoded, features.landmarks), intercepts
        )
