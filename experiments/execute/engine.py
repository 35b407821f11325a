"""Gets the outcomes of cells: from the store if it has them, else from the workers."""

from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from typing import TypeVar

from lmtl.errors import InputError
from lmtl.experiments.evaluate.cells import Cell
from lmtl.experiments.evaluate.outcomes import Outcome
from lmtl.experiments.execute.store import Store
from lmtl.experiments.execute.workers import Workers
from lmtl.experiments.reporter import Reporter
from lmtl.task_data import TaskData

#: A row and a column, and perhaps more.
Key = TypeVar("Key", tuple[str, str], tuple[str, str, int])


@dataclass
class Engine:
    workers: Workers
    store: Store
    reporter: Reporter
    #: Compute every cell again, whatever is stored.
    force: bool = False
    n_computed: int = 0
    n_reused: int = 0

    def outcomes(
        self, stage: str, cells: Mapping[Key, Cell], datasets: Mapping[str, TaskData]
    ) -> dict[Key, Outcome]:
        """Equal cells are computed once. A failure is never stored, so it is tried again."""
        distinct = {cell.key: (place, cell) for place, cell in cells.items()}
        stored = {key: None if self.force else self.store.get(key) for key in distinct}
        found = {key: outcome for key, outcome in stored.items() if outcome is not None}
        self.n_reused += len(found)
        if missing := [cell for key, (_, cell) in distinct.items() if key not in found]:
            self.reporter.progress(stage, len(found), len(distinct))
            with closing(self.workers.compute(missing, datasets)) as arrivals:
                for key, outcome in arrivals:
                    place, cell = distinct[key]
                    if outcome.is_refusal and cell.split.index == 0:
                        raise InputError(f"{place[1]} on {place[0]}: {outcome.failure}")
                    if not outcome.failure:
                        self.store.put(key, outcome)
                    found[key] = outcome
                    self.n_computed += 1
                    self.reporter.progress(stage, len(found), len(distinct))
        return {place: found[cell.key] for place, cell in cells.items()}
