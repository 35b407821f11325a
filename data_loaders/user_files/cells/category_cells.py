"""Cells that name a category or a class."""

import re
from collections import Counter
from collections.abc import Sequence

from lmtl.arrays import AnyArray
from lmtl.data_loaders.user_files.cells.known_values import KnownValues, one_a_truth
from lmtl.data_loaders.user_files.cells.number_column import NumberColumn
from lmtl.data_loaders.user_files.cells.spelling import as_typed, fold, truth
from lmtl.data_loaders.user_files.cells.table import GAPS, CellTable

_REGIONS = {"EMEA", "APAC", "LATAM", "AMER"}
_SMALL_THEN_CAPITAL = re.compile(r"\d*[a-z][a-z\d]*[A-Z][^\W_]*$")
#: More single letters than this, each in both cases, are an alphabet and no sloppy grades.
_MOST_GRADES = 6
_GENOTYPE = re.compile(r"(?:([a-z])\1)+")


def find_codes(table: CellTable, name: str, known: Sequence[str] = ()) -> set[str]:
    """The column's values that only look like gaps: NA among ZA and BW, or Na among K and Cl."""
    if isinstance(table.columns[name], NumberColumn):
        return set()
    cells = dict.fromkeys(table.columns[name])
    words = [cell for cell in cells if cell.lower() in GAPS and cell.isalpha()]
    others = [cell for cell in (*known, *cells) if cell.lower() not in GAPS] if words else []
    if all(truth(other) is not None for other in others):
        return set()
    shapes = set(map(_shape, others)) | ({"AA"} if _REGIONS.intersection(others) else set())
    # No program writes a gap as "Nan", which is a province and a name.
    return {w for w in words if _shape(w) in (shapes if len(w) == 2 else {"Aaa"} & shapes)}


def is_case_sensitive(table: CellTable, name: str) -> bool:
    """Whether case is what tells values apart, as in the genotypes AA and Aa, or mW and MW."""
    alike: dict[str, list[str]] = {}
    for value in table.values(name):
        alike.setdefault(fold(value), []).append(value)
    clashes = {
        key: values
        for key, values in alike.items()
        if len({fold(value, keep_case=True) for value in values}) > 1 and truth(key) is None
    }
    is_alphabet = sum(len(key) == 1 for key in clashes) > _MOST_GRADES
    return is_alphabet or any(
        (len(alike) == 1 and len(key) <= 3)
        or _GENOTYPE.fullmatch(key)
        # Nobody types a small letter and then a capital by mistake, but brands do it: iPhone.
        or ((len(key) <= 3 or not key.isalpha()) and any(map(_SMALL_THEN_CAPITAL.match, values)))
        for key, values in clashes.items()
    )


def find_categories(
    table: CellTable, name: str, known: Sequence[str], keep_case: bool
) -> tuple[str, ...]:
    """The known categories, then the column's new ones. Codes that differ as typed stay apart."""
    gaps = {cell.lower() for cell in set(table.columns[name])} & (GAPS - table.missing)
    # A file has one way to write a gap. Where it has more, they may say different things.
    codes = gaps - {""} if len(gaps) > 1 and not known else find_codes(table, name)
    cells = table.with_codes(name, codes).values(name)
    new = KnownValues(known, keep_case=keep_case).unknown(cells)
    typed = one_a_truth(list(dict.fromkeys(as_typed(cell, keep_case=keep_case) for cell in new)))
    folded = [fold(each, keep_case=keep_case) for each in typed]
    n_spellings = Counter(folded)
    return (*known, *(f if n_spellings[f] == 1 else t for f, t in zip(folded, typed, strict=True)))


def read_categories(table: CellTable, name: str, known: Sequence[str], keep_case: bool) -> AnyArray:
    """Each row's category as `known` spells it, else folded; "" for a gap."""
    values = KnownValues(known, keep_case=keep_case)
    cells = table.with_codes(name, known).values(name)
    matched = values.match(table, name, (cell for cell in cells if len(values.fits(cell)) == 1))
    unseen = {cell: fold(cell, keep_case=keep_case) for cell in cells if cell not in matched}
    return table.mapped(name, matched | unseen, "", object)


def _shape(word: str) -> str:
    return "".join("A" if each.isupper() else "a" if each.islower() else "-" for each in word[:4])
