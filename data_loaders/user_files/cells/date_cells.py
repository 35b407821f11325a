"""Dates as people write them, for putting rows in order and for their features."""

import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from lmtl.arrays import AnyArray
from lmtl.data_loaders.user_files.cells.number_cells import read_numbers
from lmtl.data_loaders.user_files.cells.number_column import NumberColumn
from lmtl.data_loaders.user_files.cells.spelling import plain
from lmtl.data_loaders.user_files.cells.table import CellTable
from lmtl.data_loaders.user_files.layout import DateOrder

_YEAR_LAST = re.compile(r"(\d\d?)([./-])(\d\d?)\2(\d{4}|\d\d)(?!\S)(.*)")
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_MONTH_AND_YEAR = re.compile(r"(0?[1-9]|1[0-2])[./]((?:19|20)\d\d)")
_QUARTER = re.compile(r"\d{4}[ -]?[qQ][1-4]")
_DATE = re.compile(
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    rf"(?:\d{{4}}[./-]\d\d?[./-]\d\d?|\d\d?[./-]\d\d?[./-](?:\d\d){{1,2}}"
    rf"|(?:19|20)\d\d[/-][01]\d"
    rf"|(?:\d\d?[ .-]+)?{_MONTH}[ .-]+(?:\d\d?,? )?\d{{4}}|\d\d?[ -]{_MONTH}[ -]\d\d)"
    r"(?:[ t]\d\d?:\d\d[-+−:.,\d a-z]{0,28}(?:\([^()]*\))?)?",
    re.IGNORECASE,
)
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?)?", re.ASCII)
_NAMED_OFFSET = re.compile(r" ?(?:utc|gmt) ?(?:([-+]) ?(\d\d?):?(\d\d)?)?(?: \(.*\))?$", re.I)
_CLOCK = re.compile(
    r"[ t]\d\d?(?::\d\d)+(?:[.,]\d+)?(?: ?[ap]\.?m\.?)? ?(?P<zone>z|[-+][\d:]+)?$", re.I
)


def is_mostly_dates(values: Sequence[str]) -> bool:
    sample = () if isinstance(values, NumberColumn) else values[:100]
    return 2 * sum(bool(_DATE.fullmatch(value)) for value in sample) > len(sample)


def read_times(table: CellTable, name: str, order: DateOrder | None) -> AnyArray:
    """A column of numbers or dates with no gaps. Times with a zone are put in UTC."""
    for row in np.flatnonzero(~table.is_filled(name))[:1].tolist():
        gap = table.columns[name][row]
        raise table.error_at(name, gap, "gives no time, but --time needs one in every row")
    if holds_dates(table, name):
        return read_dates(table, name, order or find_date_order(table, name))
    return read_numbers(table, name, "; --time takes numbers, or dates such as 2024-01-31")


def holds_dates(table: CellTable, name: str) -> bool:
    """Whether a column of times has dates, months or quarters, and not numbers."""
    cells = table.columns[name]
    are_periods = (all(map(each.fullmatch, cells)) for each in (_MONTH_AND_YEAR, _QUARTER))
    return is_mostly_dates(cells) or any(are_periods)


def read_dates(
    table: CellTable, name: str, order: DateOrder | None, *, local: bool = False
) -> AnyArray:
    """NaT for a gap. Times with a zone are put in UTC, or if `local`, are as their clock shows."""
    cells = table.columns[name]
    if not table.missing and all(map(_ISO.fullmatch, filter(None, cells))):
        with suppress(ValueError):  # the slower way finds the row
            return np.array(cells, "M8[us]")
    values = table.values(name)
    times = np.append(_parsed(table, name, values, order, local), np.datetime64("NaT", "us"))
    rows = table.mapped(name, {value: at for at, value in enumerate(values)}, -1, np.intp)
    return np.asarray(times[rows])


