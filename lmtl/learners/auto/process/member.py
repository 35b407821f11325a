"""The Gaussian process as a member of the blend."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lmtl.arrays import FloatArray, IndexArray, Matrix
from lmtl.learners.auto.calibration import Calibration
from lmtl.learners.auto.encoders import Encoder
from lmtl.learners.auto.process.covariance import TaskCovariance
from lmtl.learners.auto.process.predictor import Predictor
from lmtl.learners.auto.process.routes import Route
from lmtl.learners.auto.process.training import Training
from lmtl.learners.auto.process.tuning import Hyperparameters
from lmtl.learners.auto.process.validation import choose
from lmtl.learners.auto.training_set import Candidate, TrainingSet
from lmtl.learners.likelihoods import Likelihood
from lmtl.learners.restored import require_arrays

#: Fewer sparse columns than these are no text.
_FEWEST_WORDS = 256


@dataclass(frozen=True)
class Tuned:
    hyperparameters: Hyperparameters
    covariance: TaskCovariance

    def with_tasks(self, data: TrainingSet) -> Self:
        """Tasks that came since are related to the others only by what all share."""
        factor, shared = self.covariance.factor, self.hyperparameters.task_weights[1]
        later = np.zeros((data.examples.n_tasks - len(factor), factor.shape[1]))
        later[:, :1] = np.sqrt(shared)
        return replace(self, covariance=replace(self.covariance, factor=np.vstack([factor, later])))

    def check(self, n_tasks: int) -> None:
        require_arrays(self.covariance, factor=(n_tasks, self.covariance.factor.shape[1]))


@dataclass(frozen=True)
class Process:
    tuned: Tuned
    predictor: Predictor
    calibration: Calibration
    converged: bool
    #: The columns that each encoder read when the views were tuned.
    columns: dict[str, IndexArray]

    def scores(self, X: Matrix, tasks: IndexArray | None, likelihood: Likelihood) -> FloatArray:
        return self.calibration.apply(self.predictor.scores(X, tasks))

    def updated(self, data: TrainingSet) -> Process:
        # A kind of column may have gone, as when rare amounts turn out to be numbers.
        encoders = data.encoders
        if not encoders.keys() >= self.columns.keys():
            return try_process(data)[1].finish()  # type: ignore[return-value]
        encoders = {name: encoders[name] for name in self.columns}
        chosen = self.tuned.hyperparameters
        views = [v.over(self.columns[v.encoder], encoders[v.encoder].columns) for v in chosen.views]
        chosen, training = replace(chosen, views=views), Training(data, encoders)
        tuned, by_labels = _related(training, chosen)
        return _finish(
            training, tuned, by_labels, training.route(chosen), self.calibration, roughly=True
        )

    def check(self, n_tasks: int, n_features: int) -> None:
        self.predictor.check(n_tasks, n_features)


def try_process(
    data: TrainingSet, encoders: dict[str, Encoder] | None = None
) -> tuple[Tuned, Candidate]:
    training = Training(data, data.encoders if encoders is None else encoders)
    best = choose(training, training.tune())
    tuned, by_labels = _related(training, best.hyperparameters)

    def finish() -> Process:
        return _finish(training, tuned, by_labels, best.route, best.calibration)

    return tuned, Candidate(best.held_out, finish)


def try_words(data: TrainingSet) -> Candidate | None:
    """A process on the words alone: beside numbers, tuning's blocks are too small to value them."""
    names = [name for name in ("amounts", "indicators") if name in data.encoders]
    encoders: dict[str, Encoder] = {name: data.encoders[name] for name in names}
    n_words = sum(len(encoder.columns) for encoder in encoders.values())
    n_levels = sum(map(len, data.table.categories))
    if n_words - n_levels <= _FEWEST_WORDS or "standardised" not in data.encoders:
        return None
    return try_process(data, encoders)[1]


def _related(training: Training, chosen: Hyperparameters) -> tuple[Tuned, FloatArray]:
    by_labels = training.relate(np.ones(len(training.examples), bool), chosen)
    if not by_labels.any():
        chosen = replace(chosen, task_weights=chosen.task_weights * [1, 1, 1, 0])
    return Tuned(chosen, training.prior(chosen, by_labels).slopes), by_labels


def _finish(
    training: Training,
    tuned: Tuned,
    by_labels: FloatArray,
    route: Route,
    calibration: Calibration,
    *,
    roughly: bool = False,
) -> Process:
    chosen = tuned.hyperparameters
    prior = training.prior(chosen, by_labels)
    converged = training.solve(route, prior, chosen, roughly=roughly)[1]
    columns = {name: encoder.columns for name, encoder in training.encoders.items()}
    return Process(tuned, route.predictor(prior), calibration, converged, columns)
