"""Categories and words that training never saw."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from lmtl.arrays import AnyArray, BoolArray, FloatArray, IndexArray, Matrix
from lmtl.data_loaders.file_model.shift.finding import Finding, are_most
from lmtl.data_loaders.user_files.cells.spelling import show


@dataclass(frozen=True)
class CategoryProfile:
    #: The share of rows that can be expected to bring a new category.
    new_share: float

    @classmethod
    def learn(cls, cells: AnyArray, tasks: IndexArray, *, has_time: bool) -> Self:
        """The rows come task by task, each task's in their own order."""
        codes, categories = pd.factorize(cells[cells != ""])
        # Periods, such as quarters, follow one another for good. Names may merely be sorted.
        may_go_on = has_time or all(re.search(r"\d", each) for each in categories)
        if may_go_on and _are_periods(codes, tasks[cells != ""]):
            return cls(1.0)
        # Good and Turing's estimate: the share of rows that are alone in their category.
        return cls(float(np.sum(np.bincount(codes) == 1) / max(len(codes), 1)))

    def check(
        self, name: str, cells: AnyArray, known: Sequence[str], is_known_task: BoolArray
    ) -> Finding:
        is_filled = cells != ""
        is_new = is_filled & (pd.Index(known, dtype=object).get_indexer(cells) < 0)
        breakage = None
        if are_most(is_new[is_filled & is_known_task], self.new_share):
            breakage = (
                f"has unseen categories ({show(dict.fromkeys(cells[is_new]))}) in "
                f"{is_new.sum():,} of {len(cells):,} rows, where the model knows "
                f"{show(filter(None, known))}"
            )
        return Finding(name, is_new, "an unseen category", breakage)


@dataclass(frozen=True)
class TextProfile:
    #: A text is unfamiliar if no more than this share of its terms is known.
    least_known: float
    #: The share of rows that can be expected to be so.
    unfamiliar_share: float

    @classmethod
    def learn(cls, counts: Matrix, known_counts: Matrix) -> Self:
        """Each training row is judged by the terms that other rows have."""
        is_shared = np.bincount(known_counts.indices, minlength=known_counts.shape[1]) > 1
        shares = _shares(known_counts @ is_shared, counts)
        shares = shares[~np.isnan(shares)]
        if not shares.size:
            return cls(0.0, 1.0)
        least_known = float(shares.mean() / 5)
        return cls(least_known, float(np.mean(shares <= least_known)))

    def check(
        self, name: str, counts: Matrix, known_counts: Matrix, is_known_task: BoolArray
    ) -> Finding:
        shares = _shares(known_counts.sum(axis=1), counts)
        is_unfamiliar = shares <= self.least_known
        breakage = None
        if are_most(is_unfamiliar[~np.isnan(shares) & is_known_task], self.unfamiliar_share):
            breakage = (
                f"has hardly a known word in {is_unfamiliar.sum():,} of {len(shares):,} rows, "
                "where the model expects text like its training rows'"
            )
        return Finding(name, is_unfamiliar, "unseen words", breakage)


def _are_periods(codes: IndexArray, tasks: IndexArray) -> bool:
    """Whether tasks pass through several categories, and never come back to one."""
    n_runs = 1 + np.count_nonzero(np.diff(codes) | np.diff(tasks))
    n_pairs = len(np.unique(tasks * len(codes) + codes))
    return bool(n_runs == n_pairs >= 2 * len(np.unique(tasks)))


def _shares(n_known: FloatArray, counts: Matrix) -> FloatArray:
    """NaN for a row with no term."""
    n_terms = counts.sum(axis=1)
    return np.asarray(n_known / np.where(n_terms > 0, n_terms, np.nan))