def _parsed(
    table: CellTable, name: str, values: Sequence[str], order: DateOrder | None, local: bool
) -> AnyArray:
    if all(map(_MONTH_AND_YEAR.fullmatch, values)):
        texts = [_MONTH_AND_YEAR.sub(r"\2-\1-1", value) for value in values]
    elif all(map(_QUARTER.fullmatch, values)):
        texts = [f"{value[:4]}-{3 * int(value[-1]) - 2}-1" for value in values]
    else:
        texts = _with_offsets(table, name, values, _year_first(table, name, values, order))
        texts = list(map(_without_zone, texts)) if local else texts
    times = pd.to_datetime(texts, format="mixed", utc=True, errors="coerce")
    for value, text, is_bad in zip(values, texts, times.isna(), strict=True):
        if is_bad or not _DATE.fullmatch(text):
            raise table.error_at(name, value, "is not a date like the column's others")
    return np.asarray(times.tz_localize(None), "M8[us]")


def find_date_order(
    table: CellTable, name: str, earlier: DateOrder | None = None
) -> DateOrder | None:
    """The order of day and month in dates like 31/01/2024. That of an `earlier` file holds."""
    matches = list(filter(None, map(_YEAR_LAST.fullmatch, table.columns[name])))
    matches = [match for match in matches if match[0].lower() not in table.missing]
    shown: DateOrder | None = None
    if any(int(match[1]) > 12 for match in matches):
        shown = "day-first"
    elif any(int(match[3]) > 12 for match in matches):
        shown = "month-first"
    unclear = next((m for m in matches if 12 >= int(m[1]) != int(m[3]) <= 12), None)
    if unclear is None:
        return shown or earlier
    if len(orders := {shown, earlier} - {None}) == 1:
        return orders.pop()
    if not orders and unclear[2] == ".":
        return "day-first"
    clash = f", as this file has {shown} dates and the model's had {earlier}" if orders else ""
    cause = f"can be read in two ways{clash}; pass --date-order day-first or month-first"
    raise table.error_at(name, unclear[0], cause)


def _with_offsets(
    table: CellTable, name: str, values: Sequence[str], texts: Sequence[str]
) -> list[str]:
    """UTC+2 as +02:00. pandas would take it as POSIX does, for two hours behind UTC."""

    def offset(match: re.Match[str]) -> str:
        return f" {match[1] or '+'}{match[2] or '':0>2}:{match[3] or '00'}"

    texts = [_NAMED_OFFSET.sub(offset, plain(text)) for text in texts]
    examples: dict[bool, str] = {}
    for value, text in zip(values, texts, strict=True):
        if ":" not in text:
            continue
        if not (clock := _CLOCK.search(text)):
            cause = "has no time zone that lmtl knows; write an offset, such as +02:00 or UTC+2"
            raise table.error_at(name, value, cause)
        examples.setdefault(bool(clock["zone"]), value)
    if len(examples) > 1:
        raise table.error_at(name, examples[False], "has no time zone, unlike the column's others")
    return texts


def _without_zone(text: str) -> str:
    clock = _CLOCK.search(text)
    return text[: clock.start("zone")].rstrip() if clock and clock["zone"] else text


def _year_first(
    table: CellTable, name: str, values: Sequence[str], order: DateOrder | None
) -> list[str]:
    """The values with each date like 31/01/2024 rewritten, all in one order of day and month."""
    matches = {value: match for value in values if (match := _YEAR_LAST.fullmatch(value))}
    rewritten = {}
    for value, match in matches.items():
        first, _, second, year, clock = match.groups()
        day, month = (first, second) if order == "day-first" else (second, first)
        if int(month) > 12:
            raise table.error_at(name, value, f"is not a {order} date like the column's others")
        century = "" if len(year) == 4 else "20" if int(year) < 69 else "19"  # as strptime has it
        rewritten[value] = f"{century}{year}-{month:0>2}-{day:0>2}{clock}"
    return [rewritten.get(value, value) for value in values]
