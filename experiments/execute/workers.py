"""Computes cells on this machine's cores."""

import os
import shutil
import signal
import sys
import tempfile
import threading
import time
import warnings
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import lru_cache
from multiprocessing import resource_tracker
from pathlib import Path

import joblib
from joblib.externals.loky.process_executor import TerminatedWorkerError

from lmtl.experiments.evaluate.cells import Cell, forget_split
from lmtl.experiments.evaluate.outcomes import Outcome
from lmtl.memory import available_memory
from lmtl.task_data import TaskData

WORKER_DIED = "the worker process died: it crashed, ran out of memory or was killed"

_IDLE_WORKER_BYTES = 400 * 2**20
_COPIES_OF_DATA = 4  # a split's two parts, a fold's, and a learner's scaled copy


class LocalWorkers:
    """joblib's processes, or this process alone. Workers map one shared copy of each dataset."""

    def __init__(self, n_jobs: int | None) -> None:
        self._n_jobs = n_jobs
        self._folder: Path | None = None

    def compute(
        self, cells: Sequence[Cell], datasets: Mapping[str, TaskData]
    ) -> Generator[tuple[str, Outcome]]:
        """Each cell's key and outcome, as they arrive. `datasets` are keyed by digest."""
        n_jobs = self._n_jobs or default_worker_count(max(map(_size, datasets.values())))
        if n_jobs == 1:
            for cell in cells:
                try:
                    outcome = cell.compute(datasets[cell.split.data_digest])
                except Exception as error:
                    error.add_note(f"In {cell.factory.name} on split {cell.split.index}.")
                    raise
                yield cell.key, outcome
            return
        waiting = {cell.key: cell for cell in cells}
        needed = {cell.split.data_digest for cell in cells}
        paths = {digest: self._share(digest, datasets[digest]) for digest in needed}
        alone = False
        while waiting:
            # After a worker's death, the oldest waiting cell runs alone, to see if it is the cause.
            batch = list(waiting.values())[: 1 if alone else None]
            try:
                with closing(self._map(batch, paths, n_jobs)) as results:
                    for key, outcome in results:
                        del waiting[key]
                        yield key, outcome
                alone = False
            except TerminatedWorkerError:
                if alone:
                    yield waiting.pop(batch[0].key).key, Outcome(failure=WORKER_DIED)
                alone = not alone

    def close(self) -> None:
        forget_split()
        if self._folder is not None:
            shutil.rmtree(self._folder, ignore_errors=True)

    def _map(
        self, cells: list[Cell], paths: Mapping[str, Path], n_jobs: int
    ) -> Generator[tuple[str, Outcome]]:
        parallel = joblib.Parallel(
            n_jobs,
            return_as="generator_unordered",
            initializer=_start_worker,
            initargs=(os.getpid(), self._folder),
        )
        jobs = (joblib.delayed(_compute)(cell, paths[cell.split.data_digest]) for cell in cells)
        with warnings.catch_warnings(), parallel:
            warnings.filterwarnings("ignore", r".*\btasks\b", UserWarning, "joblib")  # cancelled
            warnings.filterwarnings("ignore", "A worker stopped while")  # loky replaced a large one
            with _ctrl_c_held_back():
                results = parallel(jobs)
            yield from results

    def _share(self, digest: str, data: TaskData) -> Path:
        self._folder = self._folder or Path(tempfile.mkdtemp(prefix="lmtl-"))
        if not (path := self._folder / digest).exists():
            joblib.dump(data, path)
        return path


def default_worker_count(data_bytes: int) -> int:
    """The cores that this process may use, or fewer if memory would run out."""
    affordable = available_memory() // (_IDLE_WORKER_BYTES + _COPIES_OF_DATA * data_bytes)
    return max(1, min(int(joblib.cpu_count()), affordable))


def _size(data: TaskData) -> int:
    """Roughly, in bytes. The size of a sparse matrix counts its non-zeros."""
    return 8 * int(data.inputs.size + data.y.size)


@contextmanager
def _ctrl_c_held_back() -> Iterator[None]:
    """Workers that start meanwhile inherit this, so Ctrl-C cannot break into their imports."""
    if sys.platform == "win32":
        yield
        return
    resource_tracker.ensure_running()  # starting it would let Ctrl-C through again
    earlier = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, earlier)


def _start_worker(parent: int, folder: Path) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        shutil.rmtree(folder, ignore_errors=True)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


@lru_cache(maxsize=32)
def _mapped(path: Path) -> TaskData:
    data: TaskData = joblib.load(path, mmap_mode="r")
    return data


def _compute(cell: Cell, path: Path) -> tuple[str, Outcome]:
    return cell.key, cell.compute(_mapped(path))
