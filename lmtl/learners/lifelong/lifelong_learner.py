"""Learners that take new tasks, and more samples of known ones, at any time."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Protocol, Self

import numpy as np

from lmtl.arrays import IndexArray
from lmtl.learners.lifelong._logistic import LogisticAbsorber
from lmtl.learners.lifelong.ranges import Ranges
from lmtl.learners.lifelong.reservoir import Reservoir
from lmtl.learners.lifelong.stream_targets import LabelHistory, review_all, review_tasks
from lmtl.learners.lifelong.summaries import Summaries
from lmtl.learners.lifelong.summarising import absorber_for, batches, with_features_times
from lmtl.learners.lifelong.summary_learner import SummaryLearner
from lmtl.learners.online import OnlineLearner
from lmtl.memory import check_memory
from lmtl.parameters import CountOrZero, Seed, parameters
from lmtl.samples import Samples, distinct
from lmtl.scaling import Columns

#: A call shows that a column has another unit only with this many rows, of nearly all tasks.
_FEWEST_FOR_UNIT, _NEARLY_ALL = 20, 0.9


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
            if self._ranges_:
                self._ranges_.check(self.n_features_in_)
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
        self.summaries_: Summaries = self._blank_summaries(0)
        self._reservoirs_: dict[int, Reservoir] = {}
        self._buffer_size_: int = int(self.buffer_size)
        self._seed_: int = int(np.random.SeedSequence(self.random_state).generate_state(1)[0])
        self._is_unfinished_ = False
        self._labels_: LabelHistory | None = None
        self._ranges_: Ranges | None = None
        self._start_sharing()

    def _follow(self, samples: Samples) -> None:
        if self._ranges_ and samples.X.shape[0] >= _FEWEST_FOR_UNIT:
            learned = self.summaries_.learned()
            if np.isin(learned, samples.tasks).mean() >= _NEARLY_ALL:
                known = samples.take(np.isin(samples.tasks, learned)).X
                if known.shape[0] >= _FEWEST_FOR_UNIT:
                    self._ranges_, self.scaling_ = self._ranges_.converted(known, self.scaling_)
        self.scaling_ = earlier = self.scaling_.followed(samples.X)
        if self._ranges_ is None or not len(samples.y):
            return
        self._ranges_, self.scaling_ = self._ranges_.followed(samples.X, earlier)
        if self.scaling_ is not earlier:
            factor = earlier.divisor / self.scaling_.divisor
            self.summaries_ = with_features_times(self.summaries_, factor)
            self._reservoirs_ = {
                task: each._replace(kept=each.kept * factor[:, None])
                for task, each in self._reservoirs_.items()
            }
            self._is_unfinished_ = True

    def _add_features(self, n_features: int) -> None:
        d, n_tasks = self.n_features_in_ + n_features, len(self.summaries_.n_samples)
        purpose = f"{n_tasks:,} tasks with {d:,} × {d:,} summaries"
        check_memory(16 * n_tasks * d * d, type(self).__name__, purpose, "add fewer features")
        self.summaries_.add_features(n_features)
        self.scaling_ = self.scaling_.widened(n_features)
        self._ranges_ = self._ranges_ and self._ranges_.widened(n_features)
        self._reservoirs_ = {
            task: each._replace(kept=np.pad(each.kept, ((0, n_features), (0, 0))))
            for task, each in self._reservoirs_.items()
        }

    def _update(self, samples: Samples) -> None:
        self._check_size(samples)
        self.summaries_.make_room(samples.n_tasks)
        self._check_fitted()
        samples = self._in_model_units(samples) if len(samples.y) else samples
        if not len(samples.y):
            return
        only_task = samples.only_task
        tasks = distinct(samples.tasks)[0] if only_task is None else samples.tasks[:1]
        any_known = np.count_nonzero(self.summaries_.n_samples[tasks])
        (self._revisit if any_known else self._welcome)(tasks, samples)
        if self._labels_ is None and self.scale and self.classes_ is None:
            self._labels_ = LabelHistory(len(samples.y), (len(samples.y), samples.n_tasks))
        elif self._labels_ and self._labels_.is_review_due(samples.n_tasks):
            self._review_common_unit(self._labels_)

    def _read_columns(self, columns: Columns) -> None:
        super()._read_columns(columns)
        self._ranges_ = Ranges.of(columns)

    def _in_model_units(self, samples: Samples) -> Samples:
        """The first call shows the units, and later ones are judged by the past."""
        if not self.summaries_.n_samples.any():
            return self._learn_units(samples)
        units = self.target_units_
        if self._labels_:
            self._labels_, samples = self._labels_.followed(samples, self.summaries_, units)
        return self._as_fitted(units.apply(samples))

    def _review_units(self, tasks: IndexArray) -> None:
        if self._labels_:
            self.target_units_ = review_tasks(tasks, self.summaries_, self.target_units_)

    def _review_common_unit(self, labels: LabelHistory) -> None:
        tasks, earlier = self.summaries_.learned(), self.target_units_
        self.summaries_, self.target_units_ = review_all(self.summaries_, earlier)
        self._labels_ = replace(labels, reviewed_at=(labels.n_labels, len(self.task_index_)))
        if not np.allclose(earlier.of(tasks)[1], self.target_units_.of(tasks)[1], 1e-12, 0):
            self._share_afresh()

    def _welcome(self, tasks: IndexArray, samples: Samples) -> None:
        """Tasks that are all new are summarised in place."""
        try:
            self._absorb(self.summaries_, samples, int)
        except BaseException:
            self.summaries_.clear(tasks)
            raise
        with self._sharing() as engine:
            self._review_units(tasks)
            engine.admit(tasks)

    def _revisit(self, tasks: IndexArray, samples: Samples) -> None:
        """A known task needs its old summary to leave the shared model, so this works on a copy."""
        summaries, updated = self.summaries_, self.summaries_.take(tasks)
        row_of = {task: row for row, task in enumerate(tasks.tolist())}
        self._absorb(updated, samples, row_of.__getitem__)
        units = self.target_units_
        try:
            with self._sharing() as engine:
                for task, row in row_of.items():
                    if summaries.n_samples[task]:
                        engine.withdraw(task)
                    summaries.put(task, updated, row)
                    self._review_units(tasks[row : row + 1])
                    engine.admit(tasks[row : row + 1])
        except BaseException:
            self.target_units_ = units
            for task, row in row_of.items():  # the reservoirs have taken these rows already
                summaries.put(task, updated, row)
            raise

    def _absorb(self, summaries: Summaries, samples: Samples, row_of: Callable[[int], int]) -> None:
        """Add the samples to their tasks' rows of `summaries` and, if all goes well, reservoirs."""
        absorber = absorber_for(summaries)
        blank = Reservoir(np.empty((self.n_features_in_, 0)))
        reservoirs: dict[int, Reservoir] = {}
        for task, Xt, y in batches(samples, summaries):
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
