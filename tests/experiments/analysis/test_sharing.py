import shlex
import tomllib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from benchmarks import simulated, verdicts
from lmtl.data_loaders.file_model import FileModel
from lmtl.experiments import read_run, run
from lmtl.experiments.analysis.report import Report
from lmtl.experiments.analysis.sharing import Answer
from tests.experiments.samples import frame_of, learner_file, task_data, write

pytestmark = pytest.mark.usefixtures("workspace")


def report_on(data, learners=("pooled:alpha=1",), more="", **options):
    """With the cheapest control alone."""
    spec = f"""
        [sharing]
        floor = "trivial"
        baseline = "independent"
        controls = []
        [learners.trivial]
        [learners.independent]
        params = {{ alpha = 1 }}
        {more}
    """
    return Report.of(run(write("s.toml", spec), data=data, learners=learners, n_jobs=1, **options))


def in_full(data, **options):
    return Report.of(run(data=data, n_jobs=1, **options))


def shuffled(data, seed=0):
    return replace(data, y=np.random.default_rng(seed).permutation(data.y))


def marked(report):
    panel = report.panels[0]
    panel = panel if panel.corner == "Dataset" else panel.transposed()
    pairs = zip(panel.column_titles, panel.entries[0], strict=True)
    return {name for name, entry in pairs if entry.is_among_best}


def test_alike_tasks_gain_and_the_odd_one_loses():
    data = task_data(30, 30, problem="regression", spread=0)
    data.y[data.tasks == "t7"] *= -0.5
    report = report_on(data, train_size=6)
    [advice] = report.advice
    assert (advice.headline, marked(report)) == (Answer.HELPS, {"pooled:alpha=1"})
    odd = advice.task_gains.iloc[-1]
    assert (odd.task, odd.rows, odd.control, odd.standing) == ("t7", 30, "independent", "worse")
    assert odd.low < odd.gain == pytest.approx(odd.control_score - odd.score)


def test_unrelated_tasks_lose():
    report = report_on(task_data(8, 60, problem="regression", spread=3))
    assert (report.advice[0].headline, marked(report)) == (Answer.HURTS, {"independent"})


def test_a_task_in_large_units_does_not_decide_alone():
    data = task_data(12, 12, problem="regression", spread=0)
    huge = np.where(data.tasks == "t0", 1000 * data.X[:, 0] ** 2, data.y)
    report = report_on(replace(data, y=huge), ["stl"], splits=3)
    scores = report.lookup.run.task_scores.query("learner == 'independent'")
    means = scores.pivot_table(index="task", columns="metric", values="value")
    assert report.panels[0].title == "Scaled RMSE"
    assert means["rmse"]["t0"] > 10 * means["rmse"].drop("t0").sum()
    assert means["scaled_rmse"]["t0"] < means["scaled_rmse"].sum() / 3


@pytest.mark.parametrize("problem", ["classification", "regression"])
def test_shuffled_labels_teach_nothing_and_a_few_rows_cannot_tell(problem):
    data = task_data(6, 60, problem=problem)
    [advice] = report_on(shuffled(data)).advice
    assert (advice.headline, advice.command) == ("Nothing was learned.", "")
    few = task_data(2, 8, problem=problem)
    assert report_on(few).advice[0].headline.startswith("Too little data to tell")


def test_noise_in_time_order_seldom_gets_a_verdict():
    def headline(seed):
        frame = frame_of(shuffled(task_data(4, 100, seed=seed), seed))
        frame.assign(day=np.tile(np.arange(100), 4)).to_csv("noise.csv", index=False)
        options = {"task": "site", "target": "outcome", "time": "day", "splits": 3}
        return report_on("noise.csv", **options).advice[0].headline

    assert sum(not headline(seed).endswith("was learned.") for seed in range(8)) <= 1


def test_one_split_has_a_verdict():
    [advice] = report_on(task_data(30, 20, problem="regression"), splits=1, train_size=6).advice
    assert advice.headline == "Sharing between tasks helps."


def test_tasks_with_features_of_their_own_do_not_gain():
    data = simulated.own_features(np.random.default_rng(0), "classification")
    report = in_full(data, learners=["mtlc0:assignment=hard", "lilelopam"], splits=3)
    assert report.advice[0].headline != Answer.HELPS
    assert "A model for each task: ep-stlf" in report.advice[0].details[0]


def test_unrelated_curves_do_not_gain():
    report = in_full(simulated.own_curves(np.random.default_rng(0), "regression"), splits=3)
    assert report.advice[0].headline != Answer.HELPS
    assert "auto-alone" in marked(report)


