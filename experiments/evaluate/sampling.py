"""Which rows train, which rows test, and which fold holds each training row out."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from lmtl.arrays import AnyArray, BoolArray, FloatArray, IndexArray
from lmtl.errors import InputError
from lmtl.experiments.evaluate.periods import period, time_ranks
from lmtl.groups import group_codes
from lmtl.task_data import TaskData

DEFAULT_TRAIN_SHARE = 0.7
#: The training share of a task that has no more rows than the number asked for.
SMALL_TASK_SHARE = 0.75


@dataclass(frozen=True)
class SplitRule:
    #: A number of rows a task, or a share of each task's rows.
    train_size: int | float | None = None
    test_size: int | None = None
    stratify: bool = False
    chronological: bool = False
    #: The number of splits that each test on a period; 0 if test rows are chosen otherwise.
    n_periods: int = 0
    new_tasks: bool = False


def draw_rows(
    data: TaskData, rule: SplitRule, index: int, rng: Generator
) -> tuple[IndexArray, IndexArray]:
    """Training rows and test rows, each ascending. No group has rows in both."""
    tasks, groups, size = _tasks(data), _groups(data), rule.train_size
    priority = _priority(data, groups, rule.stratify, rng)
    if rule.n_periods:
        ranks = time_ranks(data)
        is_test = period(ranks, size, index, rule.n_periods)
        is_known = ranks + data.horizon <= ranks[is_test].min()
        is_train, is_test = _apart(groups, is_known, is_test, ranks, rng)
        is_train = _first(
            tasks, is_train, priority - ranks, size if isinstance(size, int) else None
        )
    elif rule.new_tasks:
        is_test = _whole_tasks(data, rng)
        is_train, is_test = _apart(groups, ~is_test, is_test, priority, rng)
        is_train = _first(tasks, is_train, priority, size)
    elif (is_held_out := data.held_out) is not None:
        is_test = is_held_out
        is_train = ~is_test if groups is None else ~np.isin(groups, groups[is_test])
        is_train = _first(tasks, is_train, priority, size)
    else:
        is_train = _training_part(tasks, groups, priority, size or DEFAULT_TRAIN_SHARE)
        is_test = ~is_train
    if rule.test_size is not None:
        is_test = _first(tasks, is_test, rng.random(data.n_rows), rule.test_size)
    if not (is_train.any() and is_test.any()):
        raise InputError(_why_no_split(data))
    return np.flatnonzero(is_train), np.flatnonzero(is_test)


def draw_folds(data: TaskData, n_folds: int, chronological: bool, rng: Generator) -> IndexArray:
    """Each row's fold: stratified by task and label, or each task's consecutive periods."""
    tasks, groups, strata = _tasks(data), _groups(data), _strata(data)
    leaders = _leaders(groups, strata)
    if chronological:
        rank, sizes = _rank_within(tasks[leaders], time_ranks(data)[leaders])
        folds = rank * n_folds // sizes
    else:
        folds = np.empty(len(leaders), np.intp)
        order = np.lexsort((rng.random(len(leaders)), strata[leaders], tasks[leaders]))
        folds[order] = np.arange(len(leaders)) % n_folds
    return np.unique(folds if groups is None else folds[groups], return_inverse=True)[1]


def _why_no_split(data: TaskData) -> str:
    if data.horizon > 1 and data.held_out is None:
        return f"too few rows to train on, {data.horizon} steps before the first test row"
    if data.groups is None:
        return "no task has rows both to train on and to test on"
    if data.held_out is not None:
        return (
            "every training row is in a group with a test row, as a copy or by its subject; "
            "pass --no-group to use the split as it is given"
        )
    return (
        "no task has two groups, one to train on and one to test on; pass --new-tasks to hold "
        "out whole tasks, or another --group, or --no-group"
    )


def _groups(data: TaskData) -> IndexArray | None:
    return None if data.groups is None else group_codes(data.groups, data.n_rows)


def _leaders(groups: IndexArray | None, strata: IndexArray) -> IndexArray:
    """The row that stands for each group: a positive one, if it has any."""
    if groups is None:
        return np.arange(len(strata))
    order = np.argsort(-strata, kind="stable")
    return order[np.unique(groups[order], return_index=True)[1]]


def _whole_tasks(data: TaskData, rng: Generator) -> BoolArray:
    if data.task_codes is None or data.n_tasks < 2:
        raise InputError("--new-tasks needs a column that gives each row one of several tasks")
    n_tested = round((1 - DEFAULT_TRAIN_SHARE) * data.n_tasks)
    return np.isin(data.task_codes, rng.permutation(data.n_tasks)[:n_tested])


def _apart(
    groups: IndexArray | None,
    is_train: BoolArray,
    is_test: BoolArray,
    key: AnyArray,
    rng: Generator,
) -> tuple[BoolArray, BoolArray]:
    """The two parts without the rows that would put a group in both.

    The test part stays whole if that leaves half the training rows. Otherwise the shared groups
    are dealt out, and the test row that is last by `key` stays.
    """
    if groups is None:
        return is_train, is_test
    is_tested = np.isin(groups, groups[is_test])
    if np.mean(is_tested[is_train]) > 0.5:
        shared = np.unique(groups[is_train & is_tested])
        shared = rng.permutation(shared[shared != groups[is_test][np.argmax(key[is_test])]])
        is_tested &= ~np.isin(groups, shared[: round(DEFAULT_TRAIN_SHARE * len(shared))])
    return is_train & ~is_tested, is_test & is_tested


def _tasks(data: TaskData) -> IndexArray:
    """Rows that all tasks share are split as if they were one task's."""
    return np.zeros(data.n_rows, np.intp) if data.task_codes is None else data.task_codes


