"""A column that its file stores as an array of numbers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from lmtl.arrays import AnyArray
from lmtl.data_loaders.user_files.cells.spelling import as_cell


@dataclass(frozen=True, eq=False)
class NumberColumn(Sequence[str]):
    """Cells become text only when asked for: that costs ten times what reading them does."""

    #: NaN is a gap.
    numbers: AnyArray

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, rows: Any) -> Any:
        found = self.numbers[rows]
        return NumberColumn(found) if found.ndim else as_cell(found.item())

    def __iter__(self) -> Iterator[str]:
        return map(as_cell, self.numbers.tolist())
