"""Which other columns are numbers, categories, text or dates, and which are no features."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from math import lgamma, log

import numpy as np
import pandas as pd

from lmtl.arrays import FloatArray
from lmtl.data_loaders.user_files.cells.date_cells import is_mostly_dates
from lmtl.data_loaders.user_files.cells.number_cells import is_mostly_numbers, read_numbers
from lmtl.data_loaders.user_files.cells.number_column import NumberColumn
from lmtl.data_loaders.user_files.cells.spelling import fold, show
from lmtl.data_loaders.user_files.cells.table import CellTable
from lmtl.data_loaders.user_files.cells.words import split_words
from lmtl.data_loaders.user_files.date_features import find_date_style
from lmtl.data_loaders.user_files.formats.grid import UNNAMED
from lmtl.data_loaders.user_files.layout import DateOrder, DateStyle, Role
from lmtl.data_loaders.user_files.splitting import marks_parts, names_subjects
from lmtl.errors import InputError

#: What pandas, R and Spark call an index that was saved, read back, and perhaps saved again.
INDEX_NAME = re.compile(
    rf"(?:index|level_0|unnamed[:. _]+\d+|{UNNAMED} \d+|__index_level_\d+__|(?:x?\.\.\.\d+)+"
    r"|row[._ ]?(?:names?|num(?:ber)?))(?:\.\d+|_[xy])*",
    re.IGNORECASE,
)
#: Names that R, Spark and Excel give a column that has none, but that people choose too.
_DEFAULT_NAME = re.compile(r"X(?:\.\d+)*|X1|V1|_c0|Column1")
#: How unlikely an index must be as measurements, with such a name and without (as 1 to 20 is).
_SUSPICIOUS, _CERTAIN = log(1e-4), log(5e-8)
#: A share of the rows that is worth a column's place among the features.
_NOTABLE = 0.05
_SKIP = re.compile(r"Skipped the column (.*), (which is empty|which is always .*)\.")
_MOST_SKIPS = 5


def find_role(
    table: CellTable,
    name: str,
    numbers: dict[str, FloatArray],
    order: DateOrder | None = None,
    *,
    has_changed: bool = False,
) -> Role | DateStyle | None:
    """None, with a note, for a column to skip. A number column's values go into `numbers`.

    A column that `has_changed` since an earlier file says something even if it holds one word.
    """

    def skip(reason: str) -> None:
        table.notes.append(f"Skipped the column {name!r}, {reason}.")

    sample = table.sample(name)
    if not sample:
        skip("which is empty")
    elif marks_parts(table, name):
        skip("which marks training and test rows; `lmtl run --split-column` splits by it")
    elif names_subjects(table, name) or INDEX_NAME.fullmatch(name):
        skip("which is named like an id; to use it, pass --categorical or --numeric")
    elif is_mostly_dates(sample):
        try:
            if (style := find_date_style(table, name, order)).parts:
                return style
            skip(f"which is always {show(sample[:1])}")
        except InputError as error:
            skip(f"whose dates cannot all be read ({error})")
    elif is_mostly_numbers(table, name) and not _are_codes(table, name, sample):
        found = read_numbers(table, name, ", or pass the column to --categorical or --drop")
        if not any(_counts_rows(table, name, each) for each in _whole_and_parts(table, found)):
            numbers[name] = found
            return "number"
        skip("which numbers the rows; to use it, pass --numeric")
    elif len(set(table.columns[name])) == 1 and not has_changed:
        skip(f"which is always {show(sample[:1])}")
    elif role := _role_of_words(table, name):
        return role
    else:
        example = show(sample[:1])
        skip(f"whose values ({example}) rarely repeat; to use it, pass --categorical or --text")
    return None


def merge_skips(notes: Sequence[str]) -> list[str]:
    """One note for many columns that were skipped for one reason."""
    alike: dict[str, list[str]] = {}
    for note in notes:
        match = _SKIP.fullmatch(note)
        alike.setdefault(match[2] if match else note, []).append(note)
    lines = []
    for first, *others in alike.values():
        if len(others) > _MOST_SKIPS and _SKIP.fullmatch(first):
            lines.append(f"{first} So were {len(others):,} more columns like it.")
        else:
            lines += [first, *others]
    return lines


def only_value(table: CellTable, name: str) -> str | None:
    """A column's one word, "" if it has only gaps, and None if it varies."""
    if not (sample := table.sample(name)):
        return ""
    first = str(sample[0])
    return first if all(cell == first for cell in table.columns[name]) else None


