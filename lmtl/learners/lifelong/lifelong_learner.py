"""Learners that take new tasks, and more samples of known ones, at any time."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Protocol, Self

import numpy as np

from lmtl.arrays import IndexArray
from lmtl.learners.lifelong._logistic import LogisticAbsorber
from lmtl.learners.lifelong.reservoir import Reservoir
from lmtl.learners.lifelong.summaries import Summaries
from lmtl.learners.lifelong.summarising import absorber_for, batches
from lmtl.learners.lifelong.summary_learner import SummaryLearner
from lmtl.learners.online import OnlineLearner
from lmtl.parameters import CountOrZero, Seed, parameters
from lmtl.samples import Samples, distinct


class SharingEngine(Protocol):
    """A compiled view of the summaries and of a shared model, valid until their arrays grow."""

    @property
    def converged(self) -> bool: ...

    def admit(self, tasks: IndexArray) -> None: ...

    def withdraw(self, task: int) -> None: ...


@parameters
class LifelongLearner(SummaryLearner, OnlineLearner):
    """A subclass writes `_start_sharing` and `_engine`, besides the slopes."""

    buffer_size: CountOrZero = 128
    random_state: Seed = 0

    _fixes_parameters = True

    @abstractmethod
    def _start_sharing(self) -> None:
        """Set up a shared model that holds no task."""

    @abstractmethod
    def _engine(self) -> SharingEngine:
        """The shared model, with room for every task that is known."""

    def consolidate(self) -> Self:
        """Revisit each task without new samples, so that early tasks gain from later ones."""
        self._check_fitted()
        self._check_same_parameters()
        with self._sharing() as engine:
            for task in self.summaries_.learned():
                engine.withdraw(task)
                engine.admit(np.array([task]))
        return self

    @contextmanager
    def _sharing(self) -> Iterator[SharingEngine]:
        """Change the shared model. If that is interrupted, its next use rebuilds it."""
        self._is_unfinished_ = True
        engine = self._engine()
        yield engine
        self._is_unfinished_ = False
        self.converged_ &= engine.converged

    def _check_fitted(self) -> None:
        super()._check_fitted()
        if self._is_unfinished_:
            self._share_afresh()

    def _check_state(self) -> None:
        if self.__sklearn_is_fitted__():
            for reservoir in self._reservoirs_.values():
                reservoir.check(self.n_features_in_, self._buffer_size_)
        super()._check_state()

    def _share(self, samples: Samples) -> None:
        self._share_afresh()

    def _share_afresh(self) -> None:
        self._start_sharing()
        with self._sharing() as engine:
            engine.admit(self.summaries_.learned())

    def _reads_units(self) -> bool:
        return bool(self.scale)

    def _start(self, samples: Samples) -> None:
        self._check_size(samples)
        self._learn_units(samples)
        self.summaries_: Summaries = self._blank_summaries(0)
        self._reservoirs_: dict[int, Reservoir] = {}
        self._buffer_size_: int = int(self.buffer_size)
        self._seed_: int = int(np.random.SeedSequence(self.random_state).generate_state(1)[0])
        self._is_unfinished_ = False
        self._start_sharing()

    def _follow(self, samples: Samples) -> None:
        self.scaling_ = self.scaling_.followed(samples.X)

    def _update(self, samples: Samples) -> None:
        self._check_size(samples)
        self.summaries_.make_room(samples.n_tasks)
        self._check_fitted()
        if not len(samples.y):
            return
        only_task = samples.only_task
        tasks = distinct(samples.tasks)[0] if only_task is None else samples.tasks[:1]
        any_known = np.count_nonzero(self.summaries_.n_samples[tasks])
        learn = self._revisit if any_known else self._welcome
        learn(tasks, self._in_model_units(samples))

    def _welcome(self, tasks: IndexArray, samples: Samples) -> None:
        """Tasks that are all new are summarised in place."""
        try:
            self._absorb(self.summaries_, samples, int)
        except BaseException:
            self.summaries_.clear(tasks)
            raise
        with self._sharing() as engine:
            engine.admit(tasks)

    def _revisit(self, tasks: IndexArray, samples: Samples) -> None:
        """A known task needs its old summary to leave the shared model, so this works on a copy."""
        summaries, updated = self.summaries_, self.summaries_.take(tasks)
        row_of = {task: row for row, task in enumerate(tasks.tolist())}
        self._absorb(updated, samples, row_of.__getitem__)
        try:
            with self._sharing() as engine:
                for task, row in row_of.items():
                    if summaries.n_samples[task]:
                        engine.withdraw(task)
                    summaries.put(task, updated, row)
                    engine.admit(tasks[row : row + 1])
        except BaseException:
            for task, row in row_of.items():  # the reservoirs have taken these rows already
                summaries.put(task, updated, row)
            raise

    def _absorb(self, summaries: Summaries, samples: Samples, row_of: Callable[[int], int]) -> None:
        """Add the samples to their tasks' rows of `summaries` and, if all goes well, reservoirs."""
        absorber = absorber_for(summaries)
        blank = Reservoir(np.empty((self.n_features_in_, 0)))
        reservoirs: dict[int, Reservoir] = {}
        for task, Xt, y in batches(samples):
            if self._buffer_size_ and isinstance(absorber, LogisticAbsorber):
                past = reservoirs.get(task) or self._reservoirs_.get(task, blank)
                seed = self._seed_ + (task << 32)
                reservoirs[task] = past.absorb(
                    absorber, row_of(task), Xt, y, self._buffer_size_, seed
                )
            else:
                absorber.add(row_of(task), Xt, y)
        self._reservoirs_.update(reservoirs)
        self.converged_ &= absorber.converged
