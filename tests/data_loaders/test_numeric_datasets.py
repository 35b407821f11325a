"""The loaders of numbers, on tiny files in the publishers' formats."""

import gzip
import pickle
import struct
from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from lmtl import InputError
from lmtl.data_loaders import load, stock


def mat(**variables):
    savemat(buffer := BytesIO(), variables)
    return buffer.getvalue()


def cells(*blocks):
    array = np.empty((1, len(blocks)), dtype=object)
    for position, block in enumerate(blocks):
        array[0, position] = np.array(block, np.uint8)
    return array


def test_mnist(publish):
    images = struct.pack(">4i", 0x803, 3, 1, 2) + bytes([0, 255, 51, 0, 0, 102])
    labels = struct.pack(">2i", 0x801, 3) + bytes([7, 2, 7])
    publish("mnist/train-images-idx3-ubyte.gz", gzip.compress(images))
    publish("mnist/train-labels-idx1-ubyte.gz", gzip.compress(labels))
    data = load("mnist")
    assert data.X.tolist() == [[0, 1], [0.2, 0], [0, 0.4]]
    assert data.task_names == (2, 7)
    assert data.y.tolist() == [[0, 1], [1, 0], [0, 1]]
    assert len(data.sources) == 2
    assert load("mnist", pixels="raw").X.tolist() == [[0, 255], [51, 0], [0, 102]]


@pytest.mark.parametrize(("name", "file"), [("small-mnist", "mnist"), ("usps", "usps")])
def test_kang_splits_are_pooled(publish, name, file):
    variables = {}
    for value, (part, label) in enumerate([("train", 10), ("valid", 1), ("test", 10)]):
        variables |= {f"digit_{part}x": [[value, -1.5]], f"digit_{part}y": [[float(label)]]}
    publish(f"kang/split1_{file}_1000train.mat", mat(**variables))
    data = load(name)
    assert data.X.tolist() == [[0, -1.5], [1, -1.5], [2, -1.5]]
    assert data.task_names == (1, 10)
    assert data.y[:, 1].tolist() == [1, 0, 1]


def test_usps_raw(publish):
    publish("usps/zip.train.gz", gzip.compress(b"6.0000 -1 0.5 \n5.0000 1 1 \n"))
    publish("usps/zip.test.gz", gzip.compress(b"6 0 -1\n"))
    data = load("usps-raw")
    assert data.X.tolist() == [[-1, 0.5], [1, 1], [0, -1]]
    assert data.y.tolist() == [[0, 1], [1, 0], [0, 1]]


def test_digits():
    data = load("digits")
    assert (data.X.shape, data.X.max(), data.y.shape) == ((1797, 64), 1, (1797, 10))
    assert data.y[:3].argmax(axis=1).tolist() == [0, 1, 2]


def test_landmine(publish):
    content = mat(feature=cells([[1, 2], [3, 4]], [[5, 6]]), label=cells([[0], [1]], [[1]]))
    publish("landmine/landminedata.mat", content)
    data = load("landmine")
    assert data.X.tolist() == [[1, 2], [3, 4], [5, 6]]
    assert (data.y.tolist(), data.tasks.tolist()) == ([0, 1, 1], [1, 1, 2])


def test_school_loses_its_constant_and_its_bytes_become_floats(publish):
    publish("school/school.mat", mat(X=cells([[200, 1]], [[9, 1]]), Y=cells([[70]], [[3]])))
    data = load("school")
    assert (data.X * 2).tolist() == [[400], [18]]
    assert (data.problem, (-data.y).tolist()) == ("regression", [-70, -3])


def test_stock_takes_each_weeks_last_close(publish, monkeypatch):
    days = np.arange("1994-11-01", "1995-04-08", dtype="M8[D]")
    days = days[np.is_busday(days, holidays=["1994-12-09"])]
    price = (days - np.datetime64("1994-12-01")).astype(float)
    closes = np.column_stack([price + 1000, price, np.where(price == 4, np.nan, price)])

    def parse(_):
        return {"days": days, "closes": closes, "companies": np.array(["Z", "B", "A"])}

    monkeypatch.setattr(stock, "_daily_closes", parse)
    publish("stock/DJ_const.rda", b"")
    data = load("stock")
    assert data.tasks.tolist() == ["B"] * 3 + ["Z"] * 3
    assert data.X[0].tolist() == [1, 7, *range(15, 107, 7)]
    assert data.y.tolist() == [113, 120, 127, 1113, 1120, 1127]
    assert data.X[1, -1] == data.y[0]
    assert data.time.astype(str).tolist() == ["1995-03-24", "1995-03-31", "1995-04-07"] * 2


@pytest.fixture
def toxcast_files(publish):
    gap = np.nan
    sheets = {
        "S1": pd.DataFrame(
            {
                "CHR:Liver": [1, gap, gap, 0, 1],
                "SUB:Adrenal Gland": [gap, 0, gap, 1, 1],
                "MGR:Brain": [0, 1, gap, gap, 1],
            },
            list("abcde"),
        ),
        "S2": pd.DataFrame({"assay": [1, 1, gap, 1, 1]}, list("dcbae")),
        "S4": pd.DataFrame({"chemotype": [gap, 1, 1, 1]}, list("abcd")),
    }
    for name, sheet in sheets.items():
        sheet.to_excel(buffer := BytesIO())
        publish(f"toxcast/{name}.xlsx", buffer.getvalue())


def test_toxcast_keeps_missing_labels_missing(toxcast_files):
    data = load("toxcast")
    assert data.task_names == ("CHR Liver", "SUB Adrenal Gland", "MGR Brain")
    assert data.X.tolist() == [[1, 0], [0, 1], [1, 1]]
    np.testing.assert_array_equal(data.y, [[1, np.nan, 0], [np.nan, 0, 1], [0, 1, np.nan]])
    liver = load("toxcast", endpoints=["CHR Liver"])
    assert (liver.X.tolist(), liver.y.tolist()) == ([[1, 0], [1, 1]], [[1], [0]])


def test_toxcast_redraws_its_tasks(toxcast_files):
    redraw = pickle.loads(pickle.dumps(load("toxcast", n_tasks=1).redraw))
    names = [redraw(seed).task_names for seed in range(12)]
    assert names == [load("toxcast", n_tasks=1, seed=seed).task_names for seed in range(12)]
    assert len(set(names)) == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"endpoints": ["CHR:Liver"]}, "did you mean 'CHR Liver'"),
        ({"endpoints": "CHR Liver"}, "must be a list"),
        ({"endpoints": []}, "must be a list"),
        ({"endpoints": ["CHR Liver"] * 2}, "more than once"),
        ({"n_tasks": 4}, "only 3 endpoints"),
    ],
)
def test_toxcast_refuses_bad_subsets(toxcast_files, options, message):
    with pytest.raises(InputError, match=message):
        load("toxcast", **options)
