"""Gets the outcomes of cells: from the store if it has them, else from the workers."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lmtl.data_loaders.folders import cache_folder
from lmtl.errors import InputError
from lmtl.experiments.evaluate.cells import Cell
from lmtl.experiments.evaluate.failures import IS_DEBUGGING
from lmtl.experiments.evaluate.outcomes import Outcome
from lmtl.experiments.execute.cluster import DaskWorkers
from lmtl.experiments.execute.store import Store
from lmtl.experiments.execute.workers import LocalWorkers
from lmtl.experiments.reporter import Reporter
from lmtl.task_data import TaskData


@dataclass
class Executor:
    workers: LocalWorkers | DaskWorkers
    store: Store
    reporter: Reporter
    #: Compute every cell again, whatever is stored.
    force: bool = False
    n_computed: int = 0
    n_reused: int = 0

    def outcomes[Key: tuple[Any, ...]](
        self, stage: str, cells: Mapping[Key, Cell], datasets: Mapping[str, TaskData]
    ) -> dict[Key, Outcome]:
        """Keys start with a dataset and a column. A failure is not stored, so it is tried again."""
        distinct = {cell.key: (place, cell) for place, cell in cells.items()}
        # A debugged learner goes first, and runs even if it has before.
        suspects = {
            key: each
            for key, each in distinct.items()
            if IS_DEBUGGING.get() and each[1].factory.code
        }
        distinct = suspects | distinct
        stored = {
            key: None if self.force or key in suspects else self.store.get(key) for key in distinct
        }
        found = {key: outcome for key, outcome in stored.items() if outcome is not None}
        self.n_reused += len(found)
        if missing := [cell for key, (_, cell) in distinct.items() if key not in found]:
            self.reporter.progress(stage, len(found), len(distinct))
            with closing(self.workers.compute(missing, datasets)) as arrivals:
                for key, outcome in arrivals:
                    place, cell = distinct[key]
                    if outcome.is_refusal and cell.split.index == 0:
                        raise InputError(f"{place[1]} on {place[0]}: {outcome.failure}")
                    if not (outcome.failure or outcome.failed_candidates):
                        self.store.put(key, outcome)
                    found[key] = outcome
                    self.n_computed += 1
                    self.reporter.progress(stage, len(found), len(distinct))
        return {place: found[cell.key] for place, cell in cells.items()}


@contextmanager
def start_executor(
    reporter: Reporter,
    *,
    n_jobs: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
    debug: bool = False,
    store: Path | None = None,
) -> Iterator[Executor]:
    if debug and scheduler:
        raise InputError("--debug runs in this process, so it cannot take --scheduler")
    workers = DaskWorkers(scheduler) if scheduler else LocalWorkers(1 if debug else n_jobs)
    with closing(workers), IS_DEBUGGING.set(debug):
        yield Executor(workers, Store(store or cache_folder() / "cells"), reporter, force)
