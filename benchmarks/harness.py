"""The harness and the command line: workers, overhead and start-up. Wall-clock time."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

from benchmarks.timing import report
from lmtl.data_loaders.folders import cache_folder
from lmtl.experiments import run
from lmtl.experiments.evaluate import cells, tuning

#: Of the tables with 100 splits, one of many quick fits and one of few slow ones.
TABLES = ("table-7.2", "table-4.3")
LMTL = str(Path(sys.executable).with_name("lmtl"))


def wall_seconds(*command: str) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - start


def start_up() -> None:
    commands = {
        "peer": (sys.executable, "-c", "import sklearn.base"),
        "--help": (LMTL, "--help"),
        "list": (LMTL, "list"),
    }
    rounds = [{name: wall_seconds(*each) for name, each in commands.items()} for _ in range(9)]
    median = {name: statistics.median(times[name] for times in rounds) for name in commands}
    for name in ("--help", "list"):
        report(f"`lmtl {name}`", median[name], "`import sklearn.base`", median["peer"])


def timed_run(table: str, n_jobs: int) -> None:
    """Print the run's seconds, and those spent tuning, fitting, predicting and scoring."""
    spent = []

    def timed(function):
        def call(*args):
            start = time.perf_counter()
            result = function(*args)
            spent.append(time.perf_counter() - start)
            return result

        return call

    with (
        tempfile.TemporaryDirectory() as scratch,
        mock.patch.object(tuning, "search", timed(tuning.search)),
        mock.patch.object(cells, "score_tasks", timed(cells.score_tasks)),
    ):
        start = time.perf_counter()
        scores = run(table, n_jobs=n_jobs, out=f"{scratch}/out").scores
        whole = time.perf_counter() - start
    print(whole, sum(spent) + scores.loc[scores["metric"] == "seconds", "value"].sum())


def whole_table(table: str) -> None:
    """A new process each time, so that starting Python and the workers counts."""
    seconds, printed = {}, {}
    run(table, learners=["trivial"], splits=1, n_jobs=1)  # parses the corpora, as a first use does
    for n_jobs in "12":
        shutil.rmtree(cache_folder() / "cells")
        start = time.perf_counter()
        printed[n_jobs] = subprocess.check_output(
            [sys.executable, "-m", __spec__.name, table, n_jobs]
        )
        seconds[n_jobs] = time.perf_counter() - start
    report(f"{table}, two workers", seconds["2"], "one worker", seconds["1"])
    whole, inside = map(float, printed["1"].split())
    job = f"{table}, time outside fitting and scoring ({1 - inside / whole:.1%})"
    report(job, whole - inside, "the whole run", whole)


if __name__ == "__main__":
    if sys.argv[1:]:
        timed_run(sys.argv[1], int(sys.argv[2]))
    else:
        start_up()
        with tempfile.TemporaryDirectory() as cache, mock.patch.dict(os.environ, LMTL_CACHE=cache):
            for each in TABLES:
                whole_table(each)
