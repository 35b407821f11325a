from itertools import count

import numpy as np
import pandas as pd
import pytest

from lmtl import make_learner
from lmtl.data_loaders.user_files import read_task_data
from lmtl.experiments.file_model import FileModel


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def table(rng):
    """Rows of three sites, in which y is 3x and a little noise. Keywords add or replace columns."""

    def table(n_rows=120, **columns):
        x = rng.normal(size=n_rows)
        usual = {"site": np.resize(["north", "south", "east"], n_rows), "x": x}
        return pd.DataFrame(usual | {"y": 3 * x + rng.normal(size=n_rows) / 10} | columns)

    return table


@pytest.fixture
def file(workspace):
    numbers = count()

    def file(frame):
        path = workspace / f"{next(numbers)}.csv"
        frame.to_csv(path, index=False)
        return path

    return file


@pytest.fixture
def fit(file):
    def fit(frame, learner="stl", **options):
        read = read_task_data(file(frame), **{"task": "site", "targets": ["y"]} | options)
        return FileModel.fit(make_learner(learner), read)

    return fit
