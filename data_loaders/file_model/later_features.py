"""Features that a first file was too small to show, found and filled in from all rows so far."""

from dataclasses import replace

import numpy as np

from lmtl.arrays import FloatArray
from lmtl.data_loaders.file_model.examples import Examples
from lmtl.data_loaders.user_files.cells.table import CellTable
from lmtl.data_loaders.user_files.date_features import find_date_style, read_local_dates
from lmtl.data_loaders.user_files.further_file import with_new_features
from lmtl.data_loaders.user_files.inputs import RawInputs, learn_spellings, read_inputs
from lmtl.data_loaders.user_files.layout import DateOrder, DateStyle, FileLayout
from lmtl.data_loaders.user_files.roles import only_value
from lmtl.data_loaders.user_files.spare import SpareColumns


def with_woken_columns(
    rows: Examples, spare: SpareColumns, every: CellTable, order: DateOrder | None
) -> tuple[Examples, SpareColumns]:
    """With those of the spare columns that now make features. Further files may lack them."""
    free = (name for name in spare.cells if name not in spare.named)
    varied = {name: "" for name in free if only_value(every, name) is None}
    if not varied:
        return rows, spare
    found = with_new_features(every, replace(rows.layout, features={}, idle=varied), order)
    if not found.features:
        return rows, spare
    woken = found.used_columns
    dates = {n: read_local_dates(every, n, found.dates[n], None) for n in woken if n in found.dates}
    cells = {name: each for name, each in spare.cells.items() if name not in woken}
    spare = replace(spare, cells=cells, named=(*spare.named, *woken), dates=spare.dates | dates)
    found = replace(found, idle={}, optional=(*found.optional, *woken))
    return _with_features(rows, found, every), spare


def with_new_cycles(rows: Examples, spare: SpareColumns) -> Examples:
    """With the season, weekday or hour, once the dates go round them."""
    for name, times in spare.dates.items():
        layout, known = rows.layout, date_style(rows.layout, name)
        has_trend = name != layout.time or "trend" in known.parts
        cells = np.where(np.isnat(times), "", np.datetime_as_string(times, "s")).tolist()
        table = CellTable("the dates", {name: cells}, list(range(len(cells))))
        shown = find_date_style(table, name, None, has_trend=has_trend)
        if new := tuple(part for part in shown.parts if part not in known.parts):
            style = replace(shown, order=known.order, parts=known.parts + new)
            features = replace(style, parts=new).features(name)
            optional = layout.optional if has_trend or layout.lags else (*layout.optional, name)
            dates = layout.dates | {name: style}
            found = replace(layout, features=features, dates=dates, optional=optional)
            rows = _with_features(rows, found, table)
    return rows


def date_style(layout: FileLayout, name: str) -> DateStyle:
    """The layout has none for a time column that gives no feature yet."""
    return layout.dates.get(name, DateStyle(layout.date_order, (), (0, 0)))


def _with_features(rows: Examples, found: FileLayout, table: CellTable) -> Examples:
    """`found` is the rows' layout, but lists only the further features, which the table gives."""
    parsed: dict[str, FloatArray] = {}
    found = learn_spellings(table, found, parsed)
    old, new = rows.inputs, read_inputs(table, found, parsed)
    numbers = np.hstack([old.numbers, new.numbers])
    inputs = RawInputs(numbers, old.categories + new.categories, old.words + new.words)
    layout = replace(found, features=rows.layout.features | found.features)
    return replace(rows, inputs=inputs, layout=layout)
