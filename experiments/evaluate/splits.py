"""One split of a dataset, as every learner sees it."""

import zlib
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from typing import Literal

import numpy as np
from scipy import sparse

from lmtl.arrays import BoolArray, IndexArray, Matrix, as_matrix
from lmtl.experiments.evaluate.class_answers import answers_of
from lmtl.experiments.evaluate.metrics import Answers
from lmtl.experiments.evaluate.periods import time_blocks, time_ranks
from lmtl.experiments.evaluate.sampling import SplitRule, draw_folds, draw_rows
from lmtl.experiments.evaluate.spreads import target_spreads
from lmtl.folds import Folds
from lmtl.groups import group_codes, is_spread, joined
from lmtl.task_data import Preprocessor, TaskData
from lmtl.task_ids import TaskId

type Unit = Literal["rows", "groups", "tasks", "periods"]


@dataclass(frozen=True)
class SplitId:
    """All that a split depends on, so that no worker, order or other learner can change it."""

    data_digest: str
    dataset: str
    rule: SplitRule
    seed: int
    index: int
    #: A stream is one shuffle of all rows. Otherwise tasks first appear in the task order.
    is_stream: bool

    def rng(self, purpose: str) -> np.random.Generator:
        words = [self.seed, zlib.crc32(self.dataset.encode()), self.index]
        return np.random.default_rng(np.random.SeedSequence([*words, zlib.crc32(purpose.encode())]))

    @lru_cache(maxsize=8)  # noqa: B019 (each learner of a split asks for the same one)
    def integer(self, purpose: str) -> int:
        return int(self.rng(purpose).integers(2**31))


