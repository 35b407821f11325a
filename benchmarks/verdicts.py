"""How often `lmtl run` is wrong, on simulated datasets: python -m benchmarks.verdicts [WORD...].

Each dataset goes through the product's own splits, fits, tests and verdict.
"""

import argparse
import tempfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import simulated
from lmtl.experiments.analysis.report import Report
from lmtl.experiments.analysis.sharing import Answer
from lmtl.experiments.execute.executor import start_executor
from lmtl.experiments.reporter import Reporter
from lmtl.experiments.runner import run_experiment
from lmtl.experiments.spec.options import Options
from lmtl.task_data import TaskData

LINE_UPS = Path(__file__).with_suffix(".toml")
PROBLEMS = ("classification", "regression")


@dataclass(frozen=True)
class Design:
    title: str
    draw: Callable[..., TaskData]
    problem: str
    splits: int
    #: A profile of verdicts.toml, or None for all the learners that a user's file gets.
    line_up: str | None = "paper"
    #: Training rows a task.
    train_size: int | tuple[()] = ()

    @property
    def has_equal_learners(self) -> bool:
        return self.line_up in ("paper", "near")


def designs() -> list[Design]:
    even, few = partial(simulated.even, n_rows=200), partial(simulated.even, n_rows=1000)
    kinds = [
        *(Design("Equal learners, 140 of 200 rows", even, "", n) for n in (1, 3, 10)),
        *(Design("Equal learners, 30 of 1,000 rows", few, "", n, train_size=15) for n in (3, 10)),
        Design("Equal learners, 80 groups of 4 rows", simulated.visits, "", 3),
        Design("Four near-identical learners", simulated.with_spares, "", 10, "near"),
        Design("20 related tasks of 15 rows", simulated.related, "", 3, "related"),
    ]
    return [
        *(replace(kind, problem=problem) for kind in kinds for problem in PROBLEMS),
        Design("Unrelated features", simulated.own_features, "classification", 3, None),
        Design("Unrelated curves", simulated.own_curves, "regression", 3, None),
    ]


def rates(design: Design, n_datasets: int) -> dict[str, float]:
    """The shares of "helps" and "hurts" among verdicts, and of learners left without a mark."""
    answers, unmarked = [], []
    for number in range(n_datasets):
        rng = np.random.default_rng([zlib.crc32(design.title.encode()), design.splits, number])
        options = Options.of(
            **({"experiment": LINE_UPS, "profile": design.line_up} if design.line_up else {}),
            data=design.draw(rng, design.problem),
            splits=design.splits,
            train_size=design.train_size,
            seed=number,
        )
        with (
            tempfile.TemporaryDirectory() as store,
            start_executor(Reporter(), n_jobs=1, store=Path(store)) as executor,
        ):
            run = run_experiment(options, executor, None)
        assert not run.info.failures, run.info.failures
        report = Report.of(run)
        answers.append(report.advice[0].headline)
        panel = (
            report.panels[0]
            if report.panels[0].corner == "Dataset"
            else report.panels[0].transposed()
        )
        unmarked += [not entry.is_among_best for entry in panel.entries[0][1:]]
    return {
        "helps": answers.count(Answer.HELPS) / n_datasets,
        "hurts": answers.count(Answer.HURTS) / n_datasets,
        "worse": float(np.mean(unmarked)),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="only the designs with all these in their names")
    parser.add_argument("--datasets", type=int, default=200)
    given = parser.parse_args()
    print('| Design | Problem | Splits | "Helps" | "Hurts" | Marked worse |')
    print("|---|---|--:|--:|--:|--:|")
    for each in designs():
        name = f"{each.title} | {each.problem} | {each.splits}"
        if all(word in name for word in given.words):
            found = rates(each, given.datasets)
            worse = f"{found['worse']:.1%}" if each.has_equal_learners else ""
            print(f"| {name} | {found['helps']:.1%} | {found['hurts']:.1%} | {worse} |", flush=True)
