"""The features that a column of dates gives: trend, season, weekday and hour."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from lmtl.arrays import AnyArray, FloatArray
from lmtl.data_loaders.user_files.cells.date_cells import find_date_order, read_dates
from lmtl.data_loaders.user_files.cells.number_column import NumberColumn
from lmtl.data_loaders.user_files.cells.table import CellTable
from lmtl.data_loaders.user_files.layout import DateOrder, DateStyle, FileLayout

_YEAR, _WEEK = 365.2425, 7
#: From the Thursday that days are counted from; the last is for a gap.
_WEEKDAYS = np.array(["thu", "fri", "sat", "sun", "mon", "tue", "wed", ""], object)
#: Each wave's period in days. Two for the hour, as many things peak twice a day.
_WAVES = {"season": _YEAR, "hour": 1.0, "half-day": 0.5}


def find_date_style(
    table: CellTable, name: str, order: DateOrder | None, *, has_trend: bool = True
) -> DateStyle:
    """A cycle counts if the dates go round it. Where a trend is not wanted, twice round: the
    earlier half of the rows must show it, or it would be a trend under another name."""
    order = order or find_date_order(table, name)
    times = pd.DatetimeIndex(read_dates(table, name, order, local=True)).dropna().unique()
    dates, days = times.normalize().unique(), _days(times.to_numpy())
    # Without the extremes, which may be stand-ins such as 1900-01-01.
    span = np.ptp(np.quantile(days, [0.01, 0.99], method="nearest")) / (1 if has_trend else 2)
    is_monthly = dates.day.nunique() == 1 or dates.is_month_end.all()
    n_hours = times.hour.nunique() if span >= 0.5 else 0
    is_shown = {
        "trend": has_trend and len(times) > 1,
        "season": span >= 0.9 * _YEAR and dates.month.nunique() > 1,
        "weekday": span >= _WEEK - 1 and dates.day_of_week.nunique() > 1 and not is_monthly,
        "hour": n_hours > 1,
        "half-day": n_hours > 4,
    }
    parts = tuple(part for part in is_shown if is_shown[part])
    return DateStyle(order, parts, (float(days.min()), float(days.max())))


def features_of(name: str, style: DateStyle, times: AnyArray) -> dict[str, AnyArray]:
    """Each feature's values at these times. A gap is at the centre of each cycle."""
    days = _days(times)
    first, last = style.days
    values: list[AnyArray] = []
    for part in style.parts:
        if part == "trend":  # it goes on for as long again as it has been seen, and then stays
            values.append(days.clip(2 * first - last, 2 * last - first))
        elif part == "weekday":
            values.append(_WEEKDAYS[np.nan_to_num(np.floor(days) % _WEEK, nan=-1).astype(int)])
        else:
            angles = 2 * np.pi * (days / _WAVES[part] % 1)
            # Rounded, so that a wave that does not vary is not scaled up from rounding errors.
            values += [np.nan_to_num(wave(angles)).round(6) for wave in (np.sin, np.cos)]
    return dict(zip(style.features(name), values, strict=True))


def with_date_features(
    table: CellTable, layout: FileLayout, order: DateOrder | None = None
) -> CellTable:
    """The table with a column for each feature of the layout's dates that it lacks."""
    added: dict[str, Sequence[str]] = {}
    for name, style in layout.dates.items():
        if style.features(name).keys() & (layout.features.keys() - table.derived):
            for feature, values in features_of(
                name, style, read_local_dates(table, name, style, order)
            ).items():
                added[feature] = values.tolist() if values.dtype == object else NumberColumn(values)
    return table.with_derived(added) if added else table


def with_later_dates(table: CellTable, layout: FileLayout, order: DateOrder | None) -> FileLayout:
    """The layout whose trends reach to this table's dates."""
    dates = {}
    for name, style in layout.dates.items():
        days = np.append(_days(read_local_dates(table, name, style, order)), style.days)
        dates[name] = replace(style, days=(float(np.nanmin(days)), float(np.nanmax(days))))
    return replace(layout, dates=dates)


def read_local_dates(
    table: CellTable, name: str, style: DateStyle, order: DateOrder | None
) -> AnyArray:
    column = table.find(name)
    return read_dates(
        table, column, order or find_date_order(table, column, style.order), local=True
    )


def _days(times: AnyArray) -> FloatArray:
    return np.asarray((times - np.datetime64("1970-01-01")) / np.timedelta64(1, "D"))
