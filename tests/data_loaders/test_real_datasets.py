import numpy as np
import pytest

from lmtl.arrays import as_matrix
from lmtl.data_loaders import load
from lmtl.data_loaders.catalog import DATASETS

pytestmark = pytest.mark.real_data


@pytest.mark.parametrize(
    ("name", "shape", "n_tasks", "mean_label"),
    [
        ("mnist", (60_000, 784), 10, 0.1),
        ("small-mnist", (2000, 87), 10, 0.1),
        ("usps", (2000, 64), 10, 0.1),
        ("usps-raw", (9298, 256), 10, 0.1),
        ("toxcast", (518, 1293), 35, 0.275),
        ("landmine", (14_820, 9), 29, 904 / 14_820),
        ("school", (15_362, 27), 139, 20.597),
        ("stock", (25_825, 16), 25, 34.676),
        ("spam", (6000, 152_543), 15, 0.5),
        ("sentiment", (31_250, 1_161_078), 22, 0.821),
    ],
)
def test_sizes(name, shape, n_tasks, mean_label):
    data = load(name)
    assert (data.X.shape, data.n_tasks) == (shape, n_tasks)
    assert np.nanmean(data.y) == pytest.approx(mean_label, abs=5e-4)
    assert as_matrix(data.X) is data.X
    assert list(data.sources) == [file.name for file in DATASETS[name].files]


def test_newsgroups():
    data = load("newsgroups")
    assert data.X.shape == (16_325, 61_188)
    assert as_matrix(data.X) is data.X
    train = ~data.held_out
    assert np.bincount(data.task_codes[train]).tolist() == [100] * 20
    assert np.bincount(data.task_codes[train], data.y[train]).tolist() == [50] * 20


def test_stocks_last_feature_is_the_week_before():
    data = load("stock")
    rows = data.tasks == "IBM"
    assert np.array_equal(data.X[rows][1:, -1], data.y[rows][:-1])
    assert data.time[rows][[0, -1]].astype(str).tolist() == ["1995-03-24", "2014-12-31"]


def test_sentiment_original():
    data = load("sentiment-original", domains=["baby", "apparel"])
    assert (data.n_rows, data.task_names) == (3822, ("baby", "apparel"))
