"""The column that says how many times each row counts."""

import numpy as np

from lmtl.arrays import FloatArray
from lmtl.data_loaders.user_files.cells.number_cells import read_numbers
from lmtl.data_loaders.user_files.cells.spelling import counted, show
from lmtl.data_loaders.user_files.cells.table import CellTable
from lmtl.errors import InputError
from lmtl.weights import LARGEST_WEIGHT


def weighted_rows(table: CellTable, name: str | None) -> tuple[CellTable, FloatArray | None]:
    """The table without its rows of weight 0, and the weights of the rest."""
    if name is None:
        return table, None
    if (column := table.look_up(name)) is None:
        raise InputError(
            f"{table.source} has no column {name!r} of weights; add it, with 1 for a row that "
            "counts once"
        )
    weights = read_numbers(table, column)
    if (bad := np.flatnonzero(~((weights >= 0) & (weights <= LARGEST_WEIGHT)))).size:
        cause = f"is no weight; give each row a number from 0 to {LARGEST_WEIGHT:g}"
        raise table.error_at(column, table.columns[column][int(bad[0])], cause)
    if (is_kept := weights > 0).all():
        return table, weights
    if not is_kept.any():
        raise InputError(f"{table.source}: every labelled row has the weight 0 in {column!r}")
    skipped = np.array(table.places)[~is_kept].tolist()
    table.notes.append(f"Skipped {counted(len(skipped), 'row')} of weight 0: {show(skipped)}.")
    return table.keep_rows(is_kept), weights[is_kept]
