from typing import Protocol

from lmtl.learners.lifelong._regions import Regions
from lmtl.learners.lifelong.regions import Rule, SplitTreeState
from lmtl.learners.lifelong.summaries import Summaries
from lmtl.learners.lifelong.summary_learner import TaskPenalty

class _Parameters(Protocol):
    rule: Rule
    max_depth: int
    split_threshold: float
    task_penalty: TaskPenalty
    region_penalty: float
    leaf_damping: float
    leaf_sparsity: float

class SplitTree(Regions):
    def __init__(
        self,
        summaries: Summaries,
        state: SplitTreeState,
        learner: _Parameters,
        is_supervised: bool,
    ) -> None: ...
