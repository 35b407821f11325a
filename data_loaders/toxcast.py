"""Organ toxicity in animal studies, from in-vitro assays and chemical structure."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from lmtl.data_loaders.fetching import digests, fetch
from lmtl.data_loaders.parse_cache import Arrays, parse_once
from lmtl.data_loaders.subsets import positions_of
from lmtl.errors import InputError
from lmtl.parameters import Count, CountOrZero
from lmtl.task_data import TaskData


def toxcast(
    *, endpoints: Sequence[str] | None = None, n_tasks: Count | None = None, seed: CountOrZero = 0
) -> TaskData:
    """All endpoints, or those named; `n_tasks` then draws that many of them at random."""
    files = fetch("toxcast")
    arrays = parse_once(_toxcast_sheets, files)
    names = tuple(arrays["endpoints"].tolist())
    data = TaskData(arrays["X"], arrays["y"], task_names=names, sources=digests(files))
    chosen = range(len(names)) if endpoints is None else positions_of("endpoints", endpoints, names)
    data = _keep_tasks(data, list(chosen))
    if n_tasks is None:
        return data
    if n_tasks > data.n_tasks:
        raise InputError(f"n_tasks is {n_tasks}, but there are only {data.n_tasks} endpoints")
    return _draw_tasks(data, n_tasks, seed)


def _draw_tasks(data: TaskData, n_tasks: int, seed: int) -> TaskData:
    chosen = np.random.default_rng(seed).choice(data.n_tasks, n_tasks, replace=False)
    return replace(_keep_tasks(data, sorted(chosen)), redraw=partial(_draw_tasks, data, n_tasks))


def _keep_tasks(data: TaskData, columns: list[int]) -> TaskData:
    y = data.y[:, columns]
    has_label = ~np.isnan(y).all(axis=1)
    return replace(
        data,
        inputs=np.ascontiguousarray(data.inputs[has_label]),
        y=np.ascontiguousarray(y[has_label]),
        task_names=tuple(data.task_names[column] for column in columns),
    )


def _toxcast_sheets(paths: Sequence[Path]) -> Arrays:
    """A blank is a missing label among the outcomes, and 0 among the assays and chemotypes."""
    outcomes, *inputs = (pd.read_excel(path, index_col=0) for path in paths)
    features = pd.concat(inputs, axis=1, join="inner").fillna(0)
    chemicals = outcomes.index.intersection(features.index).sort_values()
    return {
        "X": features.loc[chemicals].to_numpy(np.float64),
        "y": outcomes.loc[chemicals].to_numpy(np.float64),
        "endpoints": np.array([name.replace(":", " ") for name in outcomes.columns]),
    }
