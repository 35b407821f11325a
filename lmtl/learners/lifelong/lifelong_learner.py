"""Learners that take new tasks, and more samples of known ones, at any time."""

from abc import abstractmethod
from typing import Protocol, Self

import numpy as np

from lmtl.arrays import IndexArray
from lmtl.learners.lifelong._absorb import Absorber
from lmtl.learners.lifelong.reservoir import Reservoir
from lmtl.learners.lifelong.summaries import Summaries, batches
from lmtl.learners.lifelong.summary_learner import SummaryLearner, distinct
from lmtl.learners.online import OnlineLearner
from lmtl.parameters import CountOrZero, Seed, parameters
from lmtl.samples import Samples


class Engine(Protocol):
    """A compiled view of the summaries and of a shared model, valid until their arrays grow."""

    @property
    def converged(self) -> bool: ...

    def admit(self, tasks: IndexArray) -> None: ...

    def withdraw(self, task: int) -> None: ...


@parameters
class LifelongLearner(SummaryLearner, OnlineLearner):
    """A subclass writes `_start_sharing` and `_engine`, besides the slopes."""

    _reads_tasks_in_order = True

    buffer_size: CountOrZero = 128
    random_state: Seed = 0

    @abstractmethod
    def _start_sharing(self) -> None:
        """Set up a shared model that holds no task."""

    @abstractmethod
    def _engine(self) -> Engine:
        """The shared model, with room for every task that is known."""

    def consolidate(self) -> Self:
        """Revisit each task without new samples, so that early tasks gain from later ones."""
        self._check_fitted()
        engine = self._engine()
        for task in self.summaries_.learned():
            engine.withdraw(task)
            engine.admit(np.array([task]))
        self.converged_ &= engine.converged
        return self

    def _share(self, samples: Samples) -> None:
        self._start_sharing()
        engine = self._engine()
        engine.admit(self.summaries_.learned())
        self.converged_ &= engine.converged

    def _start(self, samples: Samples) -> None:
        self._check_size(samples)
        self._learn_units(samples)
        self.summaries_: Summaries = self._blank_summaries(0)
        self._reservoirs_: dict[int, Reservoir] = {}
        self._buffer_size_: int = int(self.buffer_size)
        self._seed_: int = int(np.random.SeedSequence(self.random_state).generate_state(1)[0])
        self._start_sharing()

    def _update(self, samples: Samples) -> None:
        self._check_size(samples)
        summaries = self.summaries_
        summaries.make_room(samples.n_tasks)
        if not len(samples.y):
            return
        only_task = samples.only_task
        tasks = distinct(samples.tasks)[0] if only_task is None else np.array([only_task], np.intp)
        updated = summaries.take(tasks)
        self._reservoirs_.update(self._absorb(updated, tasks, self._in_model_units(samples)))
        engine = self._engine()
        if len(tasks) > 1 and not summaries.n_samples[tasks].any():
            summaries.put(tasks, updated, slice(None))
            engine.admit(tasks)
        else:
            # One at a time, as a known task needs its old summary to leave the shared model.
            for row, task in enumerate(tasks.tolist()):
                if summaries.n_samples[task]:
                    engine.withdraw(task)
                summaries.put(task, updated, row)
                engine.admit(tasks[row : row + 1])
        self.converged_ &= engine.converged

    def _absorb(self, part: Summaries, tasks: IndexArray, samples: Samples) -> dict[int, Reservoir]:
        """Add the samples to a copy of their tasks' summaries, and return the new reservoirs."""
        absorber = Absorber(part)
        row_of = {task: row for row, task in enumerate(tasks.tolist())}
        blank = Reservoir(np.empty((self.n_features_in_, 0)))
        reservoirs: dict[int, Reservoir] = {}
        for task, Xt, y in batches(samples):
            if self.classes_ is None:
                absorber.add_targets(row_of[task], Xt, y)
            elif not self._buffer_size_:
                absorber.add_labels(row_of[task], Xt, y)
            else:
                past = reservoirs.get(task) or self._reservoirs_.get(task, blank)
                seed = self._seed_ + (task << 32)
                reservoirs[task] = past.absorb(
                    absorber, row_of[task], Xt, y, self._buffer_size_, seed
                )
        self._check_summaries(part, absorber)
        return reservoirs
