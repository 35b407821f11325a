from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import brier_score_loss, log_loss

from lmtl import InputError, TaskData
from lmtl.experiments import metric, read_run, run, tune
from lmtl.experiments.analysis.report import Report
from lmtl.experiments.analysis.sharing import rulings
from tests.experiments.samples import frame_of, task_data, write

pytestmark = pytest.mark.usefixtures("workspace")

DATA = task_data(3, 40)
QUICK = {"data": DATA, "learners": ["stl:alpha=1"], "splits": 2, "n_jobs": 1, "no_verdict": True}
METRICS = """
    import numpy as np
    from lmtl.experiments import metric

    def brier(y, probabilities):
        return np.mean((y - probabilities) ** 2)

    def cost(y, predicted, miss=1):
        return np.mean(miss * (y > predicted) + (y < predicted))

    @metric(better="higher", needs="probabilities", pooled=True, title="Likelihood")
    def likelihood(y, said):
        return np.mean(np.log(np.where(y > 0, said, 1 - said)))

    def flat(y, predicted): return 1
    def bias(y, predicted): return np.mean(predicted - y)
    def vector(y, predicted): return y - predicted
    def broken(y, predicted): return y.nothing
    def lonely(y): return 0
"""
VERDICT = """
    splits = 3
    columns = ["trivial", "independent", "pooled", "pa"]
    tuning.when = "never"
    sharing = { floor = "trivial", baseline = "independent", controls = [] }
"""


@pytest.fixture(autouse=True)
def file(workspace):
    return write("mine.py", METRICS)


def values(finished, name):
    return finished.scores.query("metric == @name")["value"].to_numpy()


def test_a_function_gets_what_it_needs_and_its_direction_is_found():
    names = ["mine.py::cost", "mine.py::brier", "mine.py::likelihood", "pooled_log_loss"]
    done = run(metric=[*names, brier_score_loss], **QUICK)
    assert values(done, "cost") == pytest.approx(values(done, "error"))
    assert values(done, "brier") == pytest.approx(values(done, "brier_score_loss"))
    assert values(done, "likelihood") == pytest.approx(-values(done, "pooled_log_loss"))
    assert [each.sign for each in done.info.own_metrics.values()] == [-1, -1, 1, -1]
    titles = [panel.title for panel in Report.of(done).panels]
    assert titles == ["cost", "brier", "Likelihood", "Pooled log-loss", "brier_score_loss"]


def test_an_argument_called_p_gets_predictions_unless_it_works_on_probabilities():
    def wrong(y, p):
        return np.mean(y != p)

    def gap(y, p):
        return np.mean(abs(y - p))

    done = run(metric=[wrong, gap], **QUICK)
    assert [each.needs for each in done.info.own_metrics.values()] == [
        "predictions",
        "probabilities",
    ]
    done = run(metric=[gap], **QUICK | {"data": task_data(problem="regression")})
    assert done.metrics["gap"].needs == "predictions" and len(values(done, "gap")) == 2


def test_a_metric_blind_to_what_was_learned_does_not_say_that_nothing_was():
    write("s.toml", VERDICT)
    done = run("s.toml", data=DATA, metric="mine.py::flat:better=higher", splits=3, n_jobs=1)
    [ruling] = rulings(Report.of(done).lookup)
    assert ruling.obstacle == "No learner clearly beats trivial in flat, though one does in AUC."


def test_one_panel_never_mixes_metrics():
    given = QUICK | {"learners": ["stl:alpha=1", "perceptron"], "train_size": [5, 10], "splits": 1}
    lookup = Report.of(run(metric=["log_loss", "auc"], **given)).lookup
    found = [lookup.series("data", each, ["log_loss", "auc"])[0] for each in lookup.spec.columns]
    assert found == ["log_loss", ""]


def test_a_function_gets_many_classes_and_weights():
    def loss(y, probabilities, sample_weight=None):
        return log_loss(y, probabilities, sample_weight=sample_weight, labels=[0, 1, 2])

    y, weights = np.digitize(DATA.X[:, 0], [-0.5, 0.5]), np.arange(120) % 3 + 1
    data = TaskData(DATA.X, y, DATA.tasks, problem="multiclass", weights=weights)
    given = QUICK | {"data": data, "learners": "pooled:alpha=1"}
    done = run(metric=[loss, "log_loss"], **given)
    assert values(done, "loss") == pytest.approx(values(done, "log_loss"))
    assert done.metrics["loss"].sign == -1
    with pytest.raises(InputError, match="cost must take sample_weight"):
        run(metric="mine.py::cost", **given)


