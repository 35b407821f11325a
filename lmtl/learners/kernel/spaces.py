"""Where a machine keeps its task sums: in feature space, or as rows of a Gram matrix."""

from dataclasses import dataclass
from typing import Self

from lmtl.arrays import FloatArray, Matrix
from lmtl.learners.kernel._gram import gram_matrix
from lmtl.learners.kernel._gram_tables import GramEntryTable, GramTable
from lmtl.learners.kernel._sums import SpreadSupportSet, Sums, SupportSet, UnsharedSupportSet
from lmtl.learners.kernel.features import FeatureMap, Sharing

type Space = FeatureSpace | GramSpace

_SUPPORT_SETS = {"nothing": UnsharedSupportSet, "scores": SupportSet, "updates": SpreadSupportSet}


@dataclass(frozen=True)
class FeatureSpace:
    features: FeatureMap

    def sums(self, *, sharing: Sharing = "scores") -> Sums:
        """Empty sums that never lose an entry."""
        if not self.features.gamma:
            return Sums(self.features.table(sharing))
        return _SUPPORT_SETS[sharing](self.features.table("entries"), self.features.gamma)

    def support_set(self) -> SupportSet:
        """Empty sums from which entries can be evicted."""
        return SupportSet(self.features.table("entries"), self.features.gamma)


@dataclass(frozen=True)
class GramSpace:
    gram: FloatArray

    @classmethod
    def of(cls, scaled: Matrix, features: FeatureMap) -> Self:
        return cls(gram_matrix(features.rows(scaled), features.gamma))

    def sums(self, *, sharing: Sharing = "scores") -> Sums:
        return Sums(GramTable(self.gram))

    def support_set(self) -> SupportSet:
        return SupportSet(GramEntryTable(self.gram), 0.0)
