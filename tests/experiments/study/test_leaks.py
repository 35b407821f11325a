"""From a user's file to its splits: nothing leaks, nothing is dropped, and the run says how."""

import numpy as np
import pandas as pd
import pytest

from lmtl import InputError
from lmtl.experiments import read_run, run
from lmtl.task_data import TaskData
from tests.experiments.samples import frame_of, task_data, write


@pytest.fixture(autouse=True)
def no_figures(workspace, monkeypatch):
    monkeypatch.setattr("lmtl.experiments.runner.write_renderings", lambda run, folder: None)


#: It scores 1 wherever a test row's like is among the training rows of any task.
MEMORY = """
from sklearn.neighbors import KNeighborsClassifier

class Memory(KNeighborsClassifier):
    def fit(self, X, y, tasks):
        return super().fit(X, y)

    def predict_proba(self, X, tasks):
        return super().predict_proba(X)
"""


def coin_flips(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(n_rows, 8)).round(3)).add_prefix("x")
    return frame.assign(site=np.arange(n_rows) % 4, outcome=rng.choice(["yes", "no"], n_rows))


def visits(name="patient_id", n_patients=200):
    frame = coin_flips(n_patients).assign(**{name: [f"P{i}" for i in range(n_patients)]})
    frame = frame.loc[frame.index.repeat(4)].reset_index(drop=True)
    return frame.assign(x0=np.random.default_rng(1).normal(size=len(frame)).round(3))


def compare(frame, learners=("trivial",), **options):
    frame.to_csv("rows.csv", index=False)
    options = {"task": "site", "target": "outcome", "splits": 3, "export": True} | options
    return run(data="rows.csv", learners=learners, no_verdict=True, n_jobs=1, out="out", **options)


def memory_s_auc(frame, **options):
    write("memory.py", MEMORY)
    done = compare(frame, ["memory.py::Memory:n_neighbors=1"], **options)
    return done.scores.query("metric == 'auc'")["value"].mean()


def parts(frame):
    """For each split, the training rows and the test rows. The header is the file's row 1."""
    rows = pd.read_csv("out/splits.csv")
    return [
        [frame.iloc[each.query("part == @part")["row"] - 2] for part in ("train", "test")]
        for _, each in rows.groupby("split")
    ]


def said():
    info = read_run("out").info.datasets[0]
    return " ".join(info.description + info.caveats)


LEAKY = {
    "copies": pd.concat([coin_flips(200)] * 6),
    "copies across tasks": pd.concat([coin_flips(300), coin_flips(300).eval("site = 3 - site")]),
    "patients": visits(),
    "patients by a plain name": visits("subject#"),
    "patients by a bare name": visits("Patient"),
}


@pytest.mark.parametrize("case", LEAKY)
def test_coin_flips_cannot_be_learned_and_no_row_is_dropped(case):
    frame = LEAKY[case]
    assert memory_s_auc(frame) == pytest.approx(0.5, abs=0.08)
    for train, test in parts(frame):
        assert len(train) + len(test) == len(frame)
        assert len(train) / len(frame) == pytest.approx(0.7, abs=0.03)
    assert "--no-group" in said()
    assert memory_s_auc(frame, no_group=True) > 0.8


def test_a_dropped_id_still_groups_and_any_column_can():
    assert memory_s_auc(visits(), drop=["patient_id"]) < 0.6
    assert memory_s_auc(visits("ward"), group="ward") < 0.6
    assert "same 'ward' (200 values)" in said()
    assert "Categories" not in said()


def test_groups_from_python_are_kept_together():
    frame, _ = visits(), write("memory.py", MEMORY)
    X, y = frame.filter(like="x"), frame["outcome"] == "yes"
    data = TaskData(X, y, frame["site"], groups=frame["patient_id"])
    done = run(data=data, learners=["memory.py::Memory:n_neighbors=1"], splits=3, n_jobs=1)
    assert done.scores.query("metric == 'auc'")["value"].mean() < 0.6
    assert done.info.datasets[0].unit == "groups"


def test_rows_that_are_equal_by_chance_are_all_used_and_not_grouped():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"site": rng.integers(4, size=3000), "hour": rng.integers(18, size=3000)})
    frame["route"] = [f"r{each}" for each in rng.zipf(1.5, 3000) % 40]
    frame["outcome"] = (rng.random(3000) < 0.03).astype(int)
    assert compare(frame).info.datasets[0].unit == "rows"
    for train, test in parts(frame):
        assert len(train) + len(test) == 3000
        assert test["outcome"].mean() == pytest.approx(frame["outcome"].mean(), abs=0.005)


def test_an_id_that_would_leave_nothing_to_split_does_not_group():
    frame = coin_flips(200).eval("region_id = site // 2")
    assert compare(frame).info.datasets[0].unit == "rows"
    assert "not grouped by 'region_id'" in said()
    with pytest.raises(InputError, match="--new-tasks"):
        compare(frame, group="region_id")


GOOD = frame_of(task_data(6, 40))
IS_TEST = np.arange(240) % 4 == 0


