"""The data of one process, prepared once for every model that its fit tries."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from lmtl.arrays import BoolArray, FloatArray
from lmtl.learners.auto.calibration import Calibration, calibrate
from lmtl.learners.auto.encoders import Encoder
from lmtl.learners.auto.process.blocks import BLOCK, cut_blocks
from lmtl.learners.auto.process.covariance import Prior, TaskCovariance
from lmtl.learners.auto.process.evidence import Block
from lmtl.learners.auto.process.kernel import Encoded, Kernel
from lmtl.learners.auto.process.posterior import classify, regress
from lmtl.learners.auto.process.relations import Relations
from lmtl.learners.auto.process.routes import Route, choose_route
from lmtl.learners.auto.process.tuning import Hyperparameters, maximise_evidence
from lmtl.learners.auto.training_set import TrainingSet
from lmtl.learners.likelihoods import Poisson, Probit

_RELATION_LANDMARKS = 128
#: The examples of each half that tuning sees. On a table, the other members need fewer of it.
_MOST_TUNED, _MOST_TUNED_ON_A_TABLE = 2400, 1200
_FEW_COLUMNS = 3


class Training:
    def __init__(self, data: TrainingSet, encoders: dict[str, Encoder]) -> None:
        self.data, self.encoders, self.examples = data, encoders, data.examples
        self._rng, self._kernel = data.rng, Kernel.initial(encoders)
        #: The probit's, or None for a regression.
        self.offset = data.offset if isinstance(data.likelihood, Probit) else None
        #: Whether the other members can be expected to do much of the work.
        self.is_table = data.table.width > _FEW_COLUMNS and not data.examples.has_shared_rows
        if isinstance(data.likelihood, Poisson):
            # The process regresses on logarithms, and its calibration makes log rates of them.
            logs = np.log(data.examples.y + min(np.exp(data.offset), 1))
            self.examples = replace(data.examples, y=logs - logs.mean())

    def tune(self) -> Hyperparameters:
        """A block's R comes from the other half, so that its own labels cannot reward R."""
        is_first, encoded = self.examples.deal(2, self._rng) == 0, self._encoded
        views, blocks = self._kernel.views, []
        most = _MOST_TUNED_ON_A_TABLE if self.is_table else _MOST_TUNED
        for half in (is_first, ~is_first):
            factors = self._by_inputs, self.relate(~half)
            for block in cut_blocks(self.examples.take(half), most, self._rng):
                blocks.append(Block(block, encoded, views, factors, self.offset))
        finer = blocks
        if self.examples.n_tasks == 1 and len(self.examples) <= BLOCK:
            # One task has no R to protect, and half of its few rows would hide a fine curve.
            finer = [Block(self.examples, encoded, views, factors, self.offset)]
        spreads = {at: encoded[v.encoder].std(axis=0) for at, v in enumerate(views) if v.gamma}
        return maximise_evidence(blocks, finer, views, spreads, is_regression=self.offset is None)

    def relate(self, is_seen: BoolArray, chosen: Hyperparameters | None = None) -> FloatArray:
        """The factor of R that these examples give, unless the chosen model has no use for it."""
        if self.examples.n_tasks == 1 or (chosen is not None and not chosen.task_weights[3]):
            return self._unrelated
        return self._relations.by_labels(self.examples.take(is_seen), self._rng)

    def prior(self, chosen: Hyperparameters, by_labels: FloatArray) -> Prior:
        by_inputs = self._by_inputs if chosen.task_weights[2] else self._unrelated
        return Prior(
            TaskCovariance.mix(chosen.task_weights, by_inputs, by_labels),
            TaskCovariance.of_intercepts(chosen.intercept_variance, self.examples.n_tasks),
        )

    def route(self, chosen: Hyperparameters) -> Route:
        kernel = replace(self._kernel, views=chosen.used_views).compact()
        variance, noise = float(chosen.task_weights.sum()), chosen.noise_variance
        return choose_route(kernel, self.data.X, self.examples, variance, noise, self._rng)

    def solve(
        self,
        route: Route,
        prior: Prior,
        chosen: Hyperparameters,
        held: BoolArray | None = None,
        *,
        roughly: bool = False,
    ) -> tuple[FloatArray, bool]:
        """Every example's latent score from those not `held` out, and whether it converged."""
        y, weights = self.examples.y, self.examples.weights * (held is None or ~held)
        if self.offset is not None:
            return classify(route, prior, y, self.offset, weights, roughly=roughly)
        assert chosen.noise_variance is not None
        return regress(route, prior, y, chosen.noise_variance, weights, roughly=roughly)

    def calibration(self, latent: FloatArray) -> Calibration:
        data = self.data
        if data.likelihood.is_gaussian:
            return Calibration(1.0, 0.0)
        scored = data.examples.take(data.is_scored)
        labels = scored.y, scored.weights
        return calibrate(latent[data.is_scored], *labels, data.offset, data.likelihood)

    @property
    def _unrelated(self) -> FloatArray:
        return np.zeros((self.examples.n_tasks, 0))

    @cached_property
    def _encoded(self) -> Encoded:
        return self._kernel.encode(self.data.X)

    @cached_property
    def _relations(self) -> Relations:
        landmarks = self._rng.permutation(self.examples.n_rows)[:_RELATION_LANDMARKS]
        return Relations(self._kernel, self.data.X, self._encoded, landmarks)

    @cached_property
    def _by_inputs(self) -> FloatArray:
        if self.examples.n_tasks == 1:
            return self._unrelated
        return self._relations.by_inputs(self.examples, self._rng)
