"""The examples, and the Python blocks of the docs, run as they are written."""

import re
import runpy
import shutil
import tomllib
from pathlib import Path

import pytest

from lmtl import check_learner, make_learner
from lmtl.experiments import read_run
from lmtl.experiments.results_index import read_reports, scorecard
from tests.experiments.samples import write

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def python_blocks(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


@pytest.fixture(autouse=True)
def examples(workspace):
    shutil.copytree(ROOT / "examples", "examples")
    runpy.run_path("examples/make_clinics.py", run_name="__main__")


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
    assert list(done.info.pairs["synthetic-groups:n_groups=2"][column].chosen[0]) == [tuned]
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


@pytest.mark.parametrize(
    "page", [page for page in PAGES if python_blocks(page)], ids=lambda page: page.name
)
def test_python_blocks_run(page):
    names = {"__name__": "docs"}
    for block in python_blocks(page):
        exec(compile(block, page, "exec"), names)
    assert len(names) > 2


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    links = re.findall(r"\]\((?!https?:)([^)#\s]+)[^)\s]*\)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_readme_shows_the_scorecard_of_the_published_results():
    card = scorecard(read_reports(ROOT / "results")["paper"], "results/README.md")
    assert card.count("\n") > 20
    assert card in (ROOT / "README.md").read_text(encoding="utf-8")
