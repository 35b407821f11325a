import subprocess
import sys
from pathlib import Path

import pytest

from lmtl.experiments import read_run, run
from tests.experiments.samples import frame_of, learner_file, task_data, untimed, write

DATA = "--data d.csv --task site --target outcome --splits 3"
COUNT = "open('calls', 'a').write(f'{os.getpid()} '); "


@pytest.fixture(autouse=True)
def data(workspace, monkeypatch):
    monkeypatch.setattr("lmtl.experiments.runner.write_renderings", lambda *_: None)
    frame_of(task_data()).to_csv("d.csv", index=False)


def calls():
    return Path("calls").read_text().split()


@pytest.mark.parametrize(
    "command", ["run --learner mine.py::Mine", "tune --learner 'mine.py::Mine:random_state=[1,2]'"]
)
def test_the_first_failure_stops_the_run_with_its_traceback(lmtl, command):
    learner_file(fit=COUNT + "{}['gone']")
    done = lmtl(f"{command} {DATA} --debug -j 2")
    assert (done.code, len(calls())) == (1, 1)
    assert "Traceback" in done.err and "{}['gone']" in done.err
    assert "In mine.py::Mine on split 0" in done.err


def test_python_gets_the_error_itself_even_from_an_import():
    write("mine.py", "1 / 0")
    with pytest.raises(ZeroDivisionError):
        run(data=task_data(), learners="mine.py::Mine", debug=True)


def test_a_debugged_learner_runs_though_its_cells_are_stored(lmtl):
    learner_file(fit=COUNT)
    for more in ("-j 1", "-j 1", "--debug"):
        assert lmtl(f"run {DATA} --learner mine.py::Mine --no-verdict {more}").code == 0
    assert len(calls()) == 6


@pytest.mark.parametrize("option", ["--debug", "-j 1"])
def test_pdb_s_quit_ends_the_run(option):
    learner_file(fit=COUNT + "breakpoint()")
    done = subprocess.run(
        [sys.executable, "-m", "lmtl_cli", *f"run {DATA} --learner mine.py::Mine {option}".split()],
        input="p samples.n_tasks * 111\nq\ny\n",
        capture_output=True,
        text=True,
    )
    assert "444" in done.stdout + done.stderr and "Traceback" not in done.stderr
    assert done.returncode != 0 and len(calls()) == 1


def test_an_edited_learner_or_other_data_keeps_the_earlier_results():
    def again(seed=0):
        options = {"splits": 1, "n_jobs": 1, "no_verdict": True, "out": "out"}
        return run(data=task_data(seed=seed), learners="mine.py::Mine", **options)

    learner_file()
    first = again()
    again()
    assert not Path("out/earlier").exists()
    learner_file(score="-X.sum(axis=1)")
    second = again()
    again(seed=1)
    kept = [untimed(read_run(each).scores) for each in sorted(Path("out/earlier").iterdir())]
    assert [list(each["value"]) for each in kept] == [
        list(untimed(each.scores)["value"]) for each in (first, second)
    ]
