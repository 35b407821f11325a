"""Landmine and school, which come as MATLAB cell arrays with one cell a task."""

import numpy as np
from scipy.io import loadmat

from lmtl.data_loaders.fetching import digests, fetch
from lmtl.labels import Problem
from lmtl.task_data import TaskData


def landmine() -> TaskData:
    return _stack_cells("landmine", "feature", "label", "classification", slice(None))


def school() -> TaskData:
    # The last column is a constant, and learners fit their own intercepts.
    return _stack_cells("school", "X", "Y", "regression", slice(-1))


def _stack_cells(name: str, inputs: str, targets: str, problem: Problem, keep: slice) -> TaskData:
    files = fetch(name)
    variables = loadmat(files[0].path)
    blocks = variables[inputs].ravel()
    return TaskData(
        np.ascontiguousarray(np.vstack(blocks)[:, keep], np.float64),
        np.vstack(variables[targets].ravel()).ravel().astype(np.float64),
        np.repeat(np.arange(1, len(blocks) + 1), [len(block) for block in blocks]),
        problem=problem,
        sources=digests(files),
    )
