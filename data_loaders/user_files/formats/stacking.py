"""Several files' rows, one file below another, with their columns matched by name."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from scipy import sparse

from lmtl.arrays import Matrix
from lmtl.data_loaders.user_files.cells.number_cells import (
    is_mostly_numbers,
    read_numbers,
    shown_mark,
    with_marks,
)
from lmtl.data_loaders.user_files.cells.number_column import NumberColumn
from lmtl.data_loaders.user_files.cells.spelling import fold, show
from lmtl.data_loaders.user_files.cells.table import CellTable
from lmtl.errors import InputError


def stack(source: str, tables: Sequence[CellTable], files: Sequence[str]) -> CellTable:
    """A column is blank in the rows of a file that lacks it."""
    columns, absent = {}, {}
    for name, spellings in _columns(tables).items():
        if lacking := [file for file, own in zip(files, spellings, strict=True) if own is None]:
            absent[name] = lacking
        columns[name] = _joined_cells(tables, spellings)
    notes = [f"Read {len(files):,} files: {show(files, 3)}."] if len(files) > 1 else []
    notes += [f"{f}: {note}" for f, each in zip(files, tables, strict=True) for note in each.notes]
    separators = {table.separator for table in tables}
    return CellTable(
        source,
        columns,
        [number for table in tables for number in table.row_numbers],
        notes,
        _joined_matrix(tables),
        separator=separators.pop() if len(separators) == 1 else None,
        binary=tuple({name: None for table in tables for name in table.binary}),
        unsaved={name: cell for table in tables for name, cell in table.unsaved.items()},
        files=np.repeat(np.array(files, object), list(map(len, tables))),
        absent=absent,
    )


def _columns(tables: Sequence[CellTable]) -> dict[str, list[str | None]]:
    """Each column as its first file spells it, with each file's own spelling."""
    columns: dict[str, list[str | None]] = {}
    by_fold: dict[str, str] = {}
    for place, table in enumerate(tables):
        for own in table.columns:
            name = own if own in columns else by_fold.setdefault(fold(own), own)
            name = own if name in table.columns else name  # x and X, in one file, are two
            columns.setdefault(name, [None] * len(tables))[place] = own
    return columns


def _joined_cells(tables: Sequence[CellTable], names: Sequence[str | None]) -> Sequence[str]:
    owners = [(table, name) for table, name in zip(tables, names, strict=True) if name]
    has_two_marks = len({_decimal_mark(*each) for each in owners} - {None}) > 1
    if has_two_marks and all(is_mostly_numbers(*each) for each in owners):
        parts: list[Sequence[str]] = [NumberColumn(read_numbers(*each)) for each in owners]
    else:
        parts = [table.columns[name] for table, name in owners]
    own = iter(parts)
    parts = [
        next(own) if name else NumberColumn(np.full(len(table), np.nan))
        for table, name in zip(tables, names, strict=True)
    ]
    arrays = [each.numbers for each in parts if isinstance(each, NumberColumn) and each.fits_floats]
    if len(arrays) == len(parts):
        return NumberColumn(np.concatenate(arrays))
    return list(chain.from_iterable(parts))


def _decimal_mark(table: CellTable, name: str) -> str | None:
    cells = table.columns[name][:100]
    return shown_mark(cells, 1) or (table.usual_decimal if any(with_marks(cells)) else None)


def _joined_matrix(tables: Sequence[CellTable]) -> Matrix | None:
    matrices = [table.matrix for table in tables if table.matrix is not None]
    if not matrices:
        return None
    if named := [table for table in tables if table.matrix is None]:
        other = next(table for table in tables if table.matrix is not None)
        raise InputError(
            f"{named[0].source} has named columns, so it cannot be joined with {other.source}, "
            "which is an svmlight or MATLAB file"
        )
    width = max(matrix.shape[1] for matrix in matrices)
    for table, matrix in zip(tables, matrices, strict=True):
        if sparse.issparse(matrix):  # an svmlight file ends at the last feature that it uses
            matrix.resize(matrix.shape[0], width)
        elif matrix.shape[1] != width:
            raise InputError(f"{table.source} has {matrix.shape[1]} features, but another {width}")
    if any(map(sparse.issparse, matrices)):
        return sparse.vstack(list(map(sparse.csr_array, matrices)), format="csr")
    return np.vstack(matrices)
