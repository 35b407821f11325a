"""Computes cells on a Dask cluster whose workers have lmtl installed and share no disk with us."""

import threading
from collections.abc import Generator, Mapping, Sequence
from concurrent.futures import CancelledError
from importlib.util import find_spec
from typing import Any

lazy import distributed

from lmtl import __version__
from lmtl.errors import InputError
from lmtl.experiments.evaluate.cells import Cell
from lmtl.experiments.evaluate.outcomes import Outcome
from lmtl.experiments.execute.code_digests import module_digest
from lmtl.experiments.execute.data_digests import library_versions
from lmtl.experiments.execute.workers import WORKER_DIED
from lmtl.task_data import TaskData

_CONNECT_SECONDS = 15
_MOST_RESENDS = 5


class DaskWorkers:
    def __init__(self, address: str) -> None:
        if not find_spec("distributed"):
            raise InputError("--scheduler needs Dask: install lmtl with its dask extra")
        try:
            self._client = distributed.Client(address, timeout=_CONNECT_SECONDS)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
        self._sent: dict[str, Any] = {}

    def compute(
        self, cells: Sequence[Cell], datasets: Mapping[str, TaskData]
    ) -> Generator[tuple[str, Outcome]]:
        waiting = {cell.key: cell for cell in cells}
        for _ in range(_MOST_RESENDS):
            batch = list(waiting.values())
            self._client.wait_for_workers(1)
            digests = [cell.split.data_digest for cell in batch]
            sent = {digest: self._send(digest, datasets[digest]) for digest in set(digests)}
            futures = self._client.map(
                _compute, batch, [sent[digest] for digest in digests], pure=False, code=_code()
            )
            key_of = {future.key: cell.key for future, cell in zip(futures, batch, strict=True)}
            for future in distributed.as_completed(futures):
                try:
                    outcome = future.result()
                except distributed.KilledWorker:
                    outcome = Outcome(failure=WORKER_DIED)
                except CancelledError:
                    continue  # every worker that held the dataset is gone, so send it again
                yield waiting.pop(key_of[future.key]).key, outcome
            if not waiting:
                return
        raise OSError("the cluster keeps losing all its workers, or its scheduler has stopped")

    def close(self) -> None:
        self._client.close()

    def _send(self, digest: str, data: TaskData) -> Any:
        if digest not in self._sent or self._sent[digest].status != "finished":
            [self._sent[digest]] = self._client.scatter([data], broadcast=True, hash=False)
        return self._sent[digest]


def _code() -> tuple[str, dict[str, str]]:
    return f"lmtl {__version__} ({module_digest(Cell.__module__)[:8]})", library_versions()


def _compute(cell: Cell, data: TaskData, code: tuple[str, dict[str, str]]) -> Outcome:
    """An outcome is stored under the client's key, so it must come from the client's code."""
    if code != _code():
        raise InputError(f"a Dask worker has {_code()}, but this process has {code}")
    # Cells keep their latest split and set process-wide limits, so threads must take turns.
    with _ONE_AT_A_TIME:
        return cell.compute(data)


_ONE_AT_A_TIME = threading.Lock()