def test_an_estimator_that_takes_tasks_has_its_probabilities_scored():
    class Half(ClassifierMixin, BaseEstimator):
        def fit(self, X, y, tasks):
            return self

        def predict_proba(self, X, tasks):
            return np.full((len(X), 2), 0.5)

    done = run(metric="log_loss", **QUICK | {"learners": Half()})
    assert values(done, "log_loss") == pytest.approx(np.log(2))


def test_an_edit_or_an_argument_is_never_answered_from_the_cache(file):
    plain = values(run(metric="mine.py::cost", **QUICK), "cost")
    assert values(run(metric="mine.py::cost:miss=9", **QUICK), "cost").sum() > plain.sum()
    file.write_text(file.read_text().replace("np.mean(miss", "2 * np.mean(miss"))
    assert values(run(metric="mine.py::cost", **QUICK), "cost") == pytest.approx(2 * plain)


def test_tuning_follows_the_stated_direction():
    def chosen(better):
        function = metric(better=better)(lambda y, p: np.mean((y - p) ** 2))
        tuned = tune(data=DATA, learners="stl:alpha=[1,1e6]", metric=function, n_jobs=1)
        return tuned.chosen["data", "stl"]["alpha"]

    assert (chosen("lower"), chosen("higher")) == (1, 1e6)


def test_a_verdict_by_it_shows_who_has_no_probabilities_and_plots_without_the_file(lmtl, file):
    frame_of(task_data(6, 24)).to_csv("d.csv", index=False)
    write("s.toml", VERDICT)
    data = "--data d.csv --task site --target outcome"
    done = lmtl(f"run s.toml {data} --metric mine.py::brier -j 1 --out out")
    assert done.code == 0, done.err
    assert "Sharing between tasks helps" in done.out
    table = Path("out/table.md").read_text()
    assert "pa gives no probabilities, so it has no brier" in table
    assert "| no probabilities" in table
    assert set(pd.read_csv("out/task_gains.csv")["metric"]) == {"brier"}
    assert "brier" in set(read_run("out").task_row_variances["metric"])
    file.unlink()
    assert lmtl("plot out").code == 0
    assert Path("out/table.md").read_text() == table


@pytest.mark.parametrize("wide", [False, True])
def test_transfer_and_the_exported_matrix_are_in_the_spec_s_metric(wide, monkeypatch):
    monkeypatch.setattr("lmtl.experiments.runner.write_renderings", lambda *_: None)
    write("sub/mine.py", METRICS.replace("def brier", "def far"))
    write("sub/s.toml", "protocol = 'task-sequence'\nmetrics = ['mine.py::far']")
    data = TaskData(DATA.X[:40], DATA.y.reshape(3, 40).T) if wide else DATA
    given = QUICK | {"data": data, "learners": "pooled:alpha=1", "splits": 1}
    done = run("sub/s.toml", out="out", export=True, **given)
    found = pd.read_csv("out/task_matrix.csv").query("metric == 'far'")
    matrix = found.pivot(index="tasks_learned", columns="position", values="value").to_numpy()
    assert np.isfinite(matrix).all()
    assert values(done, "far") == pytest.approx(matrix[-1].mean())
    forgotten = [matrix[2, 0] - matrix[:2, 0].min(), matrix[2, 1] - matrix[1, 1]]
    assert values(done, "forgetting") == pytest.approx(np.mean(forgotten))
    curve = done.curves.query("metric == 'far'")["value"]
    assert list(curve) == pytest.approx([matrix[i, : i + 1].mean() for i in range(3)])


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("logloss", "did you mean 'log_loss'"),
        ("mae", "mae is a metric for regression"),
        ("forgetting", "task-sequence"),
        ("mine.py", "as mine.py::function"),
        ("mine.py::bier", "did you mean 'brier'"),
        ("mine.py::flat", "Write mine.py::flat:better=higher"),
        ("mine.py::bias", "which way is the metric bias better"),
        ("mine.py::cost:better=less", "Choose from: higher, lower"),
        ("mine.py::cost:mis=2", "unexpected keyword argument 'mis'"),
        ("mine.py::vector", "must return one number"),
        ("mine.py::broken", r"AttributeError.*mine.py, line \d+"),
        ("mine.py::lonely", r"lonely\(y, outputs\)"),
    ],
)
def test_a_metric_that_cannot_work_is_refused_before_any_fit(name, message):
    with pytest.raises(InputError, match=message):
        run(metric=name, **QUICK)
    assert not Path("cache/cells").exists()
