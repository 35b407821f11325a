import json

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeClassifier

from lmtl.data_loaders import load
from lmtl.experiments import read_run, run
from tests.experiments.samples import frame_of, learner_file, task_data, untimed, write

pytestmark = pytest.mark.usefixtures("workspace")


def test_scores_depend_neither_on_workers_nor_on_the_other_learners():
    def scores(learners, n_jobs):
        found = run("table-4.1", learners=learners, splits=3, n_jobs=n_jobs, force=True).scores
        return untimed(found[found["learner"].isin(["mtlc0", "kang"])])

    one = scores(["kang", "mtlc0"], 1)
    assert len(one) == 4 * 2 * 3 * 4
    pd.testing.assert_frame_equal(one, scores(["trivial", "kang", "mtlc0"], 2), check_exact=True)


def test_a_folder_reads_back_whole(workspace):
    learners = ["lilelopam:task_penalty=inf,alpha=1,region_penalty=1", "trivial"]
    written = run("figure-6.2", data=task_data(), learners=learners, splits=2, n_jobs=1, out="out")
    read = read_run("out")
    for name in ("scores", "task_scores", "curves"):
        pd.testing.assert_frame_equal(
            getattr(read, name), getattr(written, name), check_dtype=False, check_exact=True
        )
    assert read.structures == written.structures
    info = json.loads((workspace / "out/run.json").read_text(), parse_constant=pytest.fail)
    assert info["pairs"]["data"]["lilelopam"]["params"]["task_penalty"] == "inf"
    assert {"table.md", "table.tex", "table.csv", "report.html", "figure.pdf"} <= set(info["files"])


@pytest.mark.parametrize("wide", [False, True])
def test_exported_predictions_give_the_reported_scores(wide):
    data = load("digits") if wide else task_data()
    done = run(
        data=data,
        learners=["stl:alpha=1"],
        no_verdict=True,
        train_size=20,
        splits=2,
        n_jobs=1,
        out="out",
        export=True,
    )
    predictions, splits = (pd.read_csv(f"out/{name}.csv") for name in ("predictions", "splits"))
    for split, rows in predictions.groupby("split"):
        tested = splits[(splits["split"] == split) & (splits["part"] == "test")]
        assert set(rows["row"]) == set(tested["row"])
        truth = data.y[rows["row"], rows["task"]] if wide else data.y[rows["row"]]
        np.testing.assert_array_equal(rows["target"], truth)
        aucs = [roc_auc_score(each["target"], each["score"]) for _, each in rows.groupby("task")]
        reported = done.scores.query("metric == 'auc' and split == @split")["value"].item()
        assert reported == pytest.approx(np.mean(aucs))
    assert set(pd.read_csv("out/task_orders.csv")["task"]) == set(data.task_names)


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ({"fit": "1 / 0"}, "ZeroDivisionError: division by zero (mine.py, line 13)"),
        ({"fit": "raise SystemExit(0)"}, "SystemExit"),
        ({"fit": "samples.X[:] = 0"}, "read-only"),
        ({"score": "X"}, "have shape (144, 8), not (144,)"),
        ({"score": "X[:, 0] * np.nan"}, "not finite"),
    ],
)
def test_a_failed_fit_is_shown_and_the_rest_finish(lmtl, code, reason):
    learner_file(**code)
    done = lmtl(
        "run --dataset synthetic-groups --no-verdict --learner mine.py::Mine --learner trivial "
        "--splits 2 -j 1 --out out"
    )
    assert done.code == 1
    assert "failed 2 of 2" in done.out
    assert reason in done.err
    assert set(read_run("out").scores["learner"]) == {"trivial"}


def test_capped_fits_are_counted(lmtl):
    done = lmtl("run table-4.1 --learner mtlf:max_sweeps=2 --splits 2 -j 1")
    assert "iteration cap: mtlf:max_sweeps=2 8 of 8" in done.out


class TaskMeans(BaseEstimator):
    def fit(self, X, y, tasks):
        self.means_ = np.bincount(tasks, y) / np.bincount(tasks)
        return self

    def predict(self, X, tasks):
        return self.means_[tasks]


def test_an_estimator_that_takes_tasks_gets_them():
    data = task_data(problem="regression")
    scores = run(
        data=data, learners=[TaskMeans(), "trivial"], no_verdict=True, splits=2, n_jobs=1
    ).scores
    rmse = scores[scores["metric"] == "rmse"].pivot(
        index="split", columns="learner", values="value"
    )
    np.testing.assert_allclose(rmse["TaskMeans"], rmse["trivial"])