def test_separable_classes_are_learned_with_no_difference():
    data = task_data(4, 40)
    data.X[:, 0] += 20 * data.y
    report = in_full(data, learners=["lilelopam"], splits=3)
    [advice] = report.advice
    assert advice.headline == Answer.NO_DIFFERENCE
    assert "trivial" not in marked(report)
    assert advice.command.startswith("lmtl.make_learner('pooled'")


def test_a_failed_control_leaves_no_verdict_that_sharing_helps():
    learner_file(fit="raise RuntimeError('no')")
    Path("mine.py").write_text(Path("mine.py").read_text() + "    shares_between_tasks = False\n")
    [advice] = report_on(task_data(30, 12), ["pooled:alpha=1", "mine.py::Mine"], splits=3).advice
    assert (advice.headline, advice.details[0]) == (Answer.NONE, "Mine failed.")


def test_a_learner_that_does_not_share_is_no_evidence_for_sharing():
    assert report_on(task_data(), ["stl:alpha=1"], splits=3).advice[0].headline == Answer.NONE


def test_tasks_too_small_for_an_auc_of_their_own_still_count():
    data = task_data(61, 12, spread=0)
    tiny = data.take(np.flatnonzero((np.arange(data.n_rows) % 12 < 4) | (data.tasks == "t0")))
    report = report_on(tiny)
    assert report.advice[0].headline == Answer.HELPS
    assert "Pooled AUC" in report.advice[0].details[0]
    assert report.panels[0].title == "Pooled AUC"


def test_the_suggested_command_fits_the_tuned_model(lmtl):
    frame = frame_of(task_data(10, 14, problem="regression", spread=0))
    frame.rename(columns={"site": "the site"}).to_csv("my data.csv", index=False)
    options = {"task": "the site", "target": "outcome", "drop": ["e"], "splits": 3, "out": "out"}
    report_on("my data.csv", ["pooled:alpha=[0.37,900]"], **options)
    command = lmtl("plot out").out.splitlines()[-1]
    assert lmtl("", *shlex.split(command)[1:]).code == 0
    model = FileModel.load("s.lmtl")
    chosen = tomllib.loads(Path("out/chosen-params.toml").read_text())["my data.csv"]["pooled"]
    assert (type(model.learner).__name__, model.learner.n_features_in_) == ("Pooled", 4)
    assert model.learner.alpha == chosen["alpha"] == 0.37
    gain = pd.read_csv("out/differences.csv").iloc[0]
    assert gain.low < gain.difference < gain.high


def test_a_tree_is_shown_only_if_groups_pay():
    figure = '[[figures]]\nkind = "tree"'
    learners = ["pooled:alpha=1", "lilelopam:alpha=1"]
    data = task_data(16, 14, problem="regression", spread=0)
    alike = report_on(data, learners, figure, splits=3)
    assert not alike.exhibits[0].is_drawn
    assert any("none of its learners that did well has a tree" in note for note in alike.notes)
    data.y[data.task_codes % 2 == 0] *= -1
    opposed = report_on(data, learners, figure, splits=3)
    assert "16 tasks fall into" in opposed.exhibits[0].words[0]


def test_a_figure_that_cannot_be_drawn_is_reported(lmtl):
    spec = """
        rows = ["synthetic-groups"]
        columns = ["trivial"]
        splits = 2
        figures = [{ kind = "relations" }, { kind = "lines", metrics = ["auc"] }]
    """
    done = lmtl("run -j 1 --out out", write("spec.toml", spec))
    for text in (done.err, Path("out/report.html").read_text()):
        assert text.count("is not drawn") == 2


def test_a_run_of_format_1_is_drawn_without_a_verdict_on_new_cases():
    report = Report.of(read_run(Path(__file__).parents[2] / "stored/format-1/run"))
    assert report.lookup.run.info.datasets[0].is_sample
    assert report.advice[0].headline == Answer.NONE
    assert "not of new ones" in report.notes[-1]


def test_records_without_row_variances_compare_the_choices_on_their_own_rows():
    done = report_on(task_data(30, 12, problem="regression"), splits=3).lookup.run
    [advice] = Report.of(replace(done, row_variances=done.row_variances[:0])).advice
    assert (advice.headline, advice.command) == (Answer.NONE, "")
    assert "Lead over independent: +0." in advice.details[2]


def test_equal_learners_are_seldom_told_apart_even_with_few_training_rows():
    [design] = [
        each
        for each in verdicts.designs()
        if "30 of 1,000" in each.title and (each.problem, each.splits) == ("regression", 3)
    ]
    assert max(verdicts.rates(design, 30).values()) <= 0.1


def test_twenty_small_related_tasks_are_found_to_gain():
    draws = (simulated.related(np.random.default_rng(seed), "regression") for seed in range(10))
    assert sum(report_on(data, splits=3).advice[0].headline == Answer.HELPS for data in draws) >= 9