def _strata(data: TaskData) -> IndexArray:
    """Each row's class. A shared row goes by its pattern of labels, the rarest label first."""
    if data.classes is None:
        return np.zeros(data.n_rows, np.intp)
    if data.problem == "multiclass":
        codes = np.nan_to_num(data.y, nan=-1).reshape(data.n_rows, -1)
        return np.unique(codes, axis=0, return_inverse=True)[1].ravel()
    positive = data.y > 0
    if positive.ndim == 1:
        return positive.astype(np.intp)
    patterns = np.packbits(positive[:, np.argsort(positive.sum(axis=0), kind="stable")], axis=1)
    return np.unique(patterns, axis=0, return_inverse=True)[1].ravel()


def _priority(
    data: TaskData, groups: IndexArray | None, stratify: bool, rng: Generator
) -> FloatArray:
    """A random order of the groups. Stratified, each start of a task has its classes' shares."""
    strata = _strata(data) if stratify else np.zeros(data.n_rows, np.intp)
    leaders = _leaders(groups, strata)
    priority = rng.random(len(leaders))
    if stratify:
        kinds = (_tasks(data) * (strata.max() + 1) + strata)[leaders]
        kinds = np.unique(kinds, return_inverse=True)[1]
        rank, sizes = _rank_within(kinds, priority)
        priority = (rank + rng.random(kinds.max() + 1)[kinds]) / sizes
    return priority if groups is None else priority[groups]


def _rank_within(codes: IndexArray, key: AnyArray) -> tuple[IndexArray, IndexArray]:
    """Each row's rank by `key` among the rows of its code, and the number of those."""
    order = np.argsort(key, kind="stable" if key.dtype.kind == "i" else None)  # times tie
    order = order[np.argsort(codes[order].astype(np.min_scalar_type(codes.max())), kind="stable")]
    sizes = np.bincount(codes)
    rank = np.empty(len(codes), np.intp)
    rank[order] = np.arange(len(codes)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return rank, sizes[codes]


def _wanted(sizes: IndexArray, size: int | float) -> FloatArray:
    return np.maximum(size if isinstance(size, int) else np.round(size * sizes), 1.0)


def _first(
    tasks: IndexArray, eligible: BoolArray, priority: FloatArray, size: int | float | None
) -> BoolArray:
    """The first `size` eligible rows of each task, and at least one."""
    if size is None or not eligible.any():
        return eligible
    rank, sizes = _rank_within(tasks[eligible], priority[eligible])
    chosen = np.zeros(len(tasks), dtype=bool)
    chosen[eligible] = rank < _wanted(sizes, size)
    return chosen


def _training_part(
    tasks: IndexArray, groups: IndexArray | None, priority: FloatArray, size: int | float
) -> BoolArray:
    """The first `size` rows of each task, as near as whole groups allow: some, but not all."""
    rank, sizes = _rank_within(tasks, priority)
    wanted = _wanted(sizes, size)
    fallback = np.floor(SMALL_TASK_SHARE * sizes) if isinstance(size, int) else sizes - 1
    wanted = np.maximum(np.where(wanted < sizes, wanted, fallback), 1)
    if groups is None:
        return rank < wanted
    # A group goes by its middle row, over all the tasks that it is in.
    is_chosen = np.bincount(groups, (rank + 0.5) / wanted) < np.bincount(groups)
    for at, side in ((sizes - 1, False), (0, True)):
        has_side = np.bincount(tasks, is_chosen[groups] == side)[tasks] > 0
        is_chosen[groups[(rank == at) & ~has_side]] = side
    return is_chosen[groups]
