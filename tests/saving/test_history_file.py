import os
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from lmtl import InputError, load, load_with_extras, make_learner, save
from lmtl.learners.history import History, kept_rows
from lmtl.samples import Samples

pytestmark = pytest.mark.usefixtures("workspace")


def model_of(seed):
    """Any learner can carry a history. This one's is known by the seed, its only prediction."""
    X, rows = np.random.default_rng(seed).normal(size=(50, 2)), np.arange(50)
    model = make_learner("trivial", problem="regression").fit(X, np.full(50, seed))
    model.history_ = History(Samples(X, np.full(50, float(seed)), rows, 0 * rows, 1, False))
    return model


def seed_of(path):
    model = load(path)
    seed = kept_rows(model).samples.y[0]
    assert model.predict([[0, 0]]) == pytest.approx(seed)
    return seed


def files():
    return sorted(path.name for path in Path().iterdir())


def test_rows_go_to_the_second_file_wherever_they_are():
    model, other = model_of(1), model_of(2).history_
    save(model, "m.lmtl", extras={"deep": [{"down": (other,)}]})
    for history in (model.history_, other):
        row = history.samples.X[7].tobytes()
        assert row not in Path("m.lmtl").read_bytes()
        assert row in Path("m.lmtl.history").read_bytes()
    loaded, extras = load_with_extras("m.lmtl")
    assert_array_equal(loaded.history_.samples.X, model.history_.samples.X)
    assert_array_equal(extras["deep"][0]["down"][0].samples.X, other.samples.X)


@pytest.mark.parametrize(
    ("spoil", "fault"),
    [
        (Path.unlink, "is missing"),
        (lambda path: shutil.copy("other.lmtl.history", path), "belongs to another model"),
        (lambda path: os.truncate(path, 900), "is cut or damaged"),
        (lambda path: path.write_text("a,b\n"), "is not an lmtl history"),
        (lambda path: (path.unlink(), path.mkdir()), "cannot be read"),
    ],
)
def test_without_its_own_rows_a_model_predicts_and_names_the_file(spoil, fault):
    save(model_of(1), "m.lmtl")
    save(model_of(2), "other.lmtl")
    spoil(Path("m.lmtl.history"))
    model = load("m.lmtl")
    assert model.history_ is None
    assert model.predict([[0, 0]]) == pytest.approx(1)
    with pytest.raises(InputError, match=f"m.lmtl.history {fault}"):
        kept_rows(model)


def test_a_model_loaded_without_its_rows_and_saved_again_still_has_them(monkeypatch):
    save(model_of(1), "m.lmtl")
    with monkeypatch.context() as patch:
        patch.delattr("lmtl.saving.history_file._read")
        model = load("m.lmtl", history=False)
    with pytest.raises(InputError, match="history=False"):
        kept_rows(model)
    save(model, "m.lmtl")
    save(model, "shared.lmtl")
    assert seed_of("m.lmtl") == 1
    assert files() == ["m.lmtl", "m.lmtl.history", "shared.lmtl"]


def test_pairs_can_be_renamed_linked_and_kept_side_by_side():
    for seed, name in enumerate(["m", "m.lmtl", "[m].lmtl", "m.2"]):
        save(model_of(seed), name)
    for suffix in ("", ".history"):
        Path(f"m.2{suffix}").rename(f"moved{suffix}")
    Path("latest").symlink_to("m.lmtl")
    assert [seed_of(name) for name in ("m", "latest", "[m].lmtl", "moved")] == [0, 1, 2, 3]
    save(model_of(4), "latest")
    assert seed_of("m.lmtl") == 4


def test_rows_are_as_private_as_their_model_and_then_keep_their_own_permissions():
    Path("m.lmtl").touch(0o600)
    save(model_of(1), "m.lmtl")
    Path("m.lmtl").chmod(0o644)
    save(model_of(2), "m.lmtl")
    assert [Path(name).stat().st_mode & 0o777 for name in files()] == [0o644, 0o600]


def test_a_model_without_rows_removes_the_old_rows_but_no_other_file():
    save(model_of(1), "m.lmtl")
    Path("n.lmtl.history").write_text("my notes")
    for name in ("m.lmtl", "n.lmtl"):
        save(make_learner("trivial").fit([[0], [1]], [0, 1]), name)
    assert files() == ["m.lmtl", "n.lmtl", "n.lmtl.history"]


def killed_saving(model, step):
    """Whether a process that saves was killed: it is, at this act on the file system."""
    if pid := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == 9
    steps = iter(range(step))

    def hook(event, _):
        if event.startswith(("open", "os.", "zipfile")) and next(steps, None) is None:
            os._exit(9)

    sys.addaudithook(hook)
    try:
        save(model, "m.lmtl")
    finally:
        os._exit(0)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_kill_at_any_step_leaves_a_whole_pair_and_the_next_save_tidies_up():
    models, outcomes = [model_of(seed) for seed in range(3)], []
    save(models[0], "m.lmtl")
    while killed_saving(models[1], step := len(outcomes)):
        outcomes.append(seed_of("m.lmtl"))
        killed_saving(models[2], max(step - 1, 0))  # before anything was tidied up
        assert seed_of("m.lmtl") in (outcomes[-1], 2)
        save(models[0], "m.lmtl")
        assert files() == ["m.lmtl", "m.lmtl.history"]
    assert outcomes == sorted(outcomes)
    assert set(outcomes) == {0, 1}
