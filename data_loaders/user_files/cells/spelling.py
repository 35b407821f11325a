"""When two spellings are the same name, label, category or task."""

import fnmatch
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from datetime import datetime
from decimal import Decimal

import numpy as np

from lmtl.task_ids import TaskId

_INVISIBLE = re.compile("[\0\u200b\u200e\u200f\u2060\ufeff]")
# A leading zero marks a code ("007"), and ",000" may be thousands.
_WHOLE = re.compile(r"([-+]?(?:0|[1-9][0-9]{0,17}))(?:\.0+|,(?!000$)0+)?")
_EXPONENT = re.compile(r"[-+]?[0-9][.,][0-9]+e[-+][0-9]+")
_WILDCARD = re.compile(r"[*?]|\[.+\]")
_TRUE_AND_FALSE = (
    "true false, t f, yes no, y n, 1 0, positive negative, pos neg, on off, ja nein, ja nee, "
    "wahr falsch, oui non, vrai faux, sí no, si no, verdadero falso, vero falso, sim não"
)
_TRUTHS = {
    word: place == 0
    for pair in _TRUE_AND_FALSE.split(",")
    for place, word in enumerate(pair.split())
}


class StoredNumber(str):
    """The text of a number that its file stores as one, so that its point is a decimal point."""

    __slots__ = ()


class StoredShare(StoredNumber):
    """A fraction that its workbook shows as a percentage."""

    __slots__ = ()


def as_cell(value: object) -> str:
    """A stored value as a person would type it, so that one set of rules reads every format."""
    if isinstance(value, np.number):  # its own text is the shortest, whatever its precision
        value = float(str(value)) if isinstance(value, np.floating) else value.item()
    if isinstance(value, float):
        return StoredNumber(repr(value).removesuffix(".0")) if value == value else ""
    if isinstance(value, Decimal):
        return StoredNumber(f"{value:f}")
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, bytes):
        text = value.decode(errors="surrogateescape")
        return text if text.isprintable() and text == clean(text) else f"0x{value.hex()}"
    return "" if value is None else clean(str(value))


def clean(cell: str) -> str:
    """Without the differences that nobody can see."""
    if cell.isascii() and "\0" not in cell:
        return cell.strip()
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", cell)).strip()


def plain(text: str) -> str:
    """With full-width characters, special spaces and the typographic minus made ordinary."""
    return unicodedata.normalize("NFKC", text).replace("\u2212", "-")


def as_typed(text: str, *, keep_case: bool = False) -> str:
    """Equal for spellings that differ in case, spacing or a final period."""
    text = " ".join(plain(clean(text)).split())
    text = text.removesuffix(".") or text
    return text if keep_case else text.casefold()


def fold(text: str, *, keep_case: bool = False) -> str:
    """The same, and equal for 3 and 3.0 too."""
    return str(as_task_id(as_typed(text, keep_case=keep_case)))


def is_pattern(name: str) -> bool:
    return bool(_WILDCARD.search(name))


def matching(pattern: str, names: Iterable[str]) -> list[str]:
    """The names that fit a pattern with *, ? or [a-c], in any letter case."""
    fits = re.compile(fnmatch.translate(clean(pattern)), re.IGNORECASE).match
    return list(filter(fits, names))


def truth(text: str) -> bool | None:
    """None unless the text is a way to write true or false."""
    return _TRUTHS.get(fold(text))


def as_task_id(text: str) -> TaskId:
    """An integer for 3, 3.0 and 3.0e+00; any other text, such as 007, as it is."""
    if match := _WHOLE.fullmatch(text):
        return int(match[1])
    if _EXPONENT.fullmatch(text):
        value = float(text.replace(",", "."))
        if value.is_integer() and abs(value) < 2**53:
            return int(value)
    return text


def usual_spellings(
    cells: Iterable[str], *, keep_case: bool = False, key: Callable[..., str] = fold
) -> dict[str, str]:
    """Each folded value's commonest spelling, as a plain string that a saved model can hold."""
    usual: dict[str, str] = {}
    for cell, _ in Counter(cells).most_common():
        usual.setdefault(key(cell, keep_case=keep_case), str(cell))
    return usual


def show(values: Iterable[object], most: int = 5) -> str:
    """The first few, quoted and shortened, with line breaks and control codes escaped."""
    listed = list(values)
    shown = [
        repr(f"{each[:57]}..." if isinstance(each, str) and len(each) > 60 else each)
        for each in listed[:most]
    ]
    return ", ".join(shown) + (f" and {len(listed) - most:,} more" if len(listed) > most else "")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def as_name(label: object) -> str:
    """A frame's label for a column, which may be a number or have several levels."""
    parts = label if isinstance(label, tuple) else (label,)
    return str(" ".join(filter(None, map(as_cell, parts))))


def as_names(names: object) -> tuple[str, ...]:
    """An option that takes several names may be given one, or none."""
    if names is None:
        return ()
    listed = names if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    return tuple(str(each) if isinstance(each, str) else as_name(each) for each in listed)
