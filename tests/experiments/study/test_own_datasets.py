from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from lmtl import InputError
from lmtl.experiments import run
from tests.experiments.samples import task_data, untimed, write

pytestmark = pytest.mark.usefixtures("workspace")

DATA = task_data(3, 40)
QUICK = {"learners": ["stl:alpha=1"], "splits": 2, "n_jobs": 1, "no_verdict": True}


def source(body, arguments=""):
    np.savez("rows.npz", X=DATA.X, y=DATA.y, tasks=DATA.tasks.tolist())
    return write(
        "sub/mine.py",
        f"""
        import numpy as np, pandas as pd
        from lmtl import TaskData
        X, y, tasks = np.load("rows.npz").values()
        test = np.arange(120) % 4 == 0

        class Doubling:
            def fit(self, inputs): return self
            def transform(self, inputs): return 2 * inputs

        def load({arguments}):
            return {body}
        """,
    )


def scores(*experiment, **options):
    return untimed(run(*experiment, **QUICK | options).scores).drop(columns="dataset")


@pytest.mark.parametrize(
    "body",
    [
        "TaskData(X, y, tasks)",
        "X, 2 * y - 1, list(tasks)",
        "pd.DataFrame(X), pd.Series(np.where(y > 0, 'yes', 'no')), pd.Series(tasks)",
    ],
)
def test_a_function_s_rows_score_as_the_same_rows_passed_in(body):
    source(body)
    pd.testing.assert_frame_equal(scores(dataset="sub/mine.py::load"), scores(data=DATA))


@pytest.mark.parametrize(
    "body",
    [
        "TaskData(X, y, tasks, held_out=test)",
        "[(X[at], y[at], tasks[at]) for at in (~test, test)]",
        "[TaskData(X[at], y[at], tasks[at]) for at in (~test, test)]",
    ],
)
def test_a_fixed_split_is_kept_and_run_once(body, monkeypatch):
    monkeypatch.setattr("lmtl.experiments.runner.write_renderings", lambda *_: None)
    source(body)
    run(dataset="sub/mine.py::load", out="out", export=True, **QUICK | {"splits": None})
    tested = pd.read_csv("out/predictions.csv")
    assert (set(tested["split"]), list(tested["target"])) == ({0}, list(DATA.y[::4]))


def test_times_make_its_splits_chronological():
    source("TaskData(X, y, tasks, time=np.arange(120) % 40)")
    assert run(dataset="sub/mine.py::load", **QUICK).info.datasets[0].unit == "periods"


def test_a_spec_names_it_from_its_own_folder_beside_a_built_in_one():
    source("X[:n], y[:n], tasks[:n]", "n=120")
    write(
        "sub/s.toml",
        """
        protocol = "sizes"
        rows = ["mine.py::load", "mine.py::load:n=100", "few", "digits"]
        datasets.few = { name = "mine.py::load", options = { n = 80 } }
        """,
    )
    done = run("sub/s.toml")
    assert list(done.scores.query("metric == 'rows'")["value"])[:3] == [120, 100, 80]
    titles = [done.dataset_title(each) for each in done.info.datasets]
    assert titles == ["load", "load:n=100", "few", "digits"]


def test_an_edit_to_the_function_or_to_its_data_is_never_answered_from_the_cache():
    source("X, y, tasks")
    first = scores(dataset="sub/mine.py::load")
    np.savez("rows.npz", X=DATA.X[::-1], y=DATA.y, tasks=DATA.tasks.tolist())
    second = scores(dataset="sub/mine.py::load")
    assert not second.equals(first)
    source("X[::-1], y, tasks")
    pd.testing.assert_frame_equal(scores(dataset="sub/mine.py::load"), second)


def test_its_own_preprocessor_and_redraw_reach_a_process_that_cannot_import_them():
    redraw = "lambda seed: TaskData(X, y, tasks, preprocessor=Doubling())"
    source(f"TaskData(X, 1 - y, tasks, preprocessor=Doubling(), redraw={redraw})")
    options = {"learners": "stl:alpha=1,scale=false", "metric": "log_loss"}
    found = scores(dataset="sub/mine.py::load", n_jobs=2, **options)
    expected = scores(dataset=lambda: (2 * DATA.X, DATA.y, DATA.tasks), **options)
    assert found.query("metric == 'log_loss'")["value"].tolist() == pytest.approx(
        expected.query("metric == 'log_loss'")["value"].tolist()
    )


@pytest.mark.parametrize(
    ("body", "call", "message"),
    [
        ("None", "::load", "mine.py::load returned: it is a NoneType; return"),
        ("X, y", "::load", "needs tasks"),
        ("X, y[1:], tasks", "::load", "X has 120 rows, but y has shape"),
        ("X, np.c_[y, y], tasks", "::load", "y has 2 columns"),
        ("pd.DataFrame(X)", "::load", "read_task_data"),
        ("(X, y, tasks), (X[:, 1:], y, tasks)", "::load", "do not fit together"),
        ("1 / 0", "::load", r"failed: ZeroDivisionError.*mine.py, line 12"),
        ("None", "::load:size=2", "unknown argument"),
        ("None", "::lode", "did you mean 'load'"),
        ("None", "::X", "must be a function"),
        ("None", "", "as sub/mine.py::function"),
    ],
)
def test_what_cannot_be_a_dataset_is_refused_with_its_cause(body, call, message):
    source(body)
    with pytest.raises(InputError, match=message):
        run(dataset=f"sub/mine.py{call}", **QUICK)
    assert not Path("cache/cells").exists()
