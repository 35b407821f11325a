"""The examples run as they are written."""

import importlib
import re
import shutil
import tomllib
from pathlib import Path

import pytest

from lmtl import check_learner, make_learner
from lmtl.experiments import read_run
from lmtl.experiments.render.figures import style
from tests.experiments.latex import compile_latex, needs_latex
from tests.experiments.samples import write

pytestmark = pytest.mark.usefixtures("examples")


@pytest.mark.parametrize(
    ("file", "column", "tuned"),
    [
        ("my_learner.py", "ShrunkMeans", "sharing"),
        ("forest.py", "Forest", "estimator__min_samples_leaf"),
    ],
)
def test_an_example_learner_adds_a_tuned_column(lmtl, file, column, tuned):
    command = re.search(r'lmtl (run .*)"""', Path("examples", file).read_text())[1]
    assert lmtl(f"{command} --learner mtlf --splits 2 --folds 2 -j 1 --out out").code == 0
    done = read_run("out")
    assert done.info.spec.columns == ["mtlf", column]
    assert list(done.info.columns["synthetic-groups:n_groups=2"][column].chosen[0]) == [tuned]
    assert done.scores.query("learner == @column and metric == 'auc'")["value"].min() > 0.7


def test_the_example_spec_decides_its_claim(lmtl):
    done = lmtl("run examples/study.toml --splits 3 -j 1")
    assert done.code == 0
    assert "Mine beats logistic regression" in done.out
    assert set(read_run("runs/study").curves["x"]) == {10, 20, 40}


def test_the_example_package_registers_a_learner_that_passes_the_checks(workspace, monkeypatch):
    project = tomllib.loads(Path("examples/pyproject.toml").read_text())["project"]
    [(group, entries)] = project["entry-points"].items()
    lines = "".join(f"{name} = {target}\n" for name, target in entries.items())
    write("examples/example-1.dist-info/METADATA", "Name: example\nVersion: 1\n")
    write("examples/example-1.dist-info/entry_points.txt", f"[{group}]\n{lines}")
    monkeypatch.syspath_prepend(workspace / "examples")
    learner = make_learner("shrunk-means", sharing=0.1)
    assert type(learner).__name__ == "ShrunkMeans"
    check_learner(learner)


@needs_latex
def test_the_lifelong_study_fits_a_two_column_page_and_checks_elsewhere(lmtl, monkeypatch):
    page = (Path(__file__).parents[1] / "docs/papers.md").read_text()
    run, plot, publish, check = re.findall(r"^lmtl (.*?) +#", page, re.M)

    def without_drawing(command):
        with monkeypatch.context() as patch:
            patch.setattr(style, "save", lambda figure, stem: write(f"{stem}.png", ""))
            return lmtl(command)

    assert without_drawing(f"{run} --splits 2 -j 1").code == lmtl(plot).code == 0
    scores = read_run("runs/lifelong").scores.query("dataset == 'new'")
    means = scores.pivot_table("value", "learner", "metric")
    assert means.loc["anchored", "auc"] > means.loc["independent", "auc"] + 0.03
    assert means.loc[["l21", "trace-norm", "dirty"], ["cost", "forgetting"]].notna().all(axis=None)

    compile_latex("examples/lifelong/paper.tex")
    log = compile_latex("examples/lifelong/paper.tex")
    assert not re.search("Overfull|too large|undefined|multiply", log)
    assert len(re.findall(r"newlabel\{(tab|fig):", Path("paper.aux").read_text())) == 5

    assert without_drawing(publish).code == 0
    shutil.rmtree("examples")
    Path("reviewer").mkdir()
    Path("shared").rename("reviewer/shared")
    monkeypatch.chdir("reviewer")
    checked = lmtl(f"{check} --splits 1 -j 1")
    assert checked.code == 0, checked.out
    assert int(re.search(r"ok, (\d+) cells", checked.out)[1]) > 100


def test_the_lifelong_learner_passes_the_checks(monkeypatch):
    monkeypatch.syspath_prepend("examples/lifelong")
    check_learner(importlib.import_module("anchored").Anchored)
