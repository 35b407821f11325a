from typing import Literal

from lmtl.arrays import FloatArray, IndexArray
from lmtl.learners.lifelong.summaries import Summaries

class Tasks:
    def __init__(self, summaries: Summaries) -> None: ...
    def with_own_parts(
        self, tasks: IndexArray, shared: FloatArray, penalty: float | Literal["auto"]
    ) -> FloatArray: ...
