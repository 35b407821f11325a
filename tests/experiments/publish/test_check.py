import gzip
import json
import shutil
from pathlib import Path

import pytest

from lmtl.experiments import run
from lmtl.experiments.publish.publish import publish_runs
from lmtl.learners import MTLF
from tests.experiments.samples import write

FOLDER = Path("results/paper/small")
PAGES = [Path("results", name) for name in ("tables/small.md", "cells.csv")]
CHECK = "check -j 1"


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    folder = tmp_path_factory.mktemp("published")
    spec = write(folder / "small.toml", 'extends = "table-4.1"')
    run(spec, learners=["mtlf", "pooled"], splits=8, n_jobs=1, out=folder / "run")
    publish_runs([folder / "run"], folder / "results")
    return folder / "results"


@pytest.fixture(autouse=True)
def results(workspace, published):
    shutil.copytree(published, "results")


def edit_info(change):
    info = json.loads((FOLDER / "run.json").read_text())
    change(info)
    (FOLDER / "run.json").write_text(json.dumps(info))


def shift_scores(monkeypatch, amount):
    scores = MTLF._scores
    monkeypatch.setattr(MTLF, "_scores", lambda *args: scores(*args) + amount)


def test_it_passes_and_then_fails_after_a_small_change_to_a_learner(lmtl, monkeypatch):
    assert lmtl(CHECK).code == 0
    shift_scores(monkeypatch, 0.05)
    checked = lmtl(CHECK)
    assert checked.code == 1
    assert "synthetic-groups:n_groups=2, mtlf, error: moved from" in checked.out
    assert "pooled" not in checked.out


def test_it_uses_the_recorded_parameters(lmtl):
    def spoil(info):
        for pairs in info["pairs"].values():
            pairs["pooled"]["chosen"] = [{"alpha": 1e6}]

    edit_info(spoil)
    assert "pooled, error: moved" in lmtl(CHECK).out


def test_other_data_is_compared_by_means_and_says_so(lmtl, monkeypatch):
    edit_info(lambda info: [row.update(sources={"file": "0"}) for row in info["rows"]])
    shift_scores(monkeypatch, 0.005)
    checked = lmtl(CHECK)
    assert (checked.code, "within 3 standard errors" in checked.out) == (0, True)
    shift_scores(monkeypatch, 1)
    assert lmtl(CHECK).code == 1


@pytest.mark.parametrize(
    "file",
    [FOLDER / "table.md", FOLDER / "table.tex", FOLDER / "table.csv", *PAGES],
)
def test_an_edited_table_fails(lmtl, file):
    file.write_text(file.read_text().replace("0.1", "0.0"))
    checked = lmtl(f"{CHECK} --splits 1")
    assert (checked.code, f"{file.name} disagrees" in checked.out) == (1, True)


def test_an_edited_score_beyond_the_rerun_splits_fails(lmtl):
    path = FOLDER / "scores.csv.gz"
    path.write_bytes(
        gzip.compress(gzip.decompress(path.read_bytes()).replace(b",7,error,0.", b",7,error,0.0"))
    )
    assert "table.md disagrees" in lmtl(f"{CHECK} --splits 1").out


def test_a_built_in_experiment_must_be_whole_and_as_its_spec_stands(lmtl):
    lmtl("run table-4.1 --learner mtlf --splits 1 -j 1")
    assert "is not table-4.1 as its spec stands" in lmtl("publish runs/table-4.1").err
    edit_info(lambda info: info.update(name="table-4.1"))
    assert "the spec has changed" in lmtl(f"{CHECK} --splits 1").out


def test_missing_data_fails(lmtl, workspace, monkeypatch):
    edit_info(lambda info: info["spec"]["datasets"]["synthetic-groups"].update(name="usps"))
    (workspace / "empty").mkdir()
    monkeypatch.setenv("LMTL_MIRROR", "empty")
    monkeypatch.setenv("LMTL_DATA", "empty")
    checked = lmtl(f"{CHECK} small")
    assert (checked.code, "cannot get kang/" in checked.out) == (1, True)


def test_a_table_without_results_is_refused(lmtl):
    checked = lmtl(f"{CHECK} smal")
    assert (checked.code, "did you mean 'small'" in checked.err) == (2, True)


def test_it_runs_only_the_datasets_that_the_spec_has_checked(lmtl, monkeypatch):
    spec = """
    splits = 2
    columns = ["mtlf"]
    tuning.when = "never"
    datasets.kept.name = "synthetic-groups"
    datasets.spared = { name = "synthetic-groups", checked = false }
    """
    run(write("part.toml", spec), n_jobs=1, out="part")
    publish_runs([Path("part")], Path("results"))
    assert lmtl(f"{CHECK} part").code == 0
    shift_scores(monkeypatch, 0.2)
    checked = lmtl(f"{CHECK} part")
    assert "kept, mtlf, error: moved" in checked.out
    assert "spared" not in checked.out
