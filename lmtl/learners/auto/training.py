"""The data of one fit, prepared once for every model that the fit tries."""

from dataclasses import replace

import numpy as np

from lmtl.arrays import BoolArray, FloatArray, Matrix
from lmtl.learners.auto.blocks import BLOCK, cut_blocks
from lmtl.learners.auto.columns import choose_encoders
from lmtl.learners.auto.covariance import Prior, TaskCovariance
from lmtl.learners.auto.evidence import Block
from lmtl.learners.auto.examples import Examples
from lmtl.learners.auto.kernel import Kernel
from lmtl.learners.auto.relations import Relations
from lmtl.learners.auto.routes import Route, choose_route
from lmtl.learners.auto.tuning import Hyperparameters, maximise_evidence

_RELATION_LANDMARKS = 128


class Training:
    """X holds the distinct rows. `offset` is the probit's, or None for regression."""

    def __init__(
        self, X: Matrix, examples: Examples, offset: float | None, rng: np.random.Generator
    ) -> None:
        self.X, self.examples, self.offset, self.rng = X, examples, offset, rng
        self._kernel = Kernel.initial(choose_encoders(X, examples.n_tasks))
        self._encoded = self._kernel.encode(X)
        landmarks = rng.permutation(examples.n_rows)[:_RELATION_LANDMARKS]
        self._relations = Relations(self._kernel, X, self._encoded, landmarks)
        self._by_inputs = self._relations.by_inputs(examples, rng)

    def tune(self) -> Hyperparameters:
        """A block's R comes from the other half, so that its own labels cannot reward R."""
        is_first = self.examples.deal(2, self.rng) == 0
        views, blocks = self._kernel.views, []
        for half in (is_first, ~is_first):
            factors = self._by_inputs, self.relate(~half)
            for block in cut_blocks(self.examples.take(half), self.rng):
                blocks.append(Block(block, self._encoded, views, factors, self.offset))
        finer = blocks
        if self.examples.n_tasks == 1 and len(self.examples) <= BLOCK:
            # One task has no R to protect, and half of its few rows would hide a fine curve.
            finer = [Block(self.examples, self._encoded, views, factors, self.offset)]
        encoded = self._encoded
        spreads = {at: encoded[v.encoder].std(axis=0) for at, v in enumerate(views) if v.gamma}
        return maximise_evidence(blocks, finer, views, spreads, is_regression=self.offset is None)

    def relate(self, is_seen: BoolArray) -> FloatArray:
        """The factor of R that these examples give."""
        return self._relations.by_labels(self.examples.take(is_seen), self.rng)

    def prior(self, chosen: Hyperparameters, by_labels: FloatArray) -> Prior:
        return Prior(
            TaskCovariance.mix(chosen.task_weights, self._by_inputs, by_labels),
            TaskCovariance.of_intercepts(chosen.intercept_variance, self.examples.n_tasks),
        )

    def route(self, chosen: Hyperparameters) -> Route:
        kernel = replace(self._kernel, views=chosen.used_views).compact()
        variance, noise = float(chosen.task_weights.sum()), chosen.noise_variance
        return choose_route(kernel, self.X, self.examples, variance, noise, self.rng)
