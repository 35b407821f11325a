from lmtl.arrays import FloatArray, IndexArray
from lmtl.learners.kernel._average import Average
from lmtl.learners.kernel._evictions import Eviction
from lmtl.learners.kernel._relations import Relation
from lmtl.learners.kernel._rows import KernelRows
from lmtl.learners.kernel._steps import PerceptronStep
from lmtl.learners.kernel._sums import Sums

class Machine:
    sums: Sums
    n_codes: int
    average: Average | None
    def __init__(
        self, sums: Sums, step: PerceptronStep, relation: Relation, eviction: Eviction | None
    ) -> None: ...
    def learn(
        self, rows: KernelRows, numbers: IndexArray, codes: IndexArray, y: FloatArray, n_codes: int
    ) -> FloatArray: ...
    def scores(
        self, rows: KernelRows, codes: IndexArray, numbers: IndexArray | None
    ) -> FloatArray: ...
    def all_scores(
        self, rows: KernelRows, n_codes: int, numbers: IndexArray | None
    ) -> FloatArray: ...
    def widen(self, at: int, n: int) -> None: ...
    def relations(self, n_codes: int) -> FloatArray: ...
