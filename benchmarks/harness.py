"""The harness and the command line: workers, overhead and start-up. Wall-clock time."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

from benchmarks.timing import report
from lmtl.experiments import cells, run, tuning

TABLE = "table-7.2"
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


def workers(out: str) -> None:
    one, two = (wall_seconds(LMTL, "run", TABLE, "--force", "--out", out, "-j", n) for n in "12")
    report(f"`lmtl run {TABLE}`, two workers", two, "one worker", one)


def overhead(out: str) -> None:
    """All that is not tuning, fitting, predicting or scoring: loading, splits, records, figures."""
    spent = []

    def timed(function):
        def call(*args):
            start = time.perf_counter()
            result = function(*args)
            spent.append(time.perf_counter() - start)
            return result

        return call

    with (
        mock.patch.object(tuning, "search", timed(tuning.search)),
        mock.patch.object(cells, "score_tasks", timed(cells.score_tasks)),
    ):
        start = time.perf_counter()
        scores = run(TABLE, n_jobs=1, force=True, out=out).scores
        whole = time.perf_counter() - start
    outside = whole - sum(spent) - scores.loc[scores["metric"] == "seconds", "value"].sum()
    job = f"{TABLE}, time outside fitting and scoring ({outside / whole:.1%})"
    report(job, outside, "the whole run", whole)


def main() -> None:
    start_up()
    with tempfile.TemporaryDirectory() as scratch, mock.patch.dict(os.environ, LMTL_CACHE=scratch):
        workers(f"{scratch}/out")
        overhead(f"{scratch}/out")


if __name__ == "__main__":
    main()
