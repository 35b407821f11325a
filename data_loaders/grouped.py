"""Loads a table of `GROUPED_FILES`, through the reader of users' own files."""

from dataclasses import replace

import numpy as np

from lmtl.data_loaders.fetching import digests, fetch
from lmtl.data_loaders.grouped_files import GROUPED_FILES
from lmtl.data_loaders.user_files import read_task_data
from lmtl.errors import InputError
from lmtl.parameters import Count, CountOrZero
from lmtl.task_data import TaskData


def grouped(
    name: str,
    /,
    *,
    max_rows: Count | None = None,
    max_tasks: Count | None = None,
    seed: CountOrZero = 0,
) -> TaskData:
    """All tasks, or as many whole tasks, drawn at random, as both limits allow."""
    files, file = fetch(name), GROUPED_FILES[name]
    data = read_task_data(
        files[0].path,
        task=file.task,
        targets=[file.target],
        problem=file.problem,
        drop=["rownames", *file.drop],
        categorical=file.categorical,
        numeric=file.numeric,
        group=file.group,
    ).data
    data = replace(
        data,
        y=np.log(data.y) if file.log_target else data.y,
        # The reader would take pupils' numbers, which start again in each school, for subjects.
        groups=data.groups if file.group else None,
        sources=digests(files),
    )
    return _some_tasks(data, max_rows or data.n_rows, max_tasks, seed)


def _some_tasks(data: TaskData, max_rows: int, max_tasks: int | None, seed: int) -> TaskData:
    assert data.task_codes is not None
    order = np.random.default_rng(seed).permutation(data.n_tasks)
    totals = np.cumsum(np.bincount(data.task_codes)[order])
    if totals[1] > max_rows:
        raise InputError(f"max_rows is {max_rows}, but two tasks need {totals[1]} rows")
    is_kept = np.isin(data.task_codes, order[totals <= max_rows][:max_tasks])
    return replace(data.take(np.flatnonzero(is_kept)), task_names=())
