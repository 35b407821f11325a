"""What is computed again after each kind of change."""

import importlib
import os

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from lmtl.experiments.execute import data_digests as digests
from lmtl.experiments.execute.code_digests import _own_code, closure
from lmtl.experiments.execute.executor import start_executor
from lmtl.experiments.reporter import Reporter
from lmtl.experiments.runner import run_experiment
from lmtl.experiments.spec.options import Options
from tests.experiments.samples import frame_of, learner_file, task_data, write

pytestmark = pytest.mark.usefixtures("workspace")


def counts(experiment=None, *, force=False, **inputs):
    with start_executor(Reporter(), n_jobs=1, force=force) as executor:
        counts.run = run_experiment(
            Options.of(experiment=experiment, no_verdict=True, **inputs), executor, None
        )
    assert not counts.run.info.failures
    return executor.n_computed, executor.n_reused


def test_only_new_cells_are_computed():
    inputs = {"dataset": "synthetic-groups", "learners": ["trivial"], "splits": 2}
    assert counts(**inputs) == (2, 0)
    assert counts(**inputs) == (0, 2)
    assert counts(**inputs | {"splits": 3}) == (1, 2)
    assert counts(**inputs, add_learners=["stl:alpha=1"]) == (2, 2)
    assert counts(**inputs, add_learners=["stl:alpha=2"]) == (2, 2)
    assert counts(**inputs, seed=1) == (2, 0)
    assert counts(**inputs, train_size=9) == (2, 0)
    assert counts(**inputs, force=True) == (2, 0)


def test_tables_share_their_fits():
    assert counts("table-4.1", learners=["mtlc0", "mtlf"], splits=2) == (4 * 2 + 2, 0)
    assert counts("figure-4.1", learners=["mtlc0"], splits=2) == (0, 2)


def test_a_table_of_times_measures_for_itself():
    inputs = {"data": task_data(), "learners": ["trivial"], "splits": 2}
    names = ["table-7.4", "table-7.5", "table-7.5"]
    assert [counts(name, **inputs) for name in names] == [(2, 0), (2, 0), (0, 2)]


def test_an_edited_data_file_recomputes_its_cells_alone():
    spec = write(
        "spec.toml",
        """
        splits = 2
        columns = ["trivial"]
        datasets.a = { file = "a.csv", options = { task = "site", targets = ["outcome"] } }
        datasets.b = { file = "b.csv", options = { task = "site", targets = ["outcome"] } }
        """,
    )
    frames = {name: frame_of(task_data(seed=seed)) for seed, name in enumerate(["a.csv", "b.csv"])}
    for name, frame in frames.items():
        frame.to_csv(name, index=False)
    assert counts(spec) == (4, 0)
    frames["b.csv"].to_csv("b.csv", index=False, sep=";")
    assert counts(spec) == (0, 4)
    frames["b.csv"].loc[5, "c"] += 0.001
    frames["b.csv"].to_csv("b.csv", index=False)
    assert counts(spec) == (2, 2)


@pytest.mark.parametrize(
    ("helper", "code"),
    [
        ("code/helper.py", {"head": "from helper import SIGN"}),
        ("code/tools/deep.py", {"head": "from tools.front import SIGN"}),
        ("code/helper.py", {"fit": "global SIGN; from helper import SIGN"}),
        ("code/helper.py", {"head": "SIGN = __import__('helper').SIGN"}),
        ("project/own.py", {"head": "from project.own import SIGN"}),
        (
            "lib/far.py",
            {"head": "import sys; sys.path.append(os.path.abspath('lib')); from far import SIGN"},
        ),
    ],
    ids=["direct", "relative in a package", "inside a method", "by name", "project", "on sys.path"],
)
def test_an_edited_helper_recomputes_its_learner_alone(helper, code, monkeypatch):
    monkeypatch.syspath_prepend("nowhere")  # restores sys.path afterwards
    learner_file("code/mine.py", score="SIGN * X.sum(axis=1)", **code)
    write("code/tools/front.py", "from .deep import SIGN")
    path = write(helper, "SIGN = +1")
    inputs = {"data": task_data(), "learners": ["code/mine.py::Mine", "trivial"], "splits": 2}

    def auc():
        return counts.run.scores.query("learner == 'Mine' and metric == 'auc'")["value"].mean()

    assert counts(**inputs) == (4, 0)
    before, stamp = auc(), path.stat().st_mtime_ns
    write("code/unused.py", "x = 1")
    assert counts(**inputs) == (0, 4)
    write(helper, "SIGN = -1")
    os.utime(path, ns=(stamp, stamp))  # the same size and time would fool a .pyc
    assert counts(**inputs) == (2, 2)
    assert auc() == pytest.approx(1 - before)


def test_two_learners_may_each_have_a_helper_of_one_name():
    for folder, sign in [("up", 1), ("down", -1)]:
        learner_file(f"{folder}/mine.py", head="import helper", score="helper.SIGN * X.sum(axis=1)")
        write(f"{folder}/helper.py", f"SIGN = {sign}")
    counts(data=task_data(), learners=["up/mine.py::Mine", "down/mine.py::Mine"], splits=2)
    aucs = counts.run.scores.query("metric == 'auc'").groupby("learner")["value"].mean()
    assert aucs["up/mine.py::Mine"] == pytest.approx(1 - aucs["down/mine.py::Mine"])


def test_another_library_version_recomputes(monkeypatch):
    inputs = {"data": task_data(), "learners": ["trivial"], "splits": 1}
    assert counts(**inputs) == (1, 0)
    monkeypatch.setitem(digests.library_versions(), "numpy", "99")
    assert counts(**inputs) == (1, 0)


def test_a_learner_s_code_covers_its_compiled_modules_and_no_other_family():
    name = "lmtl.learners.ep.mtlf"
    found = closure(name, _own_code(name))
    assert {"lmtl.learners.ep._sweep", "lmtl.scaling", "lmtl.learners.base"} <= found.keys()
    assert found["lmtl.learners.ep._sweep"].content
    assert not any("learners.kernel" in module for module in found)


def test_a_damaged_cell_is_computed_again(workspace):
    inputs = {"data": task_data(), "learners": ["trivial"], "splits": 2}
    counts(**inputs)
    cell = next(workspace.glob("cache/cells/*/*"))
    cell.write_bytes(cell.read_bytes()[:20])
    assert counts(**inputs) == (1, 1)


def test_an_estimator_from_python_is_reused_only_if_its_code_cannot_have_changed(monkeypatch):
    monkeypatch.syspath_prepend(write("code/edited_features.py", "def f(X): return X").parent)
    module = importlib.import_module("edited_features")

    def inputs(function):
        pipeline = make_pipeline(FunctionTransformer(function), LogisticRegression())
        return {"data": task_data(), "learners": [pipeline], "splits": 1}

    assert [counts(**inputs(np.tanh)) for _ in "ab"] == [(1, 0), (0, 1)]
    assert counts(**inputs(module.f)) == (1, 0)
    write("code/edited_features.py", "def f(X): return 0 * X")
    assert counts(**inputs(importlib.reload(module).f)) == (1, 0)
    assert counts.run.scores.query("metric == 'auc'")["value"].item() == 0.5
