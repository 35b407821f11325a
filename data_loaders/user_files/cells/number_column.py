"""A column that its file or frame stores as an array of numbers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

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
        return iter(self._cells)

    @property
    def fits_floats(self) -> bool:
        """Beside a gap, integers become floats, in which long ids would lose their last digits."""
        return self.numbers.dtype.kind == "f" or bool(np.abs(self.numbers).max() < 2**53)

    @cached_property
    def _cells(self) -> list[str]:
        return cells_of(self.numbers)


def cells_of(values: AnyArray | pd.Series) -> list[str]:
    """Stored values as text, which is made once for each distinct value."""
    codes, distinct = pd.factorize(values)
    cells: list[str] = np.array([*map(as_cell, distinct.tolist()), ""], object)[codes].tolist()
    return cells
