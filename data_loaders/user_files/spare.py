"""What a file holds beyond its features, which may name subjects or prove useful with more rows."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from lmtl.arrays import AnyArray
from lmtl.data_loaders.user_files.cells.table import CellTable
from lmtl.data_loaders.user_files.date_features import read_local_dates
from lmtl.data_loaders.user_files.layout import DateStyle


@dataclass(frozen=True)
class SpareColumns:
    #: "" is a gap.
    cells: dict[str, list[str]] = field(default_factory=dict)
    #: The columns that have a use already, and what was dropped. No update adds them as features.
    named: tuple[str, ...] = ()
    #: The column that the user named as the subjects.
    group: str | None = None
    #: The local times in each column of dates. More of them may show more cycles.
    dates: dict[str, AnyArray] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        tables: Sequence[CellTable],
        skipped: Sequence[str],
        named: Iterable[str],
        group: str | None,
        styles: Mapping[str, DateStyle],
    ) -> Self:
        group = group and tables[0].find(group)
        names = [*skipped, group] if group else skipped
        cells = {name: [c for each in tables for c in cells_in(each, name)] for name in names}
        used = (name for name in tables[0].columns if name not in skipped)
        dates = {
            name: np.concatenate([read_local_dates(each, name, style, None) for each in tables])
            for name, style in styles.items()
        }
        return cls(cells, tuple(dict.fromkeys([*named, *used])), group, dates)


def cells_in(table: CellTable, name: str) -> list[str]:
    """Plain text, and all gaps if the table lacks the column."""
    if (column := table.look_up(name)) is None:
        return [""] * len(table)
    cells = zip(table.columns[column], table.is_filled(column).tolist(), strict=True)
    return [str(cell) if is_filled else "" for cell, is_filled in cells]
