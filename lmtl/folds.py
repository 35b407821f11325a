"""Cross-validation folds, with room for work that their candidates share."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lmtl.arrays import IndexArray
from lmtl.task_data import TaskData


@dataclass(frozen=True)
class Folds:
    """Training data whose row i is held out in fold `fold_of_row[i]`. Rows keep their order."""

    data: TaskData
    fold_of_row: IndexArray
    _shared: dict[Hashable, Any] = field(default_factory=dict, repr=False)

    def __len__(self) -> int:
        return int(self.fold_of_row.max()) + 1

    def rows(self, fold: int) -> tuple[IndexArray, IndexArray]:
        """The rows to learn from and the rows to score."""
        return np.flatnonzero(self.fold_of_row != fold), np.flatnonzero(self.fold_of_row == fold)

    def parts(self, fold: int) -> tuple[TaskData, TaskData]:
        """The data to learn from and the data to score."""
        return self.data.split(*self.rows(fold))

    def shared[T](self, key: Hashable, compute: Callable[[], T]) -> T:
        """Compute once for every candidate and learner that is tuned on these folds.

        The key must hold each parameter that the result depends on.
        """
        if key not in self._shared:
            self._shared[key] = compute()
        result: T = self._shared[key]
        return result
