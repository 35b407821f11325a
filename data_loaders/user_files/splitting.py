"""What a file says about how to split it: which rows have one subject, and which are for tests."""

import re
from collections.abc import Sequence

import numpy as np

from lmtl.arrays import BoolArray, IndexArray
from lmtl.data_loaders.user_files.cells.date_cells import is_mostly_dates
from lmtl.data_loaders.user_files.cells.number_column import NumberColumn
from lmtl.data_loaders.user_files.cells.spelling import fold, show
from lmtl.data_loaders.user_files.cells.table import CellTable
from lmtl.errors import InputError
from lmtl.groups import can_split, group_codes, joined
from lmtl.task_data import TaskData

_PARTS = {
    "train": re.compile(r"(train(ing)?|trn|learn(ing)?)([-_ ]?(set|data))?"),
    "validation": re.compile(r"(val|valid|validation|dev)([-_ ]?(set|data))?"),
    "test": re.compile(r"(test(ing)?|tst|eval(uation)?|h[eo]ld[-_ ]?out)([-_ ]?(set|data))?"),
}
_FLAGS = {"1": True, "true": True, "yes": True, "t": True, "y": True}
_FLAGS |= {"0": False, "false": False, "no": False, "f": False, "n": False}
#: A column of 0 and 1 that is called just "test" or "training" may well be a feature.
_PART = "(?:train|training|test|holdout|validation)"
_FLAG_NAME = re.compile(rf"(?i:(?:is|in)[-_ .]?{_PART}(?:[-_ .]?set)?|{_PART}[-_ .]?(?:set|split))")

_PERSON = (
    "(?:subject|subj|patient|participant|respondent|person|individual|user|customer|client"
    "|student|employee|speaker|donor|animal|mouse)"
)
_ID_NAME = re.compile(
    rf"(?i:(?:.*[-_ .])?(?:id|uuid|guid|mrn)|{_PERSON}[-_ .]?(?:id|#|no|nr|number|key)\.?)"
    r"|.*[a-z]I[dD]"
)
_CODE = re.compile(r"[^\s.,]*\d[^\s.,]*")
_FEWEST_PEOPLE = 10


def marks_parts(table: CellTable, name: str) -> bool:
    """Whether a column plainly says which rows train and which test."""
    if isinstance(table.columns[name], NumberColumn) and not _FLAG_NAME.fullmatch(name):
        return False
    if len(set(table.sample(name))) > 2 * len(_PARTS):
        return False
    words = set(map(fold, table.values(name)))
    if _FLAG_NAME.fullmatch(name) and words <= _FLAGS.keys():
        return len(words) > 1
    parts = set(map(_part, words))
    return "train" in parts and len(parts) > 1 and None not in parts


def read_held_out(table: CellTable, name: str) -> BoolArray:
    """Validation rows train, unless they are the only rows to test on."""
    words = {cell: fold(cell) for cell in dict.fromkeys(table.columns[name])}
    if set(words.values()) <= _FLAGS.keys():
        means_train = "train" in name.lower()
        parts = {c: "train" if _FLAGS[w] == means_train else "test" for c, w in words.items()}
    else:
        parts = {cell: _part(word) or "" for cell, word in words.items()}
    for cell in (cell for cell, part in parts.items() if not part):
        raise table.error_at(name, cell, "is none of train, validation and test")
    tested = "test" if "test" in parts.values() else "validation"
    if not {"train", tested} <= set(parts.values()):
        raise InputError(f"{table.source}: {name!r} must mark both training rows and test rows")
    is_tested = {cell: part == tested for cell, part in parts.items()}
    held_out: BoolArray = table.mapped(name, is_tested, False, bool)
    marks = show([cell for cell in parts if is_tested[cell]])
    table.notes.append(f"Test rows: the {held_out.sum():,} whose {name!r} is {marks}.")
    return held_out


def names_subjects(table: CellTable, name: str) -> bool:
    """Whether a column is named like an id, or after a kind of person and holds many codes."""
    if not re.fullmatch(_PERSON, name, re.IGNORECASE):
        return bool(_ID_NAME.fullmatch(name))
    values = table.values(name)
    return len(values) >= _FEWEST_PEOPLE and all(map(_CODE.fullmatch, values))


def read_groups(tables: Sequence[CellTable], name: str) -> IndexArray:
    """A code for each row of these files, in turn. A blank is a group of its own."""
    cells = []
    for table in tables:
        column = table.find(name)
        cells.append(table.mapped(column, {v: fold(v) for v in table.values(column)}, None, object))
    return group_codes(np.concatenate(cells), sum(map(len, tables)))


def find_groups(
    tables: Sequence[CellTable], skipped: Sequence[str], data: TaskData
) -> tuple[IndexArray | None, tuple[str, ...]]:
    """The groups that ids among the skipped columns make, and the columns that made them."""
    table, repeating = tables[0], {}
    is_train = np.ones(data.n_rows, bool) if data.held_out is None else ~data.held_out
    for name in skipped:
        if all(each.look_up(name) for each in tables) and not is_mostly_dates(table.sample(name)):
            if len(set(table.columns[name])) == len(table):
                continue
            # Ids that merely start again among the test rows are no subjects.
            codes = read_groups(tables, name)
            if np.bincount(codes[is_train]).max(initial=0) > 1 and codes.any():
                repeating[name] = codes
    groups, used = None, []
    for name in sorted(repeating, key=lambda name: -repeating[name].max()):
        together = repeating[name] if groups is None else joined(groups, repeating[name])
        if can_split(together, data.task_codes):
            groups = together
            used.append(name)
        else:
            table.notes.append(f"Rows are not grouped by {name!r}: too few groups would be left.")
    return groups, tuple(used)


def _part(word: str) -> str | None:
    return next((part for part, spelling in _PARTS.items() if spelling.fullmatch(word)), None)
