"""Every kind of model, the command, the folder and the page."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import lmtl
from lmtl import InputError, MultitaskClassifier, MultitaskRegressor, make_learner
from lmtl.experiments import explain
from lmtl.experiments.explanation import folder
from lmtl_cli.main import lmtl as command

STORED = Path(__file__).parents[2] / "stored/format-1"
TABLE = pd.DataFrame({"column": ["=1+1"]})


@pytest.mark.parametrize("name", ["auto", "ookla-sum", "mtlc", "lilelopam", "kang"])
def test_a_learner_of_format_1(name):
    _, then = lmtl.load_with_extras(STORED / f"learners/{name}.lmtl")
    found = explain(STORED / f"learners/{name}.lmtl", then["X"], tasks=then["tasks"])
    assert found.importance.importance.sum() == pytest.approx(1)


def test_the_command_on_a_file_model_of_format_1(tmp_path):
    words = ["explain", "--model", STORED / "file.lmtl", "--data", STORED / "rows.csv"]
    done = CliRunner().invoke(command, [*map(str, words), "--out", str(tmp_path / "why")])
    assert done.exit_code == 0 and "'dose'" in done.stdout
    importance = pd.read_csv(tmp_path / "why/importance.csv")
    assert list(importance) == ["column", "importance"] and importance.column[0] == "dose"
    page = (tmp_path / "why/report.html").read_text()
    assert page.count("<img") == page.count('src="data:') == page.count("src=") > 1


def test_a_learner_from_python_reads_a_table_by_its_names(clinics, tmp_path):
    frame = clinics(slopes=(1, 1, 1, -1))
    frame["gain"] = np.where(frame.gain > 0, "up", "down")
    X = frame[["shoe", "dose"]]
    model = make_learner("independent").fit(X, frame.gain, frame.clinic)
    lmtl.save(model, tmp_path / "model")
    frame.to_csv(tmp_path / "rows.csv", index=False)
    from_file = explain(tmp_path / "model", tmp_path / "rows.csv", task="clinic", targets=["gain"])
    pd.testing.assert_frame_equal(
        from_file.columns, explain(model, X, frame.gain, frame.clinic).columns
    )
    assert from_file.tasks.task[from_file.tasks.differs].tolist() == ["C3"]


def test_an_estimator_takes_its_fits_arguments_or_one_frame(clinics):
    frame = clinics(slopes=(1, 1))
    frame["gain"] = frame.gain > 0
    X = frame.drop(columns="gain")
    model = MultitaskClassifier("pooled", task="clinic").fit(X, frame.gain)
    pd.testing.assert_frame_equal(
        explain(model, X, frame.gain).columns, explain(model, frame).columns
    )


@pytest.mark.parametrize("task", [0, None])
def test_an_estimator_of_an_array_names_its_columns_by_place(task):
    X = np.column_stack([np.arange(90) % 3, np.random.default_rng(0).normal(size=(90, 2))])
    model = MultitaskRegressor("pooled", task=task).fit(X, X[:, 2])
    assert explain(model, X, X[:, 2]).importance.column[0] == "x2"


def test_classes_as_tasks(clinics, fitted):
    frame = clinics(slopes=(1,), size=300).drop(columns="clinic")
    frame["gain"] = pd.qcut(frame.gain, 3, labels=["low", "mid", "high"]).astype(str)
    found = explain(fitted("independent", frame, task=None), frame)
    dose = found.task_effects.query("column == 'dose'").groupby("task").prediction
    assert dose.get_group("high").is_monotonic_increasing
    assert dose.get_group("low").is_monotonic_decreasing


def test_what_is_left_out_is_said_and_what_is_broken_is_refused(clinics, fitted):
    frame = clinics(slopes=(1, 1, 1))
    model = fitted("independent", frame)
    found = explain(model, frame.assign(clinic=frame.clinic.replace("C0", "new")))
    assert "cannot score: 'new'" in found.notes[0] and "no rows here, 1 task" in found.notes[1]
    with pytest.raises(InputError, match="accept_shift"):
        explain(model, frame.assign(dose=np.nan))
    with pytest.raises(InputError, match="knows its task"):
        explain(model, frame, task="clinic")


def test_users_text_stays_text_in_a_notebook(clinics, fitted):
    frame = clinics(slopes=(1, -1), size=30)[["clinic", "dose", "gain"]]
    frame = frame.rename(columns={"dose": "<b>$x^$"}).replace("C0", "<script>")
    shown = explain(fitted("independent", frame), frame)._repr_html_()
    assert "&lt;b&gt;$x^$" in shown and "&lt;script&gt;" in shown
    assert not any(tag in shown for tag in ("<b>", "<script", "<html", "<body"))


def test_a_second_explanation_replaces_the_first_and_nothing_else(tmp_path):
    folder.write(tmp_path, "first", {"words": TABLE, "weights": TABLE, "importance": TABLE})
    assert (tmp_path / "words.csv").read_text() == "column\n'=1+1\n"
    (tmp_path / "weights.csv").write_text("edited")
    (tmp_path / "mine.txt").write_text("mine")
    folder.write(tmp_path, "second", {"importance": TABLE})
    names = {path.name for path in tmp_path.glob("[!.]*")}
    assert names == {"report.html", "importance.csv", "weights.csv", "mine.txt"}
    assert (tmp_path / "report.html").read_text() == "second"


@pytest.mark.parametrize("is_first", [True, False])
def test_anothers_file_stops_all_writing(tmp_path, is_first):
    if not is_first:
        folder.write(tmp_path, "first", {})
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(InputError, match="use another --out"):
        folder.write(tmp_path, "second", {"importance": TABLE})
    assert (tmp_path / "report.html").read_text() == "mine"
    assert not (tmp_path / "importance.csv").exists()
