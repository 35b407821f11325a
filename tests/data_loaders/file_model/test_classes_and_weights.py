import numpy as np
import pandas as pd
import pytest

from lmtl import InputError
from lmtl.experiments import run
from lmtl.experiments.file_model import FileModel


@pytest.fixture
def graded(table):
    def graded(n_rows=120, **columns):
        frame = table(n_rows, **columns)
        return frame.assign(y=np.array(["low", "mid", "top"])[np.digitize(frame["y"], [-1.5, 1.5])])

    return graded


@pytest.mark.parametrize(
    ("learner", "options"), [("pooled", {}), ("pa", {}), ("independent", {"task": None})]
)
def test_each_class_has_a_probability(graded, fit, file, learner, options):
    frame = graded()
    found = fit(frame, learner, **options).predict(file(frame))
    shares = found[["probability_low", "probability_mid", "probability_top"]]
    assert shares.sum(axis=1).tolist() == pytest.approx([1] * 120)
    assert shares.idxmax(axis=1).tolist() == ("probability_" + found["prediction"]).tolist()
    assert (found["prediction"] == frame["y"]).mean() > 0.7


def test_a_saved_model_learns_a_new_class(graded, fit, file, workspace):
    fit(graded(kind=["p", "q"] * 60)).save(path := workspace / "model.lmtl")
    later = graded(kind=["p", "q", "new"] * 40, site="north")
    later.loc[later["kind"] == "new", "y"] = "absent"
    with FileModel.updating(path) as model:
        model.update(file(later), accept_shift=True)
    assert "New classes: 'absent'." in model.notes
    found = FileModel.load(path).predict(file(later))
    assert (found["prediction"] == later["y"]).mean() > 0.8


def test_numbers_are_classes_only_when_asked(table, fit, file):
    frame = table(y=[1, 2, 10] * 40)
    assert "probability_10" not in fit(frame).predict(file(frame))
    assert "probability_10" in fit(frame, problem="multiclass").predict(file(frame))
    two = fit(table(y=[1, 2] * 60), "ep-stl", problem="multiclass")
    assert two.predict(file(frame)).filter(like="probability").shape[1] == 2


def test_several_targets_share_their_classes(graded, fit, file):
    frame = graded().assign(z=lambda rows: rows["y"].replace("top", None))
    found = fit(frame, "pooled", task=None, targets=["y", "z"]).predict(file(frame))
    assert found.filter(like="z probability_").sum(axis=1).tolist() == pytest.approx([1] * 120)
    with pytest.raises(InputError, match="tasks share their classes"):
        fit(frame.assign(z=["u", "v"] * 60), task=None, targets=["y", "z"])


def test_a_count_is_never_negative(table, fit, file):
    frame = table().assign(y=lambda rows: (12 + rows["y"]).round())
    model = fit(frame, "lasso", problem="count")
    assert (
        model.predict(file(frame.assign(x=frame["x"] - 3)), accept_shift=True)["prediction"].min()
        == 0
    )
    with pytest.raises(InputError, match="row 3, column 'y': '-1' is no count"):
        fit(table(y=[1, -1, 2] * 40), problem="count")


def test_a_weight_is_a_number_of_copies_and_no_feature(table, fit, file):
    frame = table(w=[0, 1, 2, 5] * 30)
    weighted = fit(frame, "pooled", weight="w")
    repeated = fit(frame.loc[frame.index.repeat(frame["w"])], "pooled", drop=["w"])
    found, expected = (m.predict(file(frame.drop(columns="w"))) for m in (weighted, repeated))
    assert found["prediction"].tolist() == pytest.approx(expected["prediction"].tolist())


@pytest.mark.parametrize("cell", ["-1", "", "heavy"])
def test_a_bad_weight_is_named_by_row(table, fit, cell):
    with pytest.raises(InputError, match="row 4, column 'w'"):
        fit(table(w=["1", "2", cell, *["1"] * 117]), "pooled", weight="w")


def test_an_update_may_name_weights(table, fit, file):
    first, later = table(), table(w=[0, 1] * 60)
    weighted, expected = fit(first), fit(first)
    weighted.update(file(later), weight="w")
    expected.update(file(later[1::2]))
    pd.testing.assert_frame_equal(weighted.predict(file(first)), expected.predict(file(first)))
    with pytest.raises(InputError, match="STL cannot weigh rows"):
        weighted.update(file(table(w=2)))


@pytest.mark.parametrize("task", ["site", None])
def test_a_run_scores_the_predictions_that_it_exports(graded, file, workspace, task):
    frame = graded(w=[1, 3] * 60).drop(columns=[] if task else ["site"])
    options = {"targets": ["y"], "task": task, "weight": "w", "splits": 1, "no_verdict": True}
    found = run(
        data=file(frame),
        learners=["independent"],
        out=workspace / "out",
        export=True,
        n_jobs=1,
        **options,
    )
    rows = pd.read_csv(workspace / "out" / "predictions.csv")
    rows = rows if task else rows[rows["target"] == 1].assign(task="all")
    rows["w"] = frame["w"].to_numpy()[rows["row"] - 2]
    right = (rows["w"] * (rows["target"] == rows["prediction"])).groupby(rows["task"]).sum()
    scores = found.scores.set_index("metric")["value"]
    assert scores["accuracy"] == pytest.approx((right / rows.groupby("task")["w"].sum()).mean())
    assert 0 < scores["log_loss"] < 1.2
