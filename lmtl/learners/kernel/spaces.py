"""Where an engine keeps its task sums: in feature space, or as rows of a Gram matrix."""

from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

from lmtl.arrays import FloatArray, Matrix
from lmtl.learners.kernel._sums import SpreadSupportSet, Sums, SupportSet
from lmtl.learners.kernel._tables import GramEntryTable, GramTable
from lmtl.learners.kernel.features import FeatureMap, Sharing

_GRAM_ROWS_A_CALL = 64  # Ctrl-C works between calls


class Space(Protocol):
    def sums(self, *, sharing: Sharing = "scores") -> Sums:
        """Empty sums that never lose an entry."""

    def support_set(self) -> SupportSet:
        """Empty sums from which entries can be evicted."""


@dataclass(frozen=True)
class FeatureSpace:
    features: FeatureMap

    def sums(self, *, sharing: Sharing = "scores") -> Sums:
        if not self.features.gamma:
            return Sums(self.features.table(sharing))
        kind = SpreadSupportSet if sharing == "updates" else SupportSet
        return kind(self.features.table("entries"), self.features.gamma)

    def support_set(self) -> SupportSet:
        return SupportSet(self.features.table("entries"), self.features.gamma)


@dataclass(frozen=True)
class GramSpace:
    gram: FloatArray

    @classmethod
    def of(cls, scaled: Matrix, features: FeatureMap) -> Self:
        rows, support = features.rows(scaled), FeatureSpace(features).support_set()
        gram = np.empty((rows.n_rows, rows.n_rows))
        while support.size < rows.n_rows:
            support.fill_gram(rows, gram, _GRAM_ROWS_A_CALL)
        return cls(gram)

    def sums(self, *, sharing: Sharing = "scores") -> Sums:
        return Sums(GramTable(self.gram))

    def support_set(self) -> SupportSet:
        return SupportSet(GramEntryTable(self.gram), 0.0)
