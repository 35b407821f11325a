import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from lmtl import InputError
from lmtl.data_loaders.user_files import read_task_data
from lmtl.experiments.file_model import FileModel
from lmtl.learners.history import History, kept_rows
from lmtl.learners.online import OnlineLearner
from lmtl.learners.reference.pooled import Pooled


class Rereader(OnlineLearner):
    """Keeps its rows as `auto` does, and is far quicker."""

    problems = ("classification", "regression")

    def _start(self, samples):
        self.history_ = History(samples.take(np.zeros(len(samples.y), bool)))

    def _update(self, samples):
        self.history_ = History(every := kept_rows(self).samples.followed_by(samples))
        self.model_ = Pooled(scale=False).fit(every.X[every.rows], every.y, every.tasks)

    def _add_features(self, n_features):
        X = (samples := kept_rows(self).samples).X
        wider = sparse.hstack([sparse.csr_array(X), sparse.csr_array((X.shape[0], n_features))])
        self.history_ = History(replace(samples, X=wider.tocsr()))

    def _scores(self, X, tasks):
        return self.model_.decision_function(X, tasks)


@pytest.fixture
def fit(file):
    def fit(frame, **options):
        read = read_task_data(file(frame), **{"task": "site", "targets": ["y"]} | options)
        return FileModel.fit(Rereader(), read, intervals=False)

    return fit


@pytest.fixture
def rows(rng):
    """Skewed numbers with gaps, many categories and text, of which 20 rows show little."""
    n = 1500
    words = np.minimum(rng.zipf(1.3, (n, 6)), 200)
    size, kind, site = rng.lognormal(0, 1, n), rng.integers(30, size=n), rng.integers(8, size=n)
    y = rng.normal(size=201)[words].sum(axis=1) / 2 + size + np.sin(kind) + site / 4
    return pd.DataFrame(
        {
            "site": [f"s{each}" for each in site],
            "size": np.where(rng.random(n) < 0.05, np.nan, size),
            "kind": [f"k{each}" for each in kind],
            "note": [" ".join(f"w{word}" for word in row) for row in words],
            "y": y + rng.normal(size=n) / 2,
        }
    )


def test_ten_updates_of_a_small_file_come_within_a_hundredth_of_one_fit(fit, file, rows):
    model, test = fit(rows[:20]), rows[1020:]
    assert "kind" not in model.layout.features
    for start in range(20, 1020, 100):
        model.update(file(rows[start : start + 100]))
    assert model.history_.n_fitted < 1020
    updated, whole = (
        np.mean((each.predict(file(test))["prediction"] - test["y"].to_numpy()) ** 2)
        for each in (model, fit(rows[:1020]))
    )
    assert updated == pytest.approx(whole, rel=0.01)


@pytest.mark.parametrize("before", ["absent", None, "a"])
def test_a_new_column_is_learned_as_in_one_fit(fit, file, table, rng, before):
    first = table(200) if before == "absent" else table(200, v=before)
    later = table(30, v=rng.choice(["b", "c"], 30))
    model = fit(first)
    model.update(file(later))
    assert "'v'" in model.notes[0]
    whole = fit(pd.concat([first, later]))
    assert_allclose(*(each.predict(file(later))["prediction"] for each in (model, whole)))
    assert len(model.predict(file(table(9)))) == 9


def test_dropped_columns_and_returned_predictions_stay_out(fit, file, table, rng):
    model = fit(table(leak=rng.random(120)), drop=["leak"])
    more = {name: rng.random(120) for name in ("leak", "other", "prediction", "lower")}
    model.update(file(table(**more)), drop=["other"])
    model.update(file(table(**more)))
    assert list(model.layout.features) == ["x"]


def test_earlier_rows_have_no_label_for_a_new_target(fit, file, table):
    first, later = table().assign(z=lambda t: t["x"]), table().assign(w=lambda t: -t["x"])
    model = fit(first, task=None, targets=["y", "z"])
    model.update(file(later), ["w"])
    whole = fit(pd.concat([first, later]), task=None, targets=["y", "z", "w"])
    pd.testing.assert_frame_equal(model.predict(file(later)), whole.predict(file(later)))


def test_svmlight_features_beyond_the_last_are_learned(workspace):
    lines = [f"{i % 7} qid:{i % 2} 1:{i % 5} {2 + i // 10}:{i % 7}\n" for i in range(40)]
    for name, part in {"first": lines[:20], "later": lines[20:], "all": lines}.items():
        Path(name).write_text("".join(part))
    model, whole = (FileModel.fit(Rereader(), read_task_data(name)) for name in ("first", "all"))
    model.update("later")
    pd.testing.assert_frame_equal(model.predict("all"), whole.predict("all"))


@pytest.mark.parametrize("options", [{"group": "who"}, {}])
def test_a_subject_is_one_group_in_all_files(fit, file, table, options):
    """Also where each file has a subject just once, and nobody named the column."""
    people = [f"p{number}" for number in range(200)]
    files = [table(len(part), who=part) for part in (people, people[:9], ["new", *people[5:20]])]
    model = fit(files[0], **options)
    for each in files[1:]:
        model.update(file(each), **options)
    every, samples = pd.concat(files).sort_values("y"), model.learner.history_.samples
    found = samples.groups[np.argsort(samples.y)]
    assert pd.factorize(found)[0].tolist() == pd.factorize(every["who"])[0].tolist()
    with pytest.raises(InputError, match="without --group x"):
        model.update(file(files[1]), group="x")


@pytest.mark.parametrize("options", [{"time": "day"}, {}])
def test_a_season_is_learned_once_the_dates_have_gone_round(fit, file, table, options):
    days = pd.date_range("2020-01-01", periods=1200)
    rows = table(1200, day=days.strftime("%Y-%m-%d"), y=np.sin(2 * np.pi * days.day_of_year / 365))
    model = fit(rows[:4], **options)
    for part in (rows[4:100], rows[100:1000], rows[1000:1010]):
        model.update(file(part))
    assert model.layout.features == fit(rows[:1010], **options).layout.features
    assert_allclose(model.predict(file(rows[1010:]))["prediction"], rows["y"][1010:], atol=0.05)


def test_series_are_updated_as_in_one_fit(fit, file, rng):
    rows = pd.DataFrame(rng.normal(size=(80, 2)).cumsum(axis=0), columns=["a", "b"])
    model = fit(rows[:40], task=None, targets=["a", "b"], lags=2)
    model.update(file(rows[38:].reset_index(drop=True)))
    whole = fit(rows, task=None, targets=["a", "b"], lags=2)
    assert_allclose(*(each.predict(file(rows))["prediction"] for each in (model, whole)))


def test_auto_is_updated_from_its_second_file_and_predicts_without_it(lmtl, file, table):
    first, more = file(table(60)), file(table(9, site="west"))
    Path("m.lmtl.history").write_text("my notes")
    fit = "fit --task site --target y --model m.lmtl --data"
    assert "holds something else" in lmtl(fit, first).err
    assert "m.lmtl.history holds the training rows" in lmtl(fit, first, "--force").err
    Path("m.lmtl.history").rename("earlier")
    before = Path("m.lmtl").read_bytes()
    assert "m.lmtl.history is missing" in lmtl(fit, more, "--update").err
    assert len(lmtl("predict --model m.lmtl --data", more).out.splitlines()) == 10
    assert Path("m.lmtl").read_bytes() == before
    shutil.copy("earlier", "m.lmtl.history")
    assert "4 tasks" in lmtl(fit, more, "--update").err
    shutil.copy("earlier", "m.lmtl.history")
    assert "another version of this one" in lmtl(fit, more, "--update").err
