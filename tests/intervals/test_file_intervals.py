"""Intervals of learners that hold no rows out themselves, from Python and from files."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import lmtl
from lmtl import InputError, make_learner
from lmtl.data_loaders.file_model import FileModel
from lmtl.data_loaders.user_files import read_task_data
from lmtl_cli.main import lmtl as command

STORED = Path(__file__).parents[1] / "stored/format-1"


def farms(seed, n, first=0, n_tasks=20, noise=1.0):
    rng = np.random.default_rng(seed)
    farm, rain = first + rng.integers(n_tasks, size=n), rng.normal(size=n)
    crop = 2 * rain + 2 * np.sin(7 * farm) + noise * rng.normal(size=n)
    return pd.DataFrame({"farm": farm, "rain": rain, "crop": crop})


def fitted(name, frame, **options):
    options = {"task": "farm", "targets": ["crop"]} | options
    return FileModel.fit(make_learner(name), read_task_data(frame, **options))


def coverage(model, frame):
    answers = model.predict(frame, interval=0.9, accept_shift=True)
    return frame.crop.between(answers.lower, answers.upper).mean()


@pytest.mark.parametrize("name", ["pooled", "independent", "ella", "trivial"])
def test_a_saved_model_covers_new_rows(name, tmp_path):
    fitted(name, farms(0, 1000)).save(tmp_path / "model")
    model = FileModel.load(tmp_path / "model")
    assert coverage(model, farms(1, 3000)) == pytest.approx(0.9, abs=0.03)


def test_unseen_tasks_are_covered():
    model = fitted("pooled", farms(0, 1000))
    assert coverage(model, farms(1, 3000, 100, 100)) == pytest.approx(0.91, abs=0.04)


def test_an_update_calibrates_its_new_tasks_and_keeps_the_old_ones():
    model = fitted("stl", farms(0, 800, n_tasks=8))
    model.update(farms(1, 400, 100, 4, noise=2))
    assert coverage(model, farms(2, 2000, n_tasks=8)) == pytest.approx(0.9, abs=0.04)
    assert coverage(model, farms(3, 2000, 100, 4, noise=2)) == pytest.approx(0.9, abs=0.04)


def test_an_update_of_one_row_counts_it():
    model = fitted("stl", farms(0, 100, n_tasks=2))
    model.update(farms(1, 1, 100, 1))
    assert model.learner.intervals_.task_sizes.sum() == 101


def test_each_target_of_the_wide_form_has_its_own_interval():
    def wide(seed):
        frame = farms(seed, 1000, n_tasks=1).drop(columns="farm")
        return frame.assign(grams=1000 * farms(seed, 1000, n_tasks=1, noise=3).crop + 7)

    model, new = fitted("independent", wide(0), task=None, targets=["crop", "grams"]), wide(1)
    answers = model.predict(new, interval=0.9)
    assert list(answers)[1:4] == ["crop prediction", "crop lower", "crop upper"]
    for name in ("crop", "grams"):
        is_covered = new[name].between(answers[f"{name} lower"], answers[f"{name} upper"])
        assert is_covered.mean() == pytest.approx(0.9, abs=0.04)


def test_subjects_are_held_out_whole():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(400, 60)), rng.normal(size=400)
    subjects = np.repeat(np.arange(100), 5)
    model = make_learner("pooled", alpha=0.01).fit(X[subjects], y[subjects])
    lmtl.calibrate_intervals(model, X[subjects], y[subjects], groups=subjects)
    lower, upper = model.predict_interval(X[100:]).T
    assert np.mean((lower <= y[100:]) & (y[100:] <= upper)) > 0.87


def test_rows_in_time_order_are_predicted_from_earlier_ones():
    X, y = np.random.default_rng(0).normal(size=(500, 1)), np.arange(500.0)
    model = make_learner("trivial").fit(X, y)
    lmtl.calibrate_intervals(model, X, y, chronological=True)
    assert model.predict_interval(X[:1])[0, 1] > 500


def test_a_new_fit_forgets_the_calibration():
    X, y = farms(0, 50)[["rain"]], farms(0, 50).crop
    model = make_learner("pooled").fit(X, y)
    lmtl.calibrate_intervals(model, X, y)
    with pytest.raises(InputError, match="never learned the task 'other'"):
        lmtl.calibrate_intervals(model, X, y, "other")
    with pytest.raises(InputError, match="calibrate_intervals"):
        model.fit(X, y).predict_interval(X)


def test_classes_and_format_1_are_told_why_they_have_none():
    frame = farms(0, 100).assign(crop=lambda rows: rows.crop > 0)
    with pytest.raises(InputError, match="intervals are for regression"):
        fitted("pooled", frame).predict(frame, interval=0.9)
    old, then = lmtl.load_with_extras(STORED / "learners/last-value.lmtl")
    with pytest.raises(InputError, match="fit it again"):
        old.predict_interval(then["X"], then["tasks"])


def test_the_command_adds_lower_and_upper_and_may_be_repeated(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    farms(0, 100).to_csv("farms.csv", index=False)
    fitted("pooled", "farms.csv").save("model")
    for _ in range(2):
        words = "predict --model model --data farms.csv --interval 0.8 --out out.csv"
        assert CliRunner().invoke(command, words).exit_code == 0
    assert list(pd.read_csv("out.csv")) == [
        "row",
        "task",
        "prediction",
        "lower",
        "upper",
        "warning",
    ]
