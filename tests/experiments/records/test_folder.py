import errno
import itertools
import json
from pathlib import Path

import pytest

from lmtl import InputError
from lmtl.experiments import read_run, run, runner
from lmtl.experiments.records.folder import RunFolder
from tests.experiments.samples import task_data, write

OUT = Path("out")


@pytest.fixture(autouse=True)
def quick_renderings(workspace, monkeypatch):
    def write_renderings(run, folder):
        (folder / "table.md").write_text(str(run.info.spec.splits))

    monkeypatch.setattr(runner, "write_renderings", write_renderings)


def run_into_out(splits, **options):
    return run(
        data=task_data(),
        learners=["trivial"],
        no_verdict=True,
        splits=splits,
        n_jobs=1,
        out=OUT,
        **options,
    )


def visible():
    return {path.name: path.read_bytes() for path in OUT.iterdir() if path.is_file()}


def test_other_files_are_kept_and_our_old_ones_go():
    write("out/notes.txt", "mine")
    run_into_out(1, export=True)
    run_into_out(2)
    assert (OUT / "notes.txt").read_text() == "mine"
    assert set(visible()) == {"notes.txt", *read_run(OUT).info.files}
    assert "predictions.csv" not in visible()


def test_a_different_run_is_kept_and_a_repeated_one_is_not():
    run_into_out(1, export=True)
    first = visible()
    run_into_out(2)
    run_into_out(2)
    [kept] = (OUT / "earlier").iterdir()
    assert {name: (kept / name).read_bytes() for name in read_run(kept).info.files} == first


@pytest.mark.parametrize("name", ["scores.csv", "run.json", "figure-2.png"])
def test_a_user_s_file_with_one_of_our_names_is_never_replaced(name):
    write(OUT / name, "{}")
    with pytest.raises(InputError, match=name):
        run_into_out(1)
    assert visible() == {name: b"{}"}


def test_a_second_run_on_one_folder_is_refused():
    with RunFolder.locked(OUT), pytest.raises(InputError, match="another lmtl is writing"):
        run_into_out(1)


def test_a_full_disk_leaves_the_earlier_run(monkeypatch):
    run_into_out(1)
    before = visible()

    def full(run, folder):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(runner, "write_renderings", full)
    with pytest.raises(OSError, match="No space"):
        run_into_out(2)
    assert visible() == before


class Killed(BaseException):
    pass


def test_a_kill_at_any_step_of_the_swap_never_mixes_runs_or_loses_both(monkeypatch):
    for fatal_step in itertools.count():
        run_into_out(1)
        old, steps = visible(), itertools.count()

        def mortal(action, steps=steps, fatal_step=fatal_step):
            def step(path, *args, **kwargs):
                if path.parent in (OUT, OUT / ".lmtl/ready") and next(steps) == fatal_step:
                    raise Killed
                return action(path, *args, **kwargs)

            return step

        with monkeypatch.context() as patch:
            patch.setattr(Path, "unlink", mortal(Path.unlink))
            patch.setattr(Path, "replace", mortal(Path.replace))
            try:
                run_into_out(2)
                break
            except Killed:
                left = visible()
        assert read_run(OUT).scores["split"].max() == 1
        assert left.items() <= old.items() or left.items() <= visible().items()
    assert fatal_step >= 8


def test_a_newer_format_is_refused_by_name():
    run_into_out(1)
    info = json.loads((OUT / "run.json").read_text())
    (OUT / "run.json").write_text(json.dumps(info | {"format_version": 99}))
    with pytest.raises(InputError, match="a newer lmtl wrote it, in format 99"):
        read_run(OUT)
