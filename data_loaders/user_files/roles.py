"""Which of a table's other columns are numbers, categories or text, and which are no features."""

import re

import numpy as np

from lmtl.arrays import FloatArray
from lmtl.data_loaders.user_files.cells.date_cells import is_mostly_dates
from lmtl.data_loaders.user_files.cells.number_cells import is_mostly_numbers, read_numbers
from lmtl.data_loaders.user_files.cells.spelling import fold, show
from lmtl.data_loaders.user_files.cells.table import CellTable
from lmtl.data_loaders.user_files.formats.grid import UNNAMED
from lmtl.data_loaders.user_files.layout import Role

_ID_NAME = re.compile(
    rf"(?i:(?:.*[-_ .])?(?:id|uuid|guid)|index|unnamed: \d+|{UNNAMED} \d+|__index_level_\d+__)"
    r"|.*[a-z]I[dD]"
)


def find_role(table: CellTable, name: str, numbers: dict[str, FloatArray]) -> Role | None:
    """None, with a note, for a column to skip. A number column's values go into `numbers`."""

    def skip(reason: str) -> None:
        table.notes.append(f"Skipped the column {name!r}, {reason}.")

    sample = table.sample(name)
    if not sample:
        skip("which is empty")
    elif _ID_NAME.fullmatch(name):
        skip("which is named like an id; to use it, pass --categorical or --numeric")
    elif is_mostly_dates(sample):
        skip("which holds dates; to split by them, pass --time")
    elif is_mostly_numbers(table, name):
        found = read_numbers(table, name, ", or pass the column to --categorical or --drop")
        if not _counts_rows(found):
            numbers[name] = found
            return "number"
        skip("which numbers the rows; to use it, pass --numeric")
    elif len(set(table.columns[name])) == 1:
        skip(f"which is always {show(sample[:1])}")
    elif not _rarely_repeats(table, name):
        return "category"
    elif sum(len(cell.split()) for cell in sample) >= 3 * len(sample):
        return "text"
    else:
        example = show(sample[:1])
        skip(f"whose values ({example}) rarely repeat; to use it, pass --categorical or --text")
    return None


def differs_only_in_case(table: CellTable, name: str) -> bool:
    """True for genotypes such as AA, Aa and aa, where the case is all there is to tell."""
    return len(set(map(fold, table.values(name)))) == 1 < len(table.values(name))


def _counts_rows(numbers: FloatArray) -> bool:
    """Whole, distinct and nearly consecutive. In a file sorted by label, they would leak it."""
    n_rows = len(numbers)
    is_dense = n_rows >= 20 and np.ptp(numbers) < 1.5 * n_rows and not (numbers % 1).any()
    return bool(is_dense and len(np.unique(numbers)) == n_rows)


def _rarely_repeats(table: CellTable, name: str) -> bool:
    n_filled = int(table.is_filled(name).sum())
    n_distinct = len(set(map(fold, table.values(name))))
    return n_distinct > max(10, n_filled / 2) or n_distinct == n_filled >= 4
