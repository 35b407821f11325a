from lmtl.learners.lifelong._regions import Regions
from lmtl.learners.lifelong.regions import SplitTreeState
from lmtl.learners.lifelong.summaries import Summaries
from lmtl.learners.lifelong.supervised_partition import SupervisedPartition

class SplitTree(Regions):
    def __init__(
        self,
        summaries: Summaries,
        state: SplitTreeState,
        learner: SupervisedPartition,
        is_supervised: bool,
    ) -> None: ...
