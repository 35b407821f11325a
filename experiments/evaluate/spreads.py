"""The size of each task's target, by which errors in different units are made comparable."""

import numpy as np
import pandas as pd
from scipy.special import digamma, polygamma

from lmtl.arrays import FloatArray
from lmtl.task_data import TaskData


def target_spreads(data: TaskData) -> FloatArray:
    """Each task's standard deviation over all its rows. It serves scoring, never learning.

    A few rows can lie close by chance, and would then outweigh every other task. So each log
    variance moves towards the tasks' mean by the share of their scatter that sampling explains,
    and by two standard errors at most: a task in another unit keeps its own.
    """
    tasks = np.arange(data.n_tasks) if data.task_codes is None else data.task_codes
    targets = pd.Series(data.y.ravel()).groupby(np.broadcast_to(tasks, data.y.shape).ravel())
    found = targets.agg(["std", "count", "mean"]).reindex(range(data.n_tasks))
    std, count, mean = found.to_numpy().T
    varies = std > 1e-12 * np.abs(mean)
    if not varies.any():
        return np.ones(data.n_tasks)
    half_df = (count[varies] - 1) / 2
    logs = 2 * np.log(std[varies]) - digamma(half_df) + np.log(half_df)
    noise = polygamma(1, half_df)
    centre = np.average(logs, weights=1 / noise)
    scatter = max(0.0, np.average((logs - centre) ** 2 - noise, weights=1 / noise))
    limit = 2 * np.sqrt(noise)
    spreads = np.full(data.n_tasks, centre)
    spreads[varies] = logs + np.clip((centre - logs) * noise / (noise + scatter), -limit, limit)
    return np.asarray(np.exp(spreads / 2))
