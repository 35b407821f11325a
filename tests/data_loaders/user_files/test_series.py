import numpy as np
import pandas as pd
import pytest

from lmtl import make_learner
from lmtl.data_loaders.file_model import FileModel
from lmtl.data_loaders.user_files import read_task_data
from lmtl.errors import InputError
from lmtl.experiments import run
from lmtl.experiments.analysis.lookup import Lookup
from lmtl.experiments.analysis.sharing import Answer, rulings
from lmtl.experiments.evaluate.sampling import SplitRule, draw_rows

WIDE = "day,a,b\n5,50,7\n4,40,6\n3,30,\n2,20,4\n1,10,\n"


def waves(n_rows):
    steps = np.arange(n_rows)
    days = pd.date_range("2020-01-05", periods=n_rows, freq="W")
    return pd.DataFrame({"day": days, "a": np.sin(steps / 2), "b": np.cos(steps / 2)})


def test_a_worked_example_with_gaps_and_the_newest_first(read):
    user = read(WIDE, task=None, targets="*", time="day", lags=2, problem="regression")
    data = user.data
    rows = zip(data.tasks, data.time, data.inputs.numbers.tolist(), data.y, strict=True)
    assert list(rows) == [
        ("a", 2, [20, 10], 30),
        ("a", 3, [30, 20], 40),
        ("b", 3, [4, 4], 6),
        ("a", 4, [40, 30], 50),
        ("b", 4, [6, 4], 7),
    ]
    assert user.row_numbers == (5, 4, 4, 3, 3)


def test_one_row_for_each_series_and_time_gives_the_same():
    wide = waves(30)
    long = wide.melt("day").sample(frac=1, random_state=0).sort_values("variable")
    options = {"time": "day", "lags": 3, "horizon": 2}
    expected = read_task_data(wide, targets=["a", "b"], **options).data
    found = read_task_data(long, task="variable", targets="value", **options).data
    assert np.array_equal(found.X, expected.X) and np.array_equal(found.y, expected.y)


@pytest.mark.parametrize("horizon", [1, 4])
def test_no_training_label_is_later_than_a_test_forecast_starts(horizon):
    clock = pd.DataFrame({"a": np.arange(80.0), "b": np.arange(80.0)})
    data = read_task_data(clock, targets="*", lags=3, horizon=horizon).data
    for index in range(3):
        rule = SplitRule(chronological=True, n_periods=3)
        train, test = draw_rows(data, rule, index, np.random.default_rng(0))
        assert data.y[train].max() == data.inputs.numbers[test, 0].min()


def test_a_saved_model_forecasts_from_the_last_rows_and_learns_on(tmp_path):
    frame = waves(103)
    read = read_task_data(frame[:80], targets="*", time="day", lags=4, horizon=3)
    FileModel.fit(make_learner("pooled"), read).save(tmp_path / "model")
    forecast = FileModel.load(tmp_path / "model").predict(frame[96:100])
    assert (forecast.task.tolist(), set(forecast.day)) == (["a", "b"], {frame.day[99]})
    assert forecast.prediction.tolist() == pytest.approx([frame.a[102], frame.b[102]], abs=0.05)
    model = FileModel.fit(make_learner("ella"), read)
    model.update(frame[74:].assign(c=-frame.a), "*", time="day", lags=4, horizon=3)
    assert model.layout.task_names == ("a", "b", "c")
    with pytest.raises(InputError, match="no series has the 4 rows that its lags need"):
        model.predict(frame[:3])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"horizon": 2, "time": "day"}, "--horizon needs --lags"),
        ({"lags": 0}, "lags must be an integer"),
        ({"lags": 2}, "pass --time day"),
        ({"lags": 2, "time": "day"}, "row 9: a series has the time '2020-03-01' twice"),
    ],
)
def test_refusals(options, message):
    frame = waves(9)
    with pytest.raises(InputError, match=message):
        read_task_data(pd.concat([frame, frame[-1:]]), targets=["a", "b"], **options)


def test_a_run_gives_the_error_of_repeating_the_last_value():
    lines = pd.DataFrame({"a": np.arange(40.0), "b": np.arange(40.0) * 7})
    quick = {"learners": "last-value", "no_verdict": True, "splits": 2, "n_jobs": 1}
    scores = run(data=lines, targets="*", lags=2, horizon=3, **quick).scores
    # Every step is wrong by 3 or by 21, and each period has 9 of both.
    assert scores.query("metric == 'rmse'")["value"].tolist() == pytest.approx([15, 15])


def test_a_saved_model_repeats_the_last_value_however_far_it_has_gone(tmp_path):
    frame = waves(40).assign(shop=["open", "shut"] * 20)
    read = read_task_data(frame, targets=["a", "b"], time="day", lags=3)
    FileModel.fit(make_learner("last-value"), read).save(tmp_path / "m.lmtl")
    later = frame.tail(3).assign(a=[1, 2, 500.0], b=[0, 0, -7.0])
    assert FileModel.load(tmp_path / "m.lmtl").predict(later)["prediction"].tolist() == [500, -7]


@pytest.mark.parametrize("is_predictable", [False, True])
def test_only_beating_the_last_value_counts_as_learning(is_predictable, tmp_path):
    steps = np.random.default_rng(0).normal(size=(120, 4))
    values = np.sin(np.arange(120))[:, None] + steps / 20 if is_predictable else steps.cumsum(0)
    pd.DataFrame(100 + values, columns=[*"abcd"]).to_csv(tmp_path / "s.csv", index=False)
    spec = tmp_path / "s.toml"
    spec.write_text(
        'splits = 4\ncolumns = ["trivial", "independent", "pooled"]\n'
        '[sharing]\nfloor = "trivial"\nbaseline = "independent"\ncontrols = []\n'
    )
    done = run(spec, data=tmp_path / "s.csv", targets="*", lags=3, n_jobs=1)
    (ruling,) = rulings(Lookup(done))
    assert ruling.has_learned == is_predictable
    assert is_predictable or (ruling.floor, ruling.answer) == ("last-value", Answer.NOTHING_LEARNED)
    assert (ruling.sharers, ruling.controls) == (["pooled"], ["independent"])


@pytest.mark.parametrize("task", [None, "shop"])
def test_a_kept_series_has_the_cell_that_the_forecast_starts_from(task, tmp_path):
    (path := tmp_path / "s.csv").write_text("shop,n\n" + "".join(f"a,{n}.50\n" for n in range(9)))
    read = read_task_data(path, task=task, targets="n", lags=2)
    found = FileModel.fit(make_learner("trivial"), read).predict(path, keep=["n"])
    assert found["n"].tolist() == [f"{n}.50" for n in range(1, 9)]


def test_a_series_of_words_is_refused_for_that_reason():
    with pytest.raises(InputError, match="--lags forecasts numbers only"):
        read_task_data(pd.DataFrame({"a": ["up", "down", "up"] * 4}), targets="a", lags=2)
