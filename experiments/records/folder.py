"""A run's folder, which holds one whole run at any moment and keeps other people's files."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Self

import filelock
from msgspec.structs import replace

from lmtl.atomic import flush_to_disk
from lmtl.errors import InputError
from lmtl.experiments.records import files as run_files
from lmtl.experiments.records.run import Run, RunInfo
from lmtl.experiments.spec.metrics import wanted_metrics
from lmtl.experiments.spec.presentation import without_presentation

_OUR_NAMES = re.compile(
    r"(run|structures|origin|source)\.json|report\.html|table\.(md|csv)|chosen-params\.toml"
    r"|ranks\.(md|tex|csv)|ranks-wins\.csv|ranks-(figure(-\d+)?|ratios)\.(png|pdf|tex)"
    r"|(table|figure)(-\d+)?\.tex|CHECKING\.md"
    r"|(figure(-\d+)?|differences)\.(png|pdf)|(task_)?row_variances\.csv(\.gz)?|differences\.csv"
    r"|(scores|task_scores|curves|task_gains|splits|task_orders|task_matrix|predictions)\.csv(\.gz)?"
)


class RunFolder:
    """New files are written aside, then swapped in by steps that any later visit can finish."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.private = path / ".lmtl"
        self._ready = self.private / "ready"

    @classmethod
    @contextmanager
    def locked(cls, path: Path) -> Iterator[Self]:
        folder = cls(path)
        try:
            folder.private.mkdir(parents=True, exist_ok=True)
            lock = filelock.FileLock(folder.private / "lock").acquire(blocking=False)
        except filelock.Timeout:
            raise InputError(f"another lmtl is writing to {path}; wait, or use --out") from None
        except OSError as error:
            raise InputError(f"cannot write to the folder {path}: {error.strerror}") from None
        with lock:
            folder._finish_swap()
            yield folder

    def info(self) -> RunInfo | None:
        path = self.path / run_files.INFO
        return run_files.decode(path, RunInfo) if path.exists() else None

    def check_free(self) -> None:
        """Refuse if a file that is not ours has a name that a run may write."""
        ours = self.files()
        for path in sorted(self.path.iterdir()):
            if _OUR_NAMES.fullmatch(path.name) and path.name not in ours:
                raise InputError(f"{path} is not from an lmtl run; move it, or use another --out")

    @contextmanager
    def replacing(self, info: RunInfo) -> Iterator[Path]:
        """An empty folder to write into. Its files replace the earlier run's if all goes well."""
        staging = self.private / "staging"
        shutil.rmtree(staging, ignore_errors=True)
        staging.mkdir()
        try:
            yield staging
            files = sorted({run_files.INFO, *(path.name for path in staging.iterdir())})
            (staging / run_files.INFO).write_text(run_files.encode(replace(info, files=files)))
            for path in staging.iterdir():
                flush_to_disk(path)
            self.check_free()
            staging.rename(self._ready)
        finally:
            shutil.rmtree(staging, ignore_errors=True)
        self._finish_swap()

    def keep_unless_repeated(self, new: RunInfo) -> Path | None:
        """Copy the folder's run aside, unless `new` asks the same of the same data and code."""
        old = self.info()
        if old is None or _question(old) == _question(new):
            return None
        written = datetime.fromtimestamp((self.path / run_files.INFO).stat().st_mtime)
        place = self.path / "earlier" / f"{written:%Y-%m-%d_%H-%M-%S.%f}"
        with RunFolder.locked(place) as kept, kept.replacing(old) as staging:
            self.copy_to(staging, self.files())
        return place

    def copy_to(self, staging: Path, names: list[str]) -> None:
        for name in names:
            with suppress(FileNotFoundError):
                shutil.copyfile(self.path / name, staging / name)

    def remove(self) -> None:
        """Delete the run's files, and the folder if they were all that it held."""
        for name in self.files():
            (self.path / name).unlink(missing_ok=True)
        shutil.rmtree(self.private, ignore_errors=True)
        with suppress(OSError):
            self.path.rmdir()

    def files(self) -> list[str]:
        info = self.info()
        return [name for name in (info.files if info else ()) if _OUR_NAMES.fullmatch(name)]

    def _finish_swap(self) -> None:
        """The old files all leave before a new one comes, and run.json is last each time."""

        def info_last(name: str) -> bool:
            return name == run_files.INFO

        if (self._ready / run_files.INFO).exists():
            for name in sorted(self.files(), key=info_last):
                (self.path / name).unlink(missing_ok=True)
            for name in sorted((path.name for path in self._ready.iterdir()), key=info_last):
                (self._ready / name).replace(self.path / name)
        shutil.rmtree(self._ready, ignore_errors=True)


def _question(info: RunInfo) -> object:
    """What was computed, however it is shown and in whatever order."""
    data = {dataset.label: (dataset.sources, dataset.data_digest) for dataset in info.datasets}
    code = {label: each.code_digest for own in info.columns.values() for label, each in own.items()}
    asked = without_presentation(info.spec), sorted(wanted_metrics(info.spec))
    return info.command, asked, data, code, info.metric_digests


def read_run(path: str | os.PathLike[str]) -> Run:
    """The records of a run's folder."""
    folder = RunFolder(Path(path))
    if folder._ready.exists():
        with RunFolder.locked(folder.path):
            pass  # taking the lock finishes the swap
    return run_files.read_records(folder.path)
