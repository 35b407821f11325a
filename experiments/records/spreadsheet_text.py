"""Keeps users' text as text when a CSV file is opened in a spreadsheet."""

import re
from typing import Any

import pandas as pd

_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_NUMBER = re.compile(r"[+-]?[\d.]+")


def protect(text: Any) -> Any:
    """Put an apostrophe before what a spreadsheet would run as a formula."""
    is_formula = isinstance(text, str) and _FORMULA.match(text) and not _NUMBER.fullmatch(text)
    return f"'{text}" if is_formula else text


def restore(text: Any) -> Any:
    is_protected = isinstance(text, str) and text.startswith("'") and protect(text[1:]) == text
    return text[1:] if is_protected else text


def mapped(frame: pd.DataFrame, change: Any = protect) -> pd.DataFrame:
    """The frame with `change` applied to its header and to each distinct text."""
    frame = frame.rename(columns=change)
    for position, kind in enumerate(frame.dtypes):
        if not pd.api.types.is_numeric_dtype(kind):
            column = frame.iloc[:, position]
            changes = {text: change(text) for text in column.unique() if change(text) is not text}
            if changes:  # Series.replace would scan the column once for each change
                texts = [changes.get(text, text) for text in column]
                frame.isetitem(position, pd.array(texts, dtype=object))
    return frame
