import shlex

import numpy as np
import pandas as pd
import polars as pl
import pytest

from lmtl import make_learner
from lmtl.data_loaders.file_model import FileModel
from lmtl.data_loaders.user_files import read_task_data
from lmtl.errors import InputError
from lmtl.experiments import run, tune
from lmtl.experiments.analysis.report import Report
from lmtl.experiments.spec.options import Options

QUICK = {"learners": "pooled", "no_verdict": True, "splits": 2, "n_jobs": 1}
ROLES = {"task": "site", "targets": "y"}


@pytest.fixture
def frame(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng, n = np.random.default_rng(0), 90
    frame = pd.DataFrame(
        {
            "site": pd.Categorical(rng.choice(["a", "b", "<i>c"], n)),
            "x": rng.normal(size=n).astype("f4"),
            "visits": pd.array([None, *rng.integers(0, 5, n - 1)]),
            "seen": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 9**8, n), "s"),
            "drug": rng.choice(["p", "q", None], n),
        },
        index=rng.permutation(n) + 1000,
    )
    frame["y"] = frame.x * 2 + rng.normal(size=n)
    frame.to_csv("all.csv", index=False)
    return frame


def values(finished):
    return finished.scores.query("~metric.str.contains('seconds')").value.tolist()


def test_a_frame_and_its_csv_give_identical_scores(frame):
    expected = values(run(data="all.csv", **ROLES, **QUICK))
    for data in (frame, pl.from_pandas(frame)):
        finished = run(data=data, force=True, out="run", **ROLES, **QUICK)
        assert values(finished) == expected
        assert (finished.info.command, list(finished.info.datasets[0].sources)) == ("", ["frame"])
    assert values(run(data=frame.assign(x=frame.x**2), **ROLES, **QUICK)) != expected


def test_a_frame_can_be_tuned_on_and_tested_on(frame):
    grid = {"learners": "lilelopam:n_partitions=[1,2]", "n_jobs": 1, "folds": 2}
    from_file, from_frame = (tune(data=each, **ROLES, **grid) for each in ("all.csv", frame))
    assert from_frame.candidates.value.tolist() == from_file.candidates.value.tolist()
    frame[:60].to_csv("train.csv", index=False)
    frame[60:].to_csv("test.csv", index=False)
    expected = values(run(data="train.csv", test="test.csv", **ROLES, **QUICK))
    assert values(run(data=frame[:60], test=frame[60:], **ROLES, **QUICK)) == expected
    with pytest.raises(InputError, match="takes files or a frame"):
        run(data=frame, test=frame.to_numpy(), **ROLES, **QUICK)


def test_a_notebook_shows_the_verdict_and_python_to_go_on_with(frame, tmp_path):
    spec = tmp_path / "small.toml"
    spec.write_text(
        'columns = ["trivial", "pooled", "independent"]\n'
        '[sharing]\nfloor = "trivial"\nbaseline = "independent"\ncontrols = []\n'
        '[[tables]]\nmetrics = ["rmse"]\n'
    )
    finished = run(spec, data=frame, splits=3, n_jobs=1, **ROLES)
    (advice,) = Report.of(finished).advice
    page = finished._repr_html_()
    for part in (advice.headline, "<table", "data:image/png", "&lt;i&gt;c"):
        assert part in page
    assert "<body" not in page and "<i>" not in page
    names = {"FileModel": FileModel, "make_learner": make_learner, "read_task_data": read_task_data}
    assert eval(advice.command, names | {"frame": frame}).layout.task == "site"


def test_several_files_give_a_command_and_exports_that_name_them(frame):
    for name, rows in [("a.csv", frame[:40]), ("b.csv", frame[40:])]:
        rows[["x", "y"]].to_csv(name, index=False, header=False)
    options = {"data": ["a.csv", "b.csv"], "header": False, "target": 2}
    words = "lmtl run --data a.csv --data b.csv --no-header --target 2"
    assert shlex.split(Options.of(**options).command) == words.split()
    run(out="run", export=True, **options, **QUICK)
    rows = pd.read_csv("run/splits.csv").query("split == 0")
    assert rows.groupby("file").row.max().to_dict() == {"a.csv": 40, "b.csv": 50}
