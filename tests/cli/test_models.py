import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from lmtl import make_learner
from lmtl.data_loaders.user_files import read_task_data
from lmtl.experiments.file_model import FileModel
from tests.experiments.samples import frame_of, task_data

FIT = "fit --data first.csv --task site --target outcome --model m.lmtl"
UPDATE = "fit --data second.csv --model m.lmtl --update"


@pytest.fixture
def frame(workspace):
    """Sites t0 to t2 are in the first file; more of t2, and all of t3, in the second."""
    whole = frame_of(task_data(n_each=60))
    whole[:150].to_csv("first.csv", index=False)
    whole[150:].to_csv("second.csv", index=False)
    return whole


def predicted(lmtl, frame):
    frame.to_csv("new.csv", index=False)
    done = lmtl("predict --model m.lmtl --data new.csv")
    assert done.code == 0, done.err
    return pd.read_csv(io.StringIO(done.out), converters={"score": float}), done.err


def test_predictions_keep_row_order_and_labels_and_match_columns_by_name(lmtl, frame):
    assert lmtl(FIT).code == 0
    rows = frame[:150].sample(frac=1, random_state=0)
    found, _ = predicted(lmtl, rows.drop(columns="outcome").iloc[:, ::-1].rename(columns=str.upper))
    assert found["task"].tolist() == rows["site"].tolist()
    assert np.mean(found["prediction"].to_numpy() == rows["outcome"].to_numpy()) > 0.8
    assert ((found["probability"] > 0.5) == (found["prediction"] == "yes")).all()
    np.testing.assert_allclose(found["score"], predicted(lmtl, frame[:150])[0]["score"][rows.index])


@pytest.mark.parametrize("name", ["lilelopam", "ella", "ookla-sum", "rbp"])
def test_an_update_equals_an_unbroken_session(lmtl, frame, name):
    assert lmtl(f"{FIT} --learner {name}").code == lmtl(UPDATE).code == 0
    unbroken = FileModel.fit(
        make_learner(name), read_task_data("first.csv", task="site", targets=["outcome"])
    )
    unbroken.update("second.csv")
    found, notes = predicted(lmtl, frame)
    np.testing.assert_array_equal(found["score"], unbroken.predict("new.csv")["score"])
    assert "never saw" not in notes


def test_an_unseen_task_gets_the_shared_model_or_a_refusal(lmtl, frame):
    lmtl(FIT)
    assert "The shared model scored tasks that it never saw: 't3'" in predicted(lmtl, frame)[1]
    lmtl(f"{FIT} --learner ep-stl")
    refused = lmtl("predict --model m.lmtl --data second.csv")
    assert (refused.code, "'t3'" in refused.err) == (2, True)


@pytest.mark.parametrize(
    ("learner", "line", "message"),
    [
        ("pooled", UPDATE, "these can be updated: stl, tree"),
        ("stl", f"{UPDATE} --learner ella", "cannot make it ella"),
        ("stl", f"{UPDATE} --drop a", "fitted without --drop a"),
        ("stl", f"{UPDATE} --positive no", "cannot change it"),
        (
            "stl",
            "fit --data first.csv --task site --target outcome --model second.csv",
            "not an lmtl model",
        ),
        ("stl", "predict --model m.lmtl --data first.csv --out first.csv", "would replace"),
        ("stl", "predict --model m.lmtl --data first.csv --out second.csv", "would replace"),
        ("stl", "predict --model m.lmtl --data first.csv --out m.lmtl", "would replace"),
        ("stl", "predict --model first.csv --data first.csv", "not an lmtl model"),
    ],
)
def test_a_refusal_changes_no_file(lmtl, frame, learner, line, message):
    lmtl(f"{FIT} --learner {learner}")
    before = {path: path.read_bytes() for path in Path().glob("*.*")}
    done = lmtl(line)
    assert (done.code, message in done.err) == (2, True)
    assert {path: path.read_bytes() for path in Path().glob("*.*")} == before


@pytest.mark.parametrize("columns", ["--task site --target outcome", "--target site"])
def test_predictions_replace_earlier_ones_but_not_a_column_that_was_added(lmtl, frame, columns):
    lmtl(f"fit --data first.csv {columns} --model m.lmtl --learner independent")
    line = "predict --model m.lmtl --data first.csv --out out.csv"
    Path("out.csv").touch()
    assert lmtl(line).code == lmtl(line).code == 0
    pd.read_csv("out.csv").assign(checked="yes").to_csv("out.csv", index=False)
    assert lmtl(line).code == 2
    assert "checked" in pd.read_csv("out.csv")


def test_forgetting_update_does_not_lose_what_updates_taught(lmtl, frame):
    lmtl(f"{FIT} --learner stl")
    lmtl(f"{UPDATE} --task SITE --target outcome --learner stl")
    assert "pass --update" in lmtl(f"{FIT} --learner stl").err
    assert lmtl(f"{FIT} --learner stl --force").code == 0


def test_tasks_in_columns_and_in_classes(lmtl, frame):
    table = frame[list("abcde")].assign(
        up=np.where(frame["a"] > 0, "hi", "lo"), on=(frame["b"] > 0) * 1
    )
    table.to_csv("wide.csv", index=False)
    lmtl("fit --data wide.csv --target up --target on --model m.lmtl --learner independent")
    found, _ = predicted(lmtl, table)
    assert (
        np.mean(found["up prediction"] == table["up"])
        > 0.95
        < np.mean(found["on prediction"] == table["on"])
    )
    table = frame[list("abcde")].assign(kind=frame[list("abc")].idxmax(axis=1).str.upper() + "!")
    table.to_csv("classes.csv", index=False)
    lmtl("fit --data classes.csv --target kind --model m.lmtl --learner independent")
    assert np.mean(predicted(lmtl, table)[0]["prediction"] == table["kind"]) > 0.9


def test_rows_are_learned_in_the_order_of_their_times(lmtl, frame):
    def scores(arrange):
        days = pd.date_range("2024-01-01", periods=len(frame)).strftime("%d/%m/%Y")
        dated = frame.assign(day=days)
        arrange(dated[:150]).to_csv("first.csv", index=False)
        arrange(dated[150:]).to_csv("second.csv", index=False)
        assert lmtl(f"{FIT} --learner pa --time day --force").code == lmtl(UPDATE).code == 0
        return predicted(lmtl, frame)[0]["score"]

    np.testing.assert_allclose(scores(lambda rows: rows[::-1]), scores(lambda rows: rows))