@pytest.mark.parametrize(
    ("name", "train", "test"),
    [
        ("part", "Train", "test"),
        ("is_train", 1, 0),
        ("is_test", False, True),
        ("p", "train", "dev"),
    ],
)
def test_a_column_that_marks_the_parts_is_no_feature_and_can_split(name, train, test):
    frame = GOOD.assign(**{name: np.where(IS_TEST, test, train)})
    compare(frame)
    assert f"Skipped the column '{name}', which marks training and test rows" in said()
    compare(frame, split_column=name, splits=None)
    [(trained, tested)] = parts(frame)
    assert (len(trained), tested.index.tolist()) == (180, np.flatnonzero(IS_TEST).tolist())


def test_a_train_that_runs_on_rails_is_a_feature():
    compare(GOOD.assign(by=np.where(IS_TEST, "train", "bus"), test=IS_TEST.astype(int)))
    assert "Skipped" not in said()


def test_a_test_file_scores_as_the_same_rows_marked_by_a_column():
    frame = pd.concat([GOOD[~IS_TEST].assign(part="train"), GOOD[IS_TEST].assign(part="test")])
    marked = compare(frame, ["pooled"], split_column="part", splits=None).scores
    GOOD[IS_TEST].iloc[:, ::-1].to_csv("later.csv", index=False)
    by_file = compare(GOOD[~IS_TEST], ["pooled"], test="later.csv", splits=None)
    assert "--test later.csv" in by_file.info.command
    aucs = [each.query("metric == 'auc'")["value"].item() for each in (marked, by_file.scores)]
    assert aucs[0] == aucs[1] > 0.85


def test_a_spec_finds_its_test_file_beside_itself():
    spec = """
        columns = ["trivial"]
        [datasets.mine]
        file = "a.csv"
        options = { task = "site", targets = ["outcome"], test = "b.csv" }
    """
    write("study/mine.toml", spec)
    GOOD[~IS_TEST].to_csv("study/a.csv", index=False)
    GOOD[IS_TEST].to_csv("study/b.csv", index=False)
    run("study/mine.toml", n_jobs=1, out="out", export=True)
    assert pd.read_csv("out/splits.csv")["part"].value_counts().tolist() == [180, 60]


def test_nothing_is_learned_from_copies_of_a_test_file_s_rows():
    frame = coin_flips(400)
    frame[:150].to_csv("later.csv", index=False)
    assert memory_s_auc(frame, test="later.csv") < 0.6
    assert "sets aside 150 training and 0 test rows" in said()
    with pytest.raises(InputError, match="--no-group to use the split"):
        compare(frame[:150], test="later.csv")


def test_ids_that_start_again_in_the_test_file_are_no_subjects():
    GOOD[IS_TEST].assign(id=range(60)).to_csv("later.csv", index=False)
    done = compare(GOOD[~IS_TEST].assign(id=range(180)), test="later.csv")
    assert done.info.datasets[0].unit == "rows"


def test_a_task_that_only_the_test_file_has_is_scored():
    is_later = IS_TEST | (GOOD["site"] == "t5")
    GOOD[is_later].to_csv("later.csv", index=False)
    done = compare(GOOD[~is_later], ["pooled", "independent"], test="later.csv", splits=1)
    aucs = done.task_scores.query("metric == 'auc' and task == 't5'").set_index("learner")["value"]
    assert aucs["pooled"] > 0.85
    assert aucs["independent"] == 0.5
    assert "never saw" in done.info.columns["rows.csv"]["independent"].warnings[0]


def test_new_tasks_are_held_out_whole():
    done = compare(GOOD, ["pooled", "lilelopam", "pa"], new_tasks=True)
    assert not done.info.failures
    assert "--new-tasks" in done.info.command
    for train, test in parts(GOOD):
        assert (len(train), len(test)) == (160, 80)
        assert set(train["site"]).isdisjoint(test["site"])
    assert done.scores.query("metric == 'auc' and learner == 'pooled'")["value"].min() > 0.85


def test_new_tasks_are_not_given_away_by_copies_under_other_tasks():
    assert memory_s_auc(LEAKY["copies across tasks"], new_tasks=True) == 0.5
    for train, test in parts(LEAKY["copies across tasks"]):
        assert set(train["x1"] + 10 * train["x2"]).isdisjoint(test["x1"] + 10 * test["x2"])


@pytest.mark.parametrize("n_splits", [1, 3, 10])
def test_chronological_splits_end_at_the_last_row(n_splits):
    frame = GOOD.assign(day=np.tile(pd.date_range("2020-01-01", periods=40), 6))
    compare(frame, time="day", splits=n_splits)
    found = parts(frame)
    assert all(train["day"].max() < test["day"].min() for train, test in found)
    assert sum(len(test) for _, test in found) == 120
    assert found[-1][1]["day"].max() == frame["day"].max()
    assert "2020-01-21 to" in said()
    assert "2020-02-09." in said()
    for _, rows in found[0][0].groupby("site"):
        assert rows["day"].is_monotonic_increasing


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"group": "a", "no_group": True}, "contradict"),
        ({"test": "rows.csv", "split_column": "part"}, "give one"),
        ({"split_column": "part", "new_tasks": True}, "test rows of its own"),
        ({"split_column": "a"}, "row 2, column 'a'.* is none of train"),
        ({"group": "parts"}, "did you mean 'part'"),
        ({"task": None, "target": ["a", "b"], "new_tasks": True}, "needs a column"),
    ],
)
def test_options_that_cannot_make_a_split_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        compare(GOOD.assign(part=np.where(IS_TEST, "test", "train")), **options)
