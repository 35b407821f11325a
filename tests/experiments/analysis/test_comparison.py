import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from scipy import stats

from lmtl import InputError
from lmtl.experiments import compare, run
from tests.experiments.samples import frame_of, learner_file, task_data, write

pytestmark = pytest.mark.usefixtures("workspace")

FORMAT_1 = Path(__file__).parents[2] / "stored" / "format-1" / "run"
DATA = task_data(problem="regression")


def scored(learner="pooled:alpha=1", **options):
    options = {"data": DATA, "splits": 6, "no_verdict": True, "n_jobs": 1} | options
    return run(learners=["trivial", learner], **options)


def from_file(name, frame):
    frame.to_csv(name, index=False)
    return scored(data=name, task="site", targets=["outcome"], splits=3)


def rmse(done, learner="pooled"):
    return done.scores.query("learner == @learner and metric == 'rmse'")["value"].to_numpy()


def lines(comparison):
    return comparison.scores.query("metric == 'rmse'").set_index("learner")


def test_the_same_splits_take_the_paired_t_interval_on_those_that_both_have():
    old, new = scored(), scored("pooled:alpha=500", splits=9)
    found = compare(old, new)
    line, expected = lines(found).loc["pooled"], stats.ttest_rel(rmse(old), rmse(new)[:6])
    assert (line.paired, line.standing) == (True, "worse")
    assert (line.low, line.high) == pytest.approx(expected.confidence_interval())
    assert line.after == pytest.approx(rmse(new)[:6].mean())
    assert lines(found).standing["trivial"] == "same"
    assert found.changes.iloc[:, 1:].to_numpy().tolist() == [
        ["settings", "splits", "6", "9"],
        ["settings", "pooled: params.alpha", "1", "500"],
    ]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"seed": 1, "splits": 4}, "the seeds differ"),
        ({"train_size": 10}, "the splits' rows or targets differ"),
        ({"data": replace(DATA, y=DATA.y + DATA.X[:, 0])}, "the splits' rows or targets differ"),
    ],
)
def test_other_splits_take_welchs_interval_and_say_why(change, reason):
    old, new = scored(), scored(**change)
    found = compare(old, new)
    line, expected = (
        lines(found).loc["pooled"],
        stats.ttest_ind(rmse(old), rmse(new), equal_var=False),
    )
    assert not line.paired
    assert (line.low, line.high) == pytest.approx(expected.confidence_interval())
    assert found.contrasts[0].notes == [f"data: unpaired, since {reason}."]


def test_a_renamed_file_with_a_column_fewer_is_other_data_on_the_same_splits():
    frame = frame_of(DATA)
    found = compare(from_file("all.csv", frame), from_file("less.csv", frame.drop(columns="a")))
    assert lines(found).paired.all()
    assert lines(found).difference["pooled"] < 0
    assert "all.csv → less.csv: SHA-256" in list(found.changes.query("kind == 'data'").what)


def test_a_lone_new_learner_stands_for_the_one_that_went():
    found = compare(scored(), scored("independent"))
    assert list(lines(found).index) == ["trivial", "pooled → independent"]


def test_an_edited_learner_and_edited_features_are_changes_of_code_and_data():
    data = task_data()
    old = scored(f"{learner_file()}::Mine", data=data, splits=2)
    edited = f"{learner_file(score='X[:, 0]')}::Mine"
    found = compare(old, scored(edited, data=replace(data, inputs=data.X * 2), splits=2))
    assert found.changes[["kind", "what"]].to_numpy().tolist() == [
        ["code", "Mine: its code"],
        ["data", "data: its values, or the code that prepares them"],
    ]
    assert found.scores.paired.all()


def test_a_failed_learner_is_named_and_not_compared():
    old = scored(f"{learner_file('good.py')}::Mine", data=task_data(), splits=2)
    new = scored(
        f"{learner_file('bad.py', fit='raise KeyError')}::Mine", data=task_data(), splits=2
    )
    found = compare(old, new)
    assert set(found.scores.learner) == {"trivial"}
    assert "Mine failed 2 of 2 times on data in run 2" in found.contrasts[0].notes[0]


def test_folders_of_format_1_are_paired_only_where_their_splits_must_be_the_same():
    shutil.copytree(FORMAT_1, "copy")
    assert set(compare(FORMAT_1, "copy").scores.standing) == {"same"}
    info = json.loads(Path("copy/run.json").read_text())
    info["spec"]["seed"] = 3
    write("copy/run.json", json.dumps(info))
    assert not compare(FORMAT_1, "copy").scores.paired.any()
    options = {"task": "site", "targets": ["y"], "text": ["note"], "no_verdict": True}
    today = run(
        data=FORMAT_1.with_name("rows.csv"), learners=["pooled"], splits=2, n_jobs=1, **options
    )
    assert "too old to show" in compare(FORMAT_1, today).contrasts[0].notes[-1]


def test_the_command_sets_each_later_run_beside_the_first(lmtl):
    for name in ("a", "b", "c"):
        shutil.copytree(FORMAT_1, name)
    write("b/run.json", Path("b/run.json").read_text().replace('"2.4.6"', '"[red]9"'))
    shown = " ".join(lmtl("compare a b c --metric auc").out.split())
    assert "code numpy 2.4.6 [red]9 AUC: 1 same" in shown
    assert "From a to c The records show no change" in shown
    assert "did you mean 'auc'" in lmtl("compare a b --metric auk").err
    with pytest.raises(InputError, match="two runs or more"):
        compare("a")


def test_a_lead_that_may_come_from_a_changed_metric_says_so():
    write(
        Path("own.py"), "def near(y, found, reach):\n    return (abs(y - found) < reach).mean()\n"
    )
    runs = [scored(metric=f"own.py::near:better=higher,reach={n}", splits=2) for n in (0.1, 3)]
    assert "metric near changed" in compare(*runs).contrasts[0].notes[-1]
    assert not compare(runs[0], runs[0]).contrasts[0].notes