def _are_codes(table: CellTable, name: str, sample: Sequence[str]) -> bool:
    """Digits padded with zeros to one length, as in postcodes. Two may be a month or an hour."""
    if name in table.categorical or isinstance(sample, NumberColumn):
        return name in table.categorical
    if not all(len(cell) == len(sample[0]) > 2 and cell.isdigit() for cell in sample):
        return False
    return any(cell.startswith("0") for cell in table.columns[name])


def _whole_and_parts(table: CellTable, numbers: FloatArray) -> list[FloatArray]:
    """Each of several files may count its rows from the start; the largest shows that best."""
    if table.files is None:
        return [numbers]
    files = pd.factorize(table.files)[0]
    return [numbers, numbers[files == np.bincount(files).argmax()]]


def _counts_rows(table: CellTable, name: str, numbers: FloatArray) -> bool:
    """Whole numbers that avoid one another as no measurements do. They would leak a sorted label.

    Filtering thins an index out, so where one is saved, in front, it need not be consecutive.
    """
    n_rows = len(numbers)
    if n_rows < 3 or (numbers % 1).any() or not (steps := np.diff(np.sort(numbers))).all():
        return False
    before = takewhile(name.__ne__, table.columns)
    is_in_front = all(INDEX_NAME.fullmatch(c) or _DEFAULT_NAME.fullmatch(c) for c in before)
    has_default_name = _DEFAULT_NAME.fullmatch(name)
    # Numbers that are all multiples of 5, say, are a designed grid.
    may_be_thinned = (is_in_front or has_default_name) and numbers.min() >= 0 and steps.min() == 1
    if has_default_name and numbers.min() >= 0 and (np.diff(numbers) > 0).all():
        return -lgamma(n_rows + 1) < _SUSPICIOUS  # n draws come in order once in n! times
    span = np.ptp(numbers) + 1
    log_chance = np.log1p(-np.arange(n_rows) / span).sum()  # that n draws are all distinct
    is_unlikely = log_chance < (_SUSPICIOUS if has_default_name else _CERTAIN)
    return bool(is_unlikely and (may_be_thinned or span < 1.5 * n_rows))


def _role_of_words(table: CellTable, name: str) -> Role | None:
    """Phrases are categories while new ones hardly occur; other words, while any are common."""
    counts: Counter[str] = Counter()
    for cell, count in Counter(table.filled(name)).items():
        counts[fold(cell)] += count
    sizes = np.array(list(counts.values()))
    n_rows = sizes.sum()
    rarely_repeats = len(sizes) > max(10, n_rows / 2) or len(sizes) == n_rows >= 4
    # The share of rows that stand alone estimates the chance that a new row's value is unseen.
    is_open = len(sizes) > 10 and (sizes == 1).sum() > _NOTABLE * n_rows
    if rarely_repeats or is_open:
        values = list(dict.fromkeys(table.sample(name)))
        if 3 * sum(map(_is_phrase, values)) >= len(values):
            return "text"
    has_common_values = sizes[sizes >= 10].sum() >= _NOTABLE * n_rows
    return "category" if has_common_values or not rarely_repeats else None


def _is_phrase(cell: str) -> bool:
    """Words that others may share. Two with capitals are a name, and so are three ideographs."""
    words = cell.split()
    if len(words) == 2 and all(word[:2].isalpha() for word in words) and words[1].islower():
        return True
    if len(words) >= 3 or cell.isascii():
        return len(words) >= 3
    return sum(not each.isascii() for each in split_words(cell[:100])) >= 4
