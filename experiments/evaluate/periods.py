"""Cuts the later rows of a dataset into consecutive periods, the last of which ends the data."""

import numpy as np

from lmtl.arrays import BoolArray, IndexArray
from lmtl.errors import InputError
from lmtl.task_data import TaskData

MOST_PERIODS = 10
#: The share of the rows that comes before the first period.
_FIRST_SHARE = 0.5
#: Rows that are close in time are alike, so a test counts blocks of them.
_BLOCKS = 30


def time_ranks(data: TaskData) -> IndexArray:
    if data.time is None:
        raise InputError("a chronological split needs data with a time column")
    return np.unique(data.time, return_inverse=True)[1]


def period(ranks: IndexArray, train_size: float | None, index: int, n_periods: int) -> BoolArray:
    """Test rows that no other split has: shared ones would make chance look like a steady lead."""
    later = _later_rows(ranks, train_size)
    if len(later) < n_periods:
        raise InputError(
            f"{n_periods} chronological splits need as many rows after the first times"
        )
    return np.isin(np.arange(len(ranks)), np.array_split(later, n_periods)[index])


def time_blocks(ranks: IndexArray, train_size: float | None) -> IndexArray:
    """Each row's block of the tested time. Rows of one moment share a block."""
    tested = ranks[_later_rows(ranks, train_size)]
    return np.asarray(np.searchsorted(tested, ranks) * _BLOCKS // len(tested))


def _later_rows(ranks: IndexArray, train_size: float | None) -> IndexArray:
    """In time order. Ties fall the same way in every split."""
    share = train_size if isinstance(train_size, float) else _FIRST_SHARE
    cut = min(int(np.quantile(ranks, share, method="lower")), int(ranks.max()) - 1)
    later = np.random.default_rng(0).permutation(np.flatnonzero(ranks > max(cut, 0)))
    return later[np.argsort(ranks[later], kind="stable")]
