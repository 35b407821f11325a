"""Real processes, stopped in the ways that long runs are."""

import json
import os
import signal
import time

import pandas as pd
import psutil
import pytest

from lmtl.experiments import read_run, run
from lmtl.experiments.execute import workers
from tests.experiments.samples import learner_file, untimed, write
from tests.processes import started

SPLITS = 12
INPUTS = {
    "dataset": "synthetic-groups",
    "learners": ["code/mine.py::Mine", "ep-stl"],
    "splits": SPLITS,
    "no_verdict": True,
}
COMMAND = (
    "run --dataset synthetic-groups --no-verdict --learner code/mine.py::Mine --learner ep-stl "
    f"--splits {SPLITS} --out out"
)


@pytest.fixture
def expected(workspace):
    """The scores of a plain run. Afterwards each fit leaves its process id, and waits at a gate."""
    write(
        "code/gate.py",
        f"""
        import os, pathlib, time

        def pass_through():
            folder = pathlib.Path({str(workspace)!r})
            (folder / f"fit-{{os.getpid()}}-{{time.time_ns()}}").touch()
            while (folder / "closed").exists() and len(list(folder.glob("fit-*"))) > 5:
                time.sleep(0.02)
        """,
    )
    noise = "np.random.default_rng(self.random_state).normal(size=len(X))"
    learner_file("code/mine.py", head="import gate", fit="gate.pass_through()", score=noise)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LMTL_CACHE", str(workspace / "other-cache"))
        scores = untimed(run(**INPUTS, n_jobs=1).scores)
    for path in workspace.glob("fit-*"):
        path.unlink()
    (workspace / "closed").touch()
    return scores


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)


def worker_at_the_gate(workspace):
    wait_until(
        lambda: len(list(workspace.glob("fit-*"))) > 5 and any(workspace.glob("cache/cells/*/*"))
    )
    latest = max(workspace.glob("fit-*"), key=lambda path: path.name.split("-")[2])
    return int(latest.name.split("-")[1])


def are_gone(processes):
    def is_gone(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(map(is_gone, processes))


def assert_scores(expected):
    pd.testing.assert_frame_equal(untimed(read_run("out").scores), expected, check_exact=True)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "kill"])
def test_a_stopped_run_leaves_no_worker_and_resumes(workspace, expected, lmtl, stop):
    with started("lmtl_cli", *COMMAND.split(), "-j", "2") as process:
        worker_at_the_gate(workspace)
        children = psutil.Process(process.pid).children(recursive=True)
        # A terminal sends Ctrl-C to the whole group.
        (os.killpg if stop == signal.SIGINT else os.kill)(process.pid, stop)
        wait_until(lambda: are_gone(children))
        err = process.communicate()[1]
    if stop == signal.SIGINT:
        assert process.returncode == 130
        assert "run the same command again to resume" in err
        assert "Traceback" not in err
    assert not (workspace / "out/scores.csv").exists()
    assert "This run is partial" in lmtl("plot out").out
    assert 0 < len(untimed(read_run("out/partial").scores)) < len(expected)
    (workspace / "closed").unlink()
    resumed = lmtl(f"{COMMAND} -j 1")
    assert "reused 0" not in resumed.err
    assert not (workspace / "out/partial").exists()
    assert_scores(expected)


def test_a_killed_worker_costs_nothing(workspace, expected):
    with started("lmtl_cli", *COMMAND.split(), "-j", "2") as process:
        os.kill(worker_at_the_gate(workspace), signal.SIGKILL)
        (workspace / "closed").unlink()
        assert process.wait(90) == 0
    assert_scores(expected)


def test_a_learner_that_kills_its_worker_fails_alone(workspace):
    learner_file("code/mine.py", fit="os._exit(1)")
    done = run(**INPUTS | {"splits": 1}, n_jobs=2)
    assert [(each.learner, each.reason) for each in done.info.failures] == [
        ("Mine", workers.WORKER_DIED)
    ]
    assert set(done.scores["learner"]) == {"ep-stl"}


def test_a_dask_cluster_that_loses_a_worker_gives_the_same_scores(workspace, expected):
    (elsewhere := workspace / "elsewhere").mkdir()
    local = ["--host", "127.0.0.1", "--no-dashboard", "--scheduler-file", "scheduler.json"]
    scheduler = [
        "distributed.cli.dask_scheduler",
        *local,
        "--port",
        "0",
        "--dashboard-address",
        "127.0.0.1:0",
    ]
    worker = ["distributed.cli.dask_worker", *local, "--nthreads", "1", "--no-nanny"]
    with (
        started(*scheduler, cwd=elsewhere),
        started(*worker, cwd=elsewhere),
        started(*worker, cwd=elsewhere),
    ):
        file = elsewhere / "scheduler.json"
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        address = json.loads(file.read_text())["address"]
        with started("lmtl_cli", *COMMAND.split(), "--scheduler", address) as process:
            victim = worker_at_the_gate(workspace)
            (workspace / "code").rename(workspace / "gone")  # workers must not need our disk
            os.kill(victim, signal.SIGKILL)
            (workspace / "closed").unlink()
            assert process.wait(90) == 0, process.stderr.read()
    assert_scores(expected)


def test_the_default_worker_count_fits_the_memory(monkeypatch):
    monkeypatch.setattr(workers.joblib, "cpu_count", lambda: 64)
    monkeypatch.setattr(workers, "available_memory", lambda: 40 * 2**30)
    assert [workers.default_worker_count(size) for size in (0, 2**30, 2**40)] == [64, 9, 1]
