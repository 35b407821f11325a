"""A company's weekly closing price, from its closes of the sixteen weeks before."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from lmtl.data_loaders.fetching import digests, fetch
from lmtl.data_loaders.lag_windows import lag_windows
from lmtl.data_loaders.parse_cache import Arrays, parse_once
from lmtl.data_loaders.r_tables import r_tables
from lmtl.task_data import TaskData

FIRST_DAY, LAST_DAY = np.datetime64("1994-12-01"), np.datetime64("2014-12-31")
N_COMPANIES = 25
N_LAGS = 16


def stock() -> TaskData:
    files = fetch("stock")
    daily = parse_once(_daily_closes, files)
    in_period = (daily["days"] >= FIRST_DAY) & (daily["days"] <= LAST_DAY)
    days, closes = daily["days"][in_period], daily["closes"][in_period]
    by_name = np.argsort(daily["companies"])
    chosen = by_name[np.isfinite(closes[:, by_name]).all(axis=0)][:N_COMPANIES]
    weeks = (days - np.datetime64("1970-01-05")).astype(np.int64) // 7  # from a Monday
    ends_week = np.append(weeks[1:] != weeks[:-1], True)
    windows, later = (each[:, :-1] for each in lag_windows(closes[ends_week][:, chosen].T, N_LAGS))
    return TaskData(
        windows.reshape(-1, N_LAGS).copy(),
        later.flatten(),
        np.repeat(daily["companies"][chosen], windows.shape[1]),
        problem="regression",
        time=np.tile(days[ends_week][N_LAGS:], len(chosen)),
        sources=digests(files),
    )


def _daily_closes(paths: Sequence[Path]) -> Arrays:
    closes = r_tables(paths[0].read_bytes())["DJ_const"]
    return {
        "closes": closes.to_numpy(np.float64),
        "companies": np.asarray(closes.columns, str),
        "days": closes.index.to_numpy().astype("M8[D]"),
    }
