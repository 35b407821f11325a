import numpy as np
import pandas as pd
import pytest

from lmtl import make_learner
from lmtl.data_loaders.file_model import FileModel
from lmtl.data_loaders.user_files import read_rows, read_task_data
from lmtl.errors import InputError


def table(times):
    rows = np.arange(len(times))
    return pd.DataFrame({"t": "a", "y": rows % 2, "z": rows % 3, "d": times})


def read(frame, **options):
    return read_task_data(frame, task="t", targets="y", **options)


@pytest.mark.parametrize(
    ("step", "n_rows", "options", "parts"),
    [
        ("D", 4, {}, "trend"),
        ("D", 60, {}, "trend weekday"),
        ("D", 400, {}, "trend season weekday"),
        ("W", 60, {}, "trend season"),
        ("ME", 30, {}, "trend season"),
        ("YS", 30, {}, "trend"),
        ("h", 60, {}, "trend hour half-day"),
        ("12h", 60, {}, "trend weekday hour"),
        ("D", 400, {"time": "d"}, "weekday"),
        ("D", 800, {"time": "d"}, "season weekday"),
        ("D", 60, {"time": "d", "trend": True}, "trend weekday"),
        ("D", 60, {"time": "d", "drop": "d"}, ""),
        ("YS", 30, {"time": "d"}, ""),
    ],
)
def test_only_what_a_column_can_show(step, n_rows, options, parts):
    layout = read(table(pd.date_range("2020-01-01", periods=n_rows, freq=step)), **options).layout
    assert [part for style in layout.dates.values() for part in style.parts] == parts.split()
    assert layout.used_columns == ["z", "d"][: 1 + bool(parts)]


def test_a_worked_example_in_any_spelling():
    first = read(table(pd.date_range("2023-01-13", periods=1800, freq="5h")), missing="-1")
    for cell in (
        "2024-02-01 06:00",
        "1.2.2024 06:00",
        "Feb 1, 2024 6:00 am",
        "2024-02-01T06:00+09:00",
    ):
        inputs = read_rows(table([cell, ""]), first.layout, labelled=False).inputs
        assert inputs.numbers[0, 1:] == pytest.approx([19754.25, 0.51, 0.86, 1, 0, 0, -1], abs=0.01)
        assert np.array_equal(inputs.numbers[1, 1:], [np.nan, *[0] * 6], equal_nan=True)
        assert inputs.categories[0].tolist() == ["thu", ""]


def test_a_numeric_time_is_a_feature_by_choice():
    frame = table(np.arange(30))
    assert "d" not in read(frame, time="d").layout.features
    assert read(frame, time="d", trend=True).layout.features["d"] == "number"


def test_dates_that_cannot_be_read_are_skipped_with_the_remedy():
    frame = table(["01/02/2024", "03/02/2024", "05/02/2024"])
    assert "pass --date-order" in read(frame).notes[0]
    trend = read(frame, date_order="day-first").data.inputs.numbers[:, 1]
    assert np.diff(trend).tolist() == [2, 2]


def test_a_saved_model_carries_a_trend_and_a_weekend_into_later_files(tmp_path):
    days = pd.Series(pd.date_range("2020-01-01", periods=4000))
    frame = table(days).assign(y=np.arange(4000) / 100 + 5 * (days.dt.day_of_week > 4))
    FileModel.fit(make_learner("pooled"), read(frame[:200])).save(tmp_path / "model")
    model = FileModel.load(tmp_path / "model")
    soon, late = model.predict(frame[300:350]), model.predict(frame[3900:])
    assert np.abs(soon.prediction - frame.y[300:350]).max() < 0.3
    assert late.prediction.min() > soon.prediction.min()
    assert set(soon.warning) == set(late.warning) == {""}
    with pytest.raises(InputError, match="the column 'd' is blank in 50 of 50 rows"):
        model.predict(frame[:50].assign(d=None))


def test_predictions_do_not_need_the_time():
    frame = table(pd.date_range("2020-01-01", periods=60))
    model = FileModel.fit(make_learner("pooled"), read(frame, time="d"))
    assert len(model.predict(frame.drop(columns="d"))) == 60
    assert model.notes == ["Found no column 'd', so took it as blank."]
