"""A column that training had filled, and that is now blank."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from lmtl.arrays import AnyArray, BoolArray, FloatArray, IndexArray
from lmtl.data_loaders.file_model.shift.by_task import combined, for_rows, totals
from lmtl.data_loaders.file_model.shift.finding import Finding, are_more, are_most

BLANK = "a blank"

_RARE = 0.01
_FEWEST_ROWS = 5
#: Blanks come in runs if this share of them follow another.
_IN_RUNS = 0.85


@dataclass(frozen=True)
class BlankProfile:
    """Of the training cells, as tasks by columns."""

    n_cells: FloatArray
    n_blank: FloatArray
    #: Whether the blanks came in long runs, as for a season. Such blanks can fill a file.
    has_runs: BoolArray

    @classmethod
    def learn(cls, is_blank: BoolArray, tasks: IndexArray, time: AnyArray | None) -> Self:
        """The rows come task by task, each task's in their own order."""
        follows = np.zeros_like(is_blank)
        follows[1:] = is_blank[1:] & is_blank[:-1] & (tasks[1:] == tasks[:-1])[:, None]
        n_cells = np.outer(np.bincount(tasks), np.ones(is_blank.shape[1]))
        n_blank = totals(is_blank, tasks)
        has_runs = totals(follows, tasks) > _IN_RUNS * n_blank
        if time is not None:  # a short task shows no run, but all tasks together may
            in_time = is_blank[np.argsort(time, kind="stable")]
            has_runs |= (in_time[1:] & in_time[:-1]).sum(axis=0) > _IN_RUNS * n_blank.sum(axis=0)
        return cls(n_cells, n_blank, has_runs)

    def merged(self, later: Self) -> Self:
        pairs = zip(vars(self).values(), vars(later).values(), strict=True)
        return type(self)(*(combined(np.add, old, new, 0) for old, new in pairs))

    def check(
        self, is_blank: BoolArray, tasks: IndexArray, names: Mapping[int, str]
    ) -> Iterator[Finding]:
        for column in filter(names.__contains__, np.flatnonzero(is_blank.any(axis=0)).tolist()):
            blanks = is_blank[:, column]
            n_cells, n_blank, has_runs = (each[:, column] for each in vars(self).values())
            overall = n_blank.sum() / n_cells.sum()
            shares = n_blank / np.where(n_cells >= _FEWEST_ROWS, n_cells, np.nan)
            shares[has_runs] = 1
            usual = for_rows(shares, np.fmax.reduce(shares, initial=overall), tasks).mean()
            if are_most(blanks, usual, beyond=0.9 if usual < 0.1 else 0.99):
                breakage = (
                    f"is blank in {blanks.sum():,} of {len(blanks):,} rows, where the model "
                    "expects values"
                )
                yield Finding(names[column], blanks, BLANK, breakage)
            elif overall < _RARE:
                expected = for_rows(shares, overall, tasks)
                is_rare = expected < 10 * _RARE
                if is_rare.any() and are_more(
                    blanks[is_rare], max(expected[is_rare].mean(), overall)
                ):
                    yield Finding(names[column], blanks & is_rare, BLANK)