def test_any_scikit_learn_estimator_is_seeded_and_tuned():
    learners = {
        "tree": DecisionTreeClassifier(max_features=1),
        "svm": "sklearn.svm::LinearSVC:C=[0.1,10]",
    }
    first, second = (
        run(data=task_data(), learners=learners, no_verdict=True, splits=2, n_jobs=1, force=True)
        for _ in "ab"
    )
    pd.testing.assert_frame_equal(untimed(first.scores), untimed(second.scores))
    assert first.info.columns["data"]["svm"].chosen[0]["estimator__C"] in (0.1, 10)
    assert first.scores.query("learner == 'svm' and metric == 'auc'")["value"].min() > 0.7


def test_a_package_can_register_a_learner(lmtl, workspace, monkeypatch):
    learner_file("site/their_package.py")
    write("site/theirs-1.dist-info/METADATA", "Name: theirs\nVersion: 1\n")
    write(
        "site/theirs-1.dist-info/entry_points.txt", "[lmtl.learners]\nsums = their_package:Mine\n"
    )
    monkeypatch.syspath_prepend(workspace / "site")
    assert "their_package:Mine" in lmtl("list learners").out
    assert set(
        run(data=task_data(), learners=["sums"], no_verdict=True, splits=1, n_jobs=1).scores[
            "learner"
        ]
    ) == {"sums"}


def test_a_spec_names_its_files_from_its_own_folder():
    learner_file("study/mine.py")
    frame_of(task_data()).to_csv("study/sites.csv", index=False)
    spec = """
        splits = 2
        datasets.sites = { file = "sites.csv", options = { task = "site", targets = ["outcome"] } }
        learners.mine = { name = "mine.py::Mine" }
        """
    scores = run(write("study/spec.toml", spec), n_jobs=1).scores
    assert scores.query("dataset == 'sites' and metric == 'auc'")["value"].min() > 0.7


def test_k_means_takes_the_parameters_tuned_for_supervised_partitioning():
    learners = ["kmeans-partition", "supervised-partition"]
    pairs = run("table-7.4", data=task_data(), learners=learners, splits=1, n_jobs=1).info.columns[
        "data"
    ]
    assert pairs["kmeans-partition"].chosen == pairs["supervised-partition"].chosen != []


@pytest.mark.parametrize("profile", ["paper", "best"])
def test_a_fixed_parameter_wins_over_another_learner_s_search(profile):
    learners = ["kmeans-partition:max_depth=1", "supervised-partition:max_depth=[2,3]"]
    done = run(
        "table-7.4", profile=profile, data=task_data(), learners=learners, splits=1, n_jobs=1
    )
    pair = done.info.columns["data"]["kmeans-partition"]
    assert pair.params["max_depth"] == 1
    assert "max_depth" not in pair.chosen[0]
    assert "alpha" in pair.chosen[0]


def test_a_time_column_in_a_spec_splits_by_time():
    frame_of(task_data()).assign(day=np.tile(np.arange(30), 4)).to_csv("sites.csv", index=False)
    spec = """
        splits = 20
        columns = ["trivial"]
        [datasets.sites]
        file = "sites.csv"
        options = { task = "site", targets = ["outcome"], time = "day" }
        """
    run(write("spec.toml", spec), n_jobs=1, out="out", export=True)
    splits = pd.read_csv("out/splits.csv")
    days = splits.assign(day=(splits["row"] - 2) % 30).groupby(["part", "split"])["day"]
    assert days.max()["train"].lt(days.min()["test"]).tolist() == [True] * 10


def test_a_changed_dataset_or_learner_gets_no_published_figure(lmtl):
    common = "run table-4.1 --splits 1 -j 1 --learner mtlf"
    assert "pub. 0.1890" not in lmtl(f"{common} --dataset synthetic-groups:n_samples=50").out
    out = lmtl(f"{common} --learner mtlc0:fit_intercept=true").out
    assert ("pub. 0.1890" in out, "pub. 0.1769" in out) == (True, False)
    assert "these notes describe the spec" in out


def test_a_learning_curve_shows_no_size_that_was_not_used(lmtl):
    out = lmtl(
        "run --dataset synthetic-groups --no-verdict --learner trivial --train-size 10,100 -j 1"
    ).out
    assert "no task has more than 100 rows; the largest has 30" in out
    assert set(read_run("runs/synthetic-groups").curves["x"]) == {10}


def test_tasks_too_small_to_tune_keep_the_defaults():
    done = run(
        data=task_data(), learners=["pooled"], no_verdict=True, train_size=1, splits=1, n_jobs=1
    )
    assert "nothing was tuned" in done.info.columns["data"]["pooled"].warnings[0]
    assert len(done.scores)
