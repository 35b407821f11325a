from typing import Protocol

import numpy as np

from lmtl.arrays import IndexArray
from lmtl.learners.lifelong.basis import BasisState
from lmtl.learners.lifelong.summaries import Summaries
from lmtl.learners.lifelong.summary_learner import TaskPenalty

class _Penalties(Protocol):
    basis_penalty: float
    code_penalty: float
    task_penalty: TaskPenalty

class Basis:
    def __init__(
        self,
        summaries: Summaries,
        state: BasisState,
        learner: _Penalties | None = None,
        random: np.random.Generator | None = None,
    ) -> None: ...
    @property
    def converged(self) -> bool: ...
    def admit(self, tasks: IndexArray) -> None: ...
    def withdraw(self, task: int) -> None: ...
    def fit_codes(self, penalty: float) -> None: ...
    def fit_vectors(self, ridge: float) -> None: ...
