"""Labels beside the predictions of a model that had not learned from them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lmtl.arrays import BoolArray, FloatArray, IndexArray


@dataclass(frozen=True)
class HeldOut:
    """One entry an example, in the user's units."""

    y: FloatArray
    predicted: FloatArray
    tasks: IndexArray
    #: How many examples of its task the predicting model had learned from.
    task_sizes: IndexArray
    #: What that model predicts if it is not told the task. None if it cannot.
    as_unseen: FloatArray | None = None
    weights: FloatArray | None = None

    def __len__(self) -> int:
        return len(self.y)

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        fields = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*(None if each[0] is None else np.concatenate(each) for each in fields))  # type: ignore[arg-type]

    def take(self, is_kept: BoolArray) -> Self:
        return replace(
            self, **{name: a[is_kept] for name, a in vars(self).items() if a is not None}
        )