class Split:
    """Training and test rows. Learners know a task by its place in this split's task order."""

    def __init__(self, data: TaskData, identity: SplitId) -> None:
        self.identity = identity
        self.data = data.redraw(identity.integer("data")) if data.redraw else data
        train_rows, test_rows = draw_rows(
            self.data, identity.rule, identity.index, identity.rng("rows")
        )
        codes = self.data.task_codes
        trained = np.arange(self.data.n_tasks) if codes is None else np.unique(codes[train_rows])
        #: The position in `data.task_names` of the first task, the second, and so on.
        self.task_order: IndexArray = identity.rng("task order").permutation(trained)
        #: Tasks that have test rows alone come after those that learners see.
        self.n_trained = len(trained)
        if codes is not None:
            self.task_order = np.r_[self.task_order, np.setdiff1d(codes[test_rows], trained)]
        self._place = np.zeros(self.data.n_tasks, np.intp)
        self._place[self.task_order] = np.arange(self.n_tasks)
        self.train_rows = self._in_training_order(train_rows)
        self.test_rows = test_rows if codes is None else test_rows[self._by_place(test_rows)]
        self._folds: dict[tuple[int, bool], Folds | None] = {}

    @property
    def n_tasks(self) -> int:
        return len(self.task_order)

    @property
    def task_names(self) -> list[TaskId]:
        return [self.data.task_names[code] for code in self.task_order]

    @cached_property
    def train(self) -> TaskData:
        return self._part(self.train_rows, self.n_trained)

    @property
    def test_X(self) -> Matrix:
        """The rows to score: the test rows task by task, or all rows if that saves a copy."""
        return _read_only(self.data.inputs) if self._scores_all_rows else self._test.X

    @property
    def test_tasks(self) -> IndexArray | None:
        return None if self.data.tasks is None else self._test.tasks

    @property
    def scored_rows(self) -> IndexArray:
        """The row of the dataset behind each row of `test_X`."""
        return np.arange(self.data.n_rows) if self._scores_all_rows else self.test_rows

    @property
    def unit(self) -> Unit:
        """What is drawn independently, and so what a test of a difference must count."""
        rule = self.identity.rule
        if rule.new_tasks or rule.n_periods:
            return "tasks" if rule.new_tasks else "periods"
        return "rows" if self.data.groups is None else "groups"

    @cached_property
    def test_units(self) -> IndexArray:
        """The unit of each row of `test_X`, numbered alike in every split of the same data."""
        data = self.data
        if self.unit == "periods":
            return time_blocks(time_ranks(data), self.identity.rule.train_size)[self.scored_rows]
        codes = {"tasks": data.task_codes, "groups": data.groups}.get(self.unit)
        if codes is None:
            return self.scored_rows
        return group_codes(codes, data.n_rows)[self.scored_rows]

    @cached_property
    def answers(self) -> Answers:
        if self._scores_all_rows:
            y = self.data.y.take(self.task_order, axis=1)
            y[np.isin(self.scored_rows, self.test_rows, invert=True)] = np.nan
        else:
            y = self._test.y
        tasks = np.arange(self.n_tasks) if self.test_tasks is None else self.test_tasks
        weights = None if self.data.weights is None else self.data.weights[self.scored_rows]
        answers = answers_of(self.data, y, tasks, self.n_tasks, weights)
        data, order = self.data, self.task_order  # not self, which a cycle would keep in memory
        return replace(answers, spreads=cache(lambda: target_spreads(data)[order]))

    def folds(self, n_folds: int, *, new_tasks: bool = False) -> Folds | None:
        """Folds of the training rows, or None if there are too few to hold any out."""
        if (n_folds, new_tasks) not in self._folds:
            of_tasks = self._folds_of_tasks(n_folds) if new_tasks else None
            self._folds[n_folds, new_tasks] = of_tasks or self._folds_within_tasks(n_folds)
        return self._folds[n_folds, new_tasks]

    def _folds_of_tasks(self, n_folds: int) -> Folds | None:
        """Tasks that share a group are held out together."""
        data, tasks = self.train, np.asarray(self.train.tasks)
        if data.groups is not None:
            tasks = joined(tasks, group_codes(data.groups, data.n_rows))
        fold_of_row = self.identity.rng("folds").permutation(tasks.max() + 1)[tasks] % n_folds
        return Folds(data, fold_of_row) if fold_of_row.any() else None

    def _folds_within_tasks(self, n_folds: int) -> Folds | None:
        """A task that a single fold holds could not be learned there, so it takes no part."""
        data = self.train
        if data.tasks is not None:
            data = _only(data, np.bincount(data.tasks)[data.tasks] > 1)
        if data.n_rows < 2:
            return None
        rng, chronological = self.identity.rng("folds"), self.identity.rule.chronological
        fold_of_row = draw_folds(data, n_folds, chronological, rng)
        if data.tasks is not None:
            is_kept = is_spread(data.tasks, fold_of_row)
            data, fold_of_row = _only(data, is_kept), fold_of_row[is_kept]
        fold_of_row = np.unique(fold_of_row, return_inverse=True)[1]
        return Folds(data, fold_of_row) if fold_of_row.any() else None

    @property
    def _scores_all_rows(self) -> bool:
        is_plain = self.data.tasks is None and self.data.preprocessor is None
        return is_plain and len(self.test_rows) > 0.8 * self.data.n_rows

    @cached_property
    def _test(self) -> TaskData:
        return self._part(self.test_rows, self.n_tasks)

    @cached_property
    def _fitted(self) -> Preprocessor | None:
        return self.data.fit_preprocessor(self.train_rows) if self.data.preprocessor else None

    def _part(self, rows: IndexArray, n_tasks: int) -> TaskData:
        part, codes = self.data.take(rows, self._fitted), self.data.task_codes
        y = part.y.take(self.task_order, axis=1) if codes is None else part.y
        tasks = None if codes is None else self._place[codes[rows]]
        names = tuple(range(n_tasks))
        return replace(
            part, inputs=_read_only(part.X), y=y, tasks=tasks, task_names=names, truth={}
        )

    def _by_place(self, rows: IndexArray) -> IndexArray:
        assert self.data.task_codes is not None
        return np.argsort(self._place[self.data.task_codes[rows]], kind="stable")

    def _in_training_order(self, rows: IndexArray) -> IndexArray:
        rows = self.identity.rng("row order").permutation(rows)
        if self.identity.rule.chronological:
            rows = rows[np.argsort(time_ranks(self.data)[rows], kind="stable")]
        if self.identity.is_stream or self.data.task_codes is None:
            return rows
        firsts = np.unique(self._place[self.data.task_codes[rows]], return_index=True)[1]
        return np.concatenate([rows[firsts], np.delete(rows, firsts)])


def _only(data: TaskData, is_kept: BoolArray) -> TaskData:
    return data if is_kept.all() else replace(data.take(np.flatnonzero(is_kept)), task_names=())


def _read_only(X: Matrix) -> Matrix:
    """Learners share a split, so one that wrote to it would change the scores of the next."""
    if sparse.issparse(X):
        X = sparse.csr_array(as_matrix(X))
        X.data = _read_only(X.data)
        return X
    view = np.asarray(X).view()
    view.flags.writeable = False
    return view
