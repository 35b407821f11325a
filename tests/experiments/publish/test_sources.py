"""A published run holds the author's files, and a reviewer checks it with the author's gone."""

import gzip
import shutil
import sys
from pathlib import Path

import pytest

from lmtl.experiments import read_run
from tests.experiments.samples import frame_of, learner_file, task_data, write

PUBLISHED = Path("results/paper/study")
LOADER = """
from pathlib import Path
import pandas as pd

def load():
    table = pd.read_csv(Path(__file__).parents[1] / "data" / "own.csv")
    return table[list("abcde")], table["outcome"], table["site"]

def misses(y, predicted):
    return (predicted < y).mean()
"""


@pytest.fixture(autouse=True)
def author(workspace, monkeypatch, no_figures):
    """A project whose files name each other in every way; one learner lies far from it."""
    monkeypatch.setattr(sys, "path", list(sys.path))
    far = workspace / "far/private"
    learner_file(far / "far.py", head="import far_help", score="X[:, 0] * far_help.SIGN")
    write(far / "far_help.py", "SIGN = 1")
    frame_of(task_data(seed=1)).to_csv(far / "far.csv", index=False)
    (project := workspace / "alice/project").mkdir(parents=True)
    monkeypatch.chdir(project)
    learner_file("code/mine.py", head="from tools.weights import W", score="X @ W")
    write("tools/weights.py", "W = [1, 1, 1, 1, 1]")
    write("code/loader.py", LOADER)
    write("code/unused.py", "SECRET = 1")
    frame_of(task_data()).to_csv(write("data/own.csv", ""), index=False)
    write("specs/base.toml", "splits = 2\ntuning.when = 'never'")
    write(
        "specs/study.toml",
        f"""
        extends = "{project}/specs/base.toml"  # kept
        rows = ["../code/loader.py::load", "far"]
        columns = ["mine", "{far}/far.py::Mine", "pooled"]
        learners.mine.name = "../code/mine.py::Mine"
        datasets.far.file = "{far}/far.csv"
        datasets.far.options = {{ task = "site", targets = ["outcome"] }}
        tables = [{{ metrics = ["../code/loader.py::misses"], label = "t" }}]
        """,
    )


def publish(lmtl, options="", spec="specs/study.toml"):
    done = lmtl(f"run {spec} -j 1 --out runs/study")
    assert done.code == 0, done.err
    return lmtl(f"publish runs/study {options}")


def as_reviewer(workspace, monkeypatch):
    shutil.copytree("results", workspace / "reviewer/results")
    monkeypatch.chdir(workspace / "reviewer")
    for folder in ("alice", "far"):
        (workspace / folder).rename(workspace / f"gone-{folder}")


def contents(folder):
    return {
        str(path.relative_to(folder)): gzip.decompress(data) if path.suffix == ".gz" else data
        for path in folder.rglob("*")
        if path.is_file() and (data := path.read_bytes())
    }


def test_a_reviewer_supplies_the_data_and_checks_with_one_command(lmtl, workspace, monkeypatch):
    said = publish(lmtl).err
    assert "a reviewer must supply" in said
    assert set(contents(PUBLISHED / "source")) == {
        *("specs/study.toml", "specs/base.toml", "code/mine.py", "code/loader.py"),
        *("tools/weights.py", "outside/1/far.py", "outside/1/far_help.py"),
    }
    for name, content in contents(Path("results")).items():
        assert not [
            word for word in (workspace.name, "alice", "private") if word.encode() in content
        ], name
    assert "source/data/own.csv" in (PUBLISHED / "CHECKING.md").read_text()

    as_reviewer(workspace, monkeypatch)
    lacking = lmtl("check -j 1")
    assert (lacking.code, "supply it as results/paper/study/source/" in lacking.out) == (1, True)
    shutil.copytree(workspace / "gone-alice/project/data", PUBLISHED / "source/data")
    shutil.copy(workspace / "gone-far/private/far.csv", PUBLISHED / "source/outside/1")
    checked = lmtl("check -j 1")
    assert (checked.code, "Running the author's code" in checked.err) == (0, True), checked.out
    assert "digest" not in checked.out

    write(PUBLISHED / "source/tools/weights.py", "W = [1, 0, 0, 0, 0]")
    checked = lmtl("check -j 1")
    assert "source/tools/weights.py is not the file that was published" in checked.out
    assert "mine, auc: moved" in checked.out


