import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest

from lmtl import InputError
from lmtl.experiments.file_model import FileModel

STORED = Path(__file__).parents[2] / "stored/format-1"


def test_of_two_updates_to_one_file_the_second_cannot_erase_the_first(fit, file, table):
    fit(table()).save("m.lmtl")
    mine, theirs = FileModel.load("m.lmtl"), FileModel.load("m.lmtl")
    theirs.update(file(table(site="west")))
    theirs.save("m.lmtl")
    mine.update(file(table(site="coast")))
    for model in (mine, fit(table())):
        with pytest.raises(InputError, match="later files"):
            model.save("m.lmtl")
    assert "west" in FileModel.load("m.lmtl").learner.tasks_
    mine.save("m.lmtl", force=True)
    assert "coast" in FileModel.load("m.lmtl").learner.tasks_


def test_a_script_that_fits_and_updates_can_be_run_again(fit, file, table):
    first, more = table(), [file(table()), file(table())]
    for n_updates in (1, 1, 2):
        model = fit(first)
        for path in more[:n_updates]:
            model.update(path)
        model.save("m.lmtl")
    assert len(FileModel.load("m.lmtl").updates) == 2


def test_updates_at_once_take_turns_and_leave_no_lock(fit, file, table):
    fit(table()).save("m.lmtl")
    paths = {f"site {number}": file(table(30, site=f"site {number}")) for number in range(6)}

    def update(path):
        with FileModel.updating("m.lmtl") as model:
            model.update(path)

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(update, paths.values()))
    assert set(FileModel.load("m.lmtl").learner.tasks_) > paths.keys()
    assert not list(Path().glob(".*"))


def test_a_file_that_is_no_model_is_kept(fit, file, table):
    path = file(table())
    with pytest.raises(InputError, match="not an lmtl model"):
        fit(table()).save(path)
    assert len(pd.read_csv(path)) == 120


def test_a_model_of_format_1_is_updated_in_place(workspace):
    shutil.copy(STORED / "file.lmtl", "m.lmtl")
    model = FileModel.load("m.lmtl")
    model.update(STORED / "rows.csv")
    model.save("m.lmtl")
    with pytest.raises(InputError, match="later files"):
        FileModel.load(STORED / "file.lmtl").save("m.lmtl")


def test_fit_needs_no_cache(lmtl, file, table, monkeypatch):
    path = file(table())
    monkeypatch.setenv("LMTL_CACHE", str(path / "below a file"))
    assert lmtl("fit --task site --target y --learner stl --model m.lmtl --data", path).code == 0
    assert lmtl("fit --update --model m.lmtl --data", path).code == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"learner": "ella"}, "cannot make it ella"),
        ({"params": {"alpha": 5}}, "with alpha=5"),
        ({"task": "x"}, "without --task x"),
        ({"drop": ["X"]}, "without --drop X"),
        ({"categorical": "x"}, "without --categorical x"),
        ({"tsak": "site"}, "did you mean 'task'"),
    ],
)
def test_an_update_may_repeat_options_but_not_change_them(fit, file, table, options, message):
    model, more = fit(table()), file(table())
    model.update(more, ["y"], task="SITE", learner="stl", params={"alpha": 1}, drop=["other"])
    with pytest.raises(InputError, match=message):
        model.update(more, **options)
    assert len(model.updates) == 1
