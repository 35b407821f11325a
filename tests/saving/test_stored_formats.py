"""Files that a released version wrote still open. Never rewrite them; add a folder for a new
format with `python -m tests.saving.test_stored_formats tests/stored/format-N`."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from lmtl import InputError, make_learner
from lmtl.data_loaders.user_files import read_task_data
from lmtl.experiments import read_run, run
from lmtl.experiments.file_model import FileModel
from lmtl.experiments.render.files import write_renderings
from lmtl.registry import LEARNERS
from lmtl.saving import model_file
from lmtl.saving.migrations import MODEL_FORMAT

STORED = Path(__file__).parents[1] / "stored"
FOLDERS = sorted(STORED.glob("format-?"))


def test_every_earlier_format_has_samples():
    assert {STORED / f"format-{number}" for number in range(1, MODEL_FORMAT)} <= set(FOLDERS)


@pytest.mark.parametrize("path", sorted(STORED.glob("format-*/*/*.lmtl")), ids=lambda p: p.stem)
def test_a_model_scores_as_it_did_and_keeps_learning(path, tmp_path):
    model, then = model_file.load_with_extras(path)
    model_file.save(model, tmp_path / "again.lmtl")
    model = model_file.load(tmp_path / "again.lmtl")
    assert_allclose(model.decision_function(then["X"], then["tasks"]), then["scores"], atol=1e-6)
    if getattr(model, "history_", "keeps none") is None:
        with pytest.raises(InputError, match="fitted once more"):
            model.partial_fit(then["X"], then["y"], "new")
    elif hasattr(model, "partial_fit"):
        assert model.partial_fit(then["X"], then["y"], "new").tasks_[-1] == "new"


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda p: p.name)
def test_a_model_of_a_file_predicts_as_it_did(folder):
    now = FileModel.load(folder / "file.lmtl").predict(folder / "rows.csv")
    assert_allclose(now["score"], pd.read_csv(folder / "predictions.csv")["score"], atol=1e-6)


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda p: p.name)
def test_a_run_opens_whole_and_can_be_drawn(folder, tmp_path):
    stored = read_run(folder / "run")
    assert_allclose(stored.scores["value"], pd.read_csv(folder / "run/scores.csv")["value"])
    assert len(stored.task_scores) and stored.structures
    write_renderings(stored, tmp_path)
    assert "lilelopam" in (tmp_path / "table.md").read_text(encoding="utf-8")


def write_samples(folder):
    (folder / "learners").mkdir(parents=True)
    rng = np.random.default_rng(0)
    X, tasks = rng.normal(size=(36, 3)).round(2), np.arange(36) % 3
    for name, entry in LEARNERS.items():
        y = X[:, 0] + rng.normal(size=36) / 2
        y = np.sign(y) if "classification" in entry.problems else y
        model = make_learner(name).fit(X, y, tasks)
        then = {"X": X, "y": y, "tasks": tasks, "scores": model.decision_function(X, tasks)}
        model_file.save(model, folder / "learners" / f"{name}.lmtl", extras=then)
    rows, columns = folder / "rows.csv", {"task": "site", "text": ["note"]}
    table = {"site": tasks, "dose": X[:, 0], "kind": rng.choice(["a", "b"], 36)}
    table |= {"note": rng.choice(["slept well", "slept badly"], 36), "y": X[:, 0] > X[:, 1]}
    pd.DataFrame(table).to_csv(rows, index=False)
    model = FileModel.fit(make_learner("lilelopam"), read_task_data(rows, targets=["y"], **columns))
    model.save(folder / "file.lmtl")
    model.predict(rows).to_csv(folder / "predictions.csv", index=False)
    run(data=rows, target="y", learners=["lilelopam"], splits=2, out=folder / "run", **columns)


if __name__ == "__main__":
    write_samples(Path(sys.argv[1]))
