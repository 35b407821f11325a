"""Which rows train, which rows test, and which fold holds each training row out."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from lmtl.arrays import AnyArray, BoolArray, FloatArray, IndexArray
from lmtl.errors import InputError
from lmtl.task_data import TaskData

DEFAULT_TRAIN_SHARE = 0.7
#: The training share of a task that has no more rows than the number asked for.
SMALL_TASK_SHARE = 0.75
#: Chronological splits test on this many consecutive periods, one each, after the first share.
PERIODS = 10
FIRST_SHARE = 0.5


@dataclass(frozen=True)
class SplitRule:
    #: A number of rows a task, or a share of each task's rows.
    train_size: int | float | None = None
    test_size: int | None = None
    stratify: bool = False
    chronological: bool = False


def draw_rows(
    data: TaskData, rule: SplitRule, index: int, rng: Generator
) -> tuple[IndexArray, IndexArray]:
    """Training rows and test rows, each ascending. A tested task always has a training row."""
    tasks = _tasks(data)
    priority = _stratified_priority(data, rng) if rule.stratify else rng.random(data.n_rows)
    size = rule.train_size
    if rule.chronological:
        time_rank = _time_rank(data)
        is_test = _period(time_rank, size if isinstance(size, float) else FIRST_SHARE, index)
        is_earlier = time_rank < time_rank[is_test].min()
        latest_first = priority - time_rank
        is_train = _first(tasks, is_earlier, latest_first, size if isinstance(size, int) else None)
    elif data.held_out is not None:
        is_test = data.held_out
        is_train = _first(tasks, ~is_test, priority, size)
    else:
        everything = np.ones(data.n_rows, dtype=bool)
        is_train = _first(tasks, everything, priority, size or DEFAULT_TRAIN_SHARE, spare=True)
        is_test = ~is_train
    is_test = is_test & np.isin(tasks, tasks[is_train])
    if rule.test_size is not None:
        is_test = _first(tasks, is_test, rng.random(data.n_rows), rule.test_size)
    if not is_test.any():
        raise InputError("no task has rows both to train on and to test on")
    return np.flatnonzero(is_train), np.flatnonzero(is_test)


def draw_folds(data: TaskData, n_folds: int, chronological: bool, rng: Generator) -> IndexArray:
    """Each row's fold: stratified by task and label, or each task's consecutive periods."""
    tasks = _tasks(data)
    if chronological:
        rank, sizes = _rank_within(tasks, _time_rank(data))
        folds = rank * n_folds // sizes
    else:
        folds = np.empty(data.n_rows, np.intp)
        order = np.lexsort((rng.random(data.n_rows), _strata(data), tasks))
        folds[order] = np.arange(data.n_rows) % n_folds
    return np.unique(folds, return_inverse=True)[1]


def _tasks(data: TaskData) -> IndexArray:
    """Rows that all tasks share are split as if they were one task's."""
    return np.zeros(data.n_rows, np.intp) if data.task_codes is None else data.task_codes


def _time_rank(data: TaskData) -> IndexArray:
    if data.time is None:
        raise InputError("a chronological split needs data with a time column")
    return np.unique(data.time, return_inverse=True)[1]


def _period(time_rank: IndexArray, first_share: float, index: int) -> BoolArray:
    """Test rows that no other split has: shared ones would make chance look like a steady lead."""
    cut = min(int(np.quantile(time_rank, first_share, method="lower")), int(time_rank.max()) - 1)
    later = np.flatnonzero(time_rank > max(cut, 0))
    if len(later) < PERIODS:
        raise InputError(f"chronological splits need at least {PERIODS} rows after the first times")
    later = np.random.default_rng(0).permutation(later)  # ties fall the same way in every split
    in_order = later[np.argsort(time_rank[later], kind="stable")]
    return np.isin(np.arange(len(time_rank)), np.array_split(in_order, PERIODS)[index])


def _strata(data: TaskData) -> IndexArray:
    """Each row's class. A shared row goes by its pattern of labels, the rarest label first."""
    if data.problem == "regression":
        return np.zeros(data.n_rows, np.intp)
    positive = data.y > 0
    if positive.ndim == 1:
        return positive.astype(np.intp)
    patterns = np.packbits(positive[:, np.argsort(positive.sum(axis=0), kind="stable")], axis=1)
    return np.unique(patterns, axis=0, return_inverse=True)[1].ravel()


def _stratified_priority(data: TaskData, rng: Generator) -> FloatArray:
    """A random order in which every start of a task's rows holds its classes in proportion."""
    strata = _strata(data)
    groups = np.unique(_tasks(data) * (strata.max() + 1) + strata, return_inverse=True)[1]
    rank, sizes = _rank_within(groups, rng.random(data.n_rows))
    return np.asarray((rank + rng.random(groups.max() + 1)[groups]) / sizes)


def _rank_within(groups: IndexArray, key: AnyArray) -> tuple[IndexArray, IndexArray]:
    """Each row's rank by `key` within its group, and the size of that group."""
    order = np.argsort(key, kind="stable" if key.dtype.kind == "i" else None)  # times tie
    order = order[np.argsort(groups[order].astype(np.min_scalar_type(groups.max())), kind="stable")]
    sizes = np.bincount(groups)
    rank = np.empty(len(groups), np.intp)
    rank[order] = np.arange(len(groups)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return rank, sizes[groups]


def _first(
    tasks: IndexArray,
    eligible: BoolArray,
    priority: FloatArray,
    size: int | float | None,
    *,
    spare: bool = False,
) -> BoolArray:
    """The first `size` eligible rows of each task: at least one, and with `spare`, not all."""
    if size is None or not eligible.any():
        return eligible
    rank, sizes = _rank_within(tasks[eligible], priority[eligible])
    wanted = np.full(len(rank), size) if isinstance(size, int) else np.round(size * sizes)
    if spare:
        fallback = np.floor(SMALL_TASK_SHARE * sizes) if isinstance(size, int) else sizes - 1
        wanted = np.where(wanted < sizes, wanted, fallback)
    chosen = np.zeros(len(tasks), dtype=bool)
    chosen[eligible] = rank < np.maximum(wanted, 1)
    return chosen
