"""Online multitask relationship learning."""

from typing import Annotated, Literal

from lmtl.learners.kernel._machine import Machine
from lmtl.learners.kernel._spreading import CovarianceRelation
from lmtl.learners.kernel._steps import PerceptronStep
from lmtl.learners.kernel.base import Moderate, Share, SpreadingLearner
from lmtl.learners.kernel.spaces import Space
from lmtl.parameters import Range, parameters


@parameters
class OMTRL(SpreadingLearner):
    """Shares each update through a learned task covariance. Rebuilt after Saha et al. (2011).

    Parameters
    ----------
    learning_rate : float
        The size of the covariance's step, which is taken every tenth round.
    warmup : int
        The number of rounds before its first step.
    floor : float in [0, 1]
        The share of an update that goes to its own task whatever the covariance says. At 0 the
        covariance collapses to rank one on long streams.
    covariance : "steps" or "root"
        "root" takes no steps. It sets the covariance to (WᵀW)^½ over its trace, the best one for
        the present weights W. With a trace of 1, later updates are smaller than the warm-up's.

    Examples
    --------
    >>> from lmtl.data_loaders import load
    >>> data = load("grouped-stream", problem="classification")
    >>> model = OMTRL().fit(data.X[::8], data.y[::8], data.tasks[::8])
    >>> print((model.predict(data.X[1::2], data.tasks[1::2]) == data.y[1::2]).mean().round(4))
    0.6417
    """

    learning_rate: Moderate = 0.01
    warmup: Annotated[int, Range(0, 1e15, "[]")] = 0
    floor: Share = 0.1
    covariance: Literal["steps", "root"] = "steps"

    grid = frozendict(learning_rate=(1e-4, 1e-3, 0.01, 0.1), warmup=(0, 500))
    _task_matrices = 2

    def _assemble(self, space: Space) -> Machine:
        takes_root = self.covariance == "root"
        relation = CovarianceRelation(self.learning_rate, self.warmup, self.floor, takes_root)
        sums = space.sums(sharing=self._sharing)
        return Machine(sums, PerceptronStep(self.margin), relation, None)
