from lmtl.arrays import FloatArray, IndexArray
from lmtl.learners.lifelong._regions import Regions
from lmtl.learners.lifelong.regions import MeanTreeState, Rule
from lmtl.learners.lifelong.summaries import Summaries
from lmtl.learners.lifelong.summary_learner import TaskPenalty

class MeanTree(Regions):
    def __init__(
        self,
        summaries: Summaries,
        state: MeanTreeState,
        rule: Rule = "exact",
        task_penalty: TaskPenalty = 0,
        region_penalty: float = 0,
        learning_rate: float = 0,
    ) -> None: ...
    def shrunk_to_means(self, tasks: IndexArray, precision: float, decay: float) -> FloatArray: ...

class PathSumTree(MeanTree): ...