def test_with_data_the_folder_alone_checks_and_its_spec_runs(lmtl, workspace, monkeypatch):
    publish(lmtl, "--with-data", Path("specs/study.toml").absolute())
    scores = read_run("runs/study").scores.query("metric == 'misses'")["value"].tolist()
    assert not [n for n, c in contents(Path("results")).items() if workspace.name.encode() in c]
    as_reviewer(workspace, monkeypatch)
    assert lmtl(f"publish {PUBLISHED} --results again").code == 0
    monkeypatch.chdir(Path("again/paper/study").rename("alone"))
    checked = lmtl("check . -j 1")
    assert checked.code == 0, checked.out
    assert "in source/:\n\n    lmtl run specs/study.toml" in Path("CHECKING.md").read_text()
    monkeypatch.chdir("source")
    assert lmtl("run specs/study.toml -j 1 --force").code == 0
    assert read_run("runs/study").scores.query("metric == 'misses'")["value"].tolist() == scores


def test_the_code_that_ran_is_published_with_the_spec_that_was_plotted(lmtl):
    lmtl("run specs/study.toml -j 1")
    write("tools/weights.py", "raise SystemExit('plot and publish run no code')")
    write("specs/base.toml", "splits = 2\ntuning.when = 'never'\npresentation.digits = 1")
    assert lmtl("plot runs/study").code == lmtl("publish runs/study").code == 0
    found = contents(PUBLISHED / "source")
    assert found["tools/weights.py"] == b"W = [1, 1, 1, 1, 1]"
    assert b"digits = 1" in found["specs/base.toml"]
    assert b'extends = "base.toml"  # kept' in found["specs/study.toml"]
    write("data/own.csv", "edited")
    assert "own.csv is gone or has changed" in lmtl("publish runs/study --with-data").err


def test_publishing_again_removes_what_is_no_longer_meant(lmtl):
    write("code/loader.py", LOADER + f"OLD = '{Path.cwd()}/x'")
    assert (
        "source/code/loader.py, line 11, holds the absolute path"
        in publish(lmtl, "--with-data").err
    )
    assert (PUBLISHED / "source/data/own.csv").exists()
    lmtl("publish runs/study")
    assert not (PUBLISHED / "source/data").exists()


def test_an_imported_module_of_the_author_s_reaches_the_workers(lmtl, workspace, monkeypatch):
    learner_file("own_package/mine.py", head="from . import sign", score="X[:, 0] * sign.SIGN")
    write("own_package/__init__.py", "")
    write("own_package/sign.py", "SIGN = 1")
    write("specs/study.toml", "rows = ['synthetic-groups']\ncolumns = ['own_package.mine::Mine']")
    sys.path.insert(0, str(Path.cwd()))
    publish(lmtl, spec="specs/study.toml --splits 2")
    for name in [name for name in sys.modules if name.startswith("own_package")]:
        del sys.modules[name]
    as_reviewer(workspace, monkeypatch)
    checked = lmtl("check -j 2")
    assert checked.code == 0, checked.out


def test_a_run_without_a_spec_is_restyled_and_published_from_its_code_s_folder(lmtl, workspace):
    data = f"--data {workspace}/far/private/far.csv --task site --target outcome --splits 2"
    lmtl(
        f"run {data} --learner code/mine.py::Mine --metric code/loader.py::misses --no-verdict -j 1"
    )
    write("specs/look.toml", "tables = [{ metrics = ['../code/loader.py::misses'], label = 't' }]")
    assert lmtl("plot runs/far --spec specs/look.toml").code == 0
    lmtl("publish runs/far")
    assert "misses" in Path("results/paper/far/table-1.tex").read_text()
    command = read_run("results/paper/far").info.command
    assert command.startswith("lmtl run --data outside/1/far.csv ")
    assert "--learner code/mine.py::Mine" in command


def test_a_manifest_cannot_name_a_file_outside_its_folder(lmtl):
    publish(lmtl)
    write(PUBLISHED / "source.json", '{"files": {"../../../../specs/base.toml": "0"}}')
    assert "outside source/" in lmtl("publish runs/study").err
    assert Path("specs/base.toml").exists()


def test_checking_a_mistyped_folder_names_it(lmtl):
    done = lmtl("check shared/paper/studdy")
    assert done.code == 2 and "shared/paper/studdy is no folder" in done.err
