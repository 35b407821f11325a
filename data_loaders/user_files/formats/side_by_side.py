"""Files that hold different columns about the same things, such as labels and features."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from lmtl.arrays import IndexArray
from lmtl.data_loaders.user_files.cells.number_column import NumberColumn
from lmtl.data_loaders.user_files.cells.spelling import counted, fold, show
from lmtl.data_loaders.user_files.cells.table import CellTable
from lmtl.data_loaders.user_files.formats.grid import UNNAMED
from lmtl.errors import InputError

_INDEX = f"{UNNAMED} 1"


def find_keys(tables: Sequence[CellTable]) -> list[str] | None:
    """Each file's spelling of the one column that they share, if it has values in common.

    Where an index was saved with no name, that stands in for it.
    """
    counts = Counter(name for table in tables for name in set(map(fold, table.columns)) - {_INDEX})
    shared = [name for name, count in counts.items() if count > 1]
    if len(tables) < 2 or len(shared) > 1 or any(len(t.columns) < 2 for t in tables):
        return None
    if not shared and any(_INDEX in table.columns for table in tables):
        keys = [next(iter(table.columns)) for table in tables]
    else:
        keys = [next(filter(None, map(t.look_up, [*shared, _INDEX])), "") for t in tables]
    if not all(keys) or any(table.matrix is not None for table in tables):
        return None
    values = [set(table.values(key)) for table, key in zip(tables, keys, strict=True)]
    return keys if len(set().union(*values)) < sum(map(len, values)) else None


def side_by_side(source: str, tables: Sequence[CellTable], keys: Sequence[str]) -> CellTable:
    """One row for each key, at its place in the first file that has it."""
    name = next((key for key in keys if key != _INDEX), _INDEX)
    own = [_distinct(table, key) for table, key in zip(tables, keys, strict=True)]
    every = own[0].append(own[1:])
    is_first = ~every.duplicated()
    every = every[is_first]
    columns: dict[str, Sequence[str]] = {name: every.tolist()}
    notes = [f"Joined {show(table.source for table in tables)} side by side, on {name!r}."]
    column_files = {}
    for table, key, ids in zip(tables, keys, own, strict=True):
        rows = ids.get_indexer(every)
        if n_absent := len(every) - len(ids):
            notes.append(f"{table.source} lacks {counted(n_absent, 'row')}, which are blank there.")
        notes += [f"{table.source}: {note}" for note in table.notes]
        for column, cells in table.columns.items():
            if column not in (key, _INDEX):
                columns[column], column_files[column] = _taken(cells, rows), (table.source, name)
    rows = np.concatenate([table.row_numbers for table in tables])
    files = np.concatenate([np.array(table.row_files, object) for table in tables])
    return replace(
        tables[0],
        source=source,
        columns=columns,
        row_numbers=rows[is_first].tolist(),
        notes=notes,
        binary=tuple(column for table in tables for column in table.binary),
        unsaved={column: cell for table in tables for column, cell in table.unsaved.items()},
        files=files[is_first],
        column_files=column_files,
    )


def _distinct(table: CellTable, key: str) -> pd.Index:
    ids = pd.Index(list(table.columns[key]), dtype=object)
    for row in np.flatnonzero(ids.duplicated() | (ids == ""))[:1].tolist():
        raise InputError(
            f"{table.place(row)}: the files share only the column {key!r}, so they are joined on "
            f"it, but {f'{show([ids[row]])} comes twice' if ids[row] else 'it is blank'}; give "
            "each row a value of its own, or join them yourself and pass the result"
        )
    return ids


def _taken(cells: Sequence[str], rows: IndexArray) -> Sequence[str]:
    """The row −1 is a gap."""
    if isinstance(cells, NumberColumn) and cells.fits_floats:
        return NumberColumn(np.append(cells.numbers, np.nan)[rows])
    taken: list[str] = np.array([*cells, ""], object)[rows].tolist()
    return taken
