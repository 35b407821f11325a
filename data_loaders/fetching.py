"""Brings a dataset's files into the data folder, from the publishers or from LMTL_MIRROR."""

import hashlib
import os
import re
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from filelock import FileLock

from lmtl.data_loaders.catalog import find_dataset
from lmtl.data_loaders.downloading import Report, SourceFailed, download, is_url, read_bytes
from lmtl.data_loaders.folders import data_folder
from lmtl.data_loaders.remote_files import RemoteFile
from lmtl.errors import InputError

#: Called with the file's name, the bytes done, and the total if it is known.
type Progress = Callable[[str, int, int | None], object]

#: Seconds to wait before each round of attempts.
PAUSES = (0.0, 1.0, 4.0)
CHECKSUM_FILE = "SHA256SUMS"


class DataUnavailable(InputError):
    """A dataset's file is not here and could not be fetched."""


@dataclass(frozen=True)
class FetchedFile:
    #: "<folder>/<file>"
    file: str
    path: Path
    sha256: str
    #: True for a repack that a mirror vouched for.
    differs_from_publisher: bool


def fetch(name: str, progress: Progress | None = None) -> list[FetchedFile]:
    """Check each file of a dataset, and download those that are missing or damaged."""
    location = os.environ.get("LMTL_MIRROR")
    mirror = _Mirror(location) if location else None
    fetched = []
    for remote in find_dataset(name).files:
        path = data_folder() / remote.name
        report = partial(progress or _ignore, remote.name)
        try:
            # A sound file needs no lock, so a read-only folder works.
            fetched.append(_verified(remote, path) or _download(remote, path, mirror, report))
        except SourceFailed as error:
            only = " (LMTL_MIRROR is set, so no other source was tried)" if mirror else ""
            damaged = "the copy here has the wrong checksum; " if path.exists() else ""
            raise DataUnavailable(
                f"cannot get {remote.name} for {name}: {damaged}tried {error}{only}. To supply it "
                f"by hand, save {remote.urls[0]} (SHA-256 {remote.sha256}) as {path}"
            ) from None
        except OSError as error:
            reason = error.strerror or "Permission denied"  # pooch's own error has no code
            raise DataUnavailable(
                f"cannot keep {remote.name} for {name} in {data_folder()}: "
                f"{reason}; set LMTL_DATA to a folder that you can "
                "read and write, with room to spare"
            ) from None
    return fetched


def digests(files: Iterable[FetchedFile]) -> dict[str, str]:
    """What `TaskData.sources` records."""
    return {each.file: each.sha256 for each in files}


@dataclass
class _Mirror:
    """A folder or URL laid out as <folder>/<file>. The data folder is one too."""

    location: str

    def source(self, name: str) -> str:
        if is_url(self.location):
            return f"{self.location.rstrip('/')}/{name}"
        return str(Path(self.location).expanduser() / name)

    def sha256(self, remote: RemoteFile) -> str:
        """The digest that the mirror vouches for, or else the publisher's."""
        return self._checksums.get(remote.name, remote.sha256)

    @cached_property
    def _checksums(self) -> dict[str, str]:
        try:
            listing = _first_success([self.source(CHECKSUM_FILE)], read_bytes)
        except SourceFailed:
            return {}
        text = listing.decode("utf-8-sig", "replace")
        lines = re.findall(r"^([0-9a-fA-F]{64}) [ *]?(?:\./)?(\S+)", text, re.MULTILINE)
        return {name: sha256.lower() for sha256, name in lines}


def _ignore(file: str, done: int, total: int | None) -> None:
    pass


def _vouched_here(remote: RemoteFile) -> str:
    return _Mirror(str(data_folder())).sha256(remote)


def _verified(remote: RemoteFile, path: Path) -> FetchedFile | None:
    if not path.is_file():
        return None
    with path.open("rb") as file:
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
    differs = sha256 != remote.sha256
    if differs and sha256 != _vouched_here(remote):
        return None
    return FetchedFile(remote.name, path, sha256, differs)


def _download(
    remote: RemoteFile, path: Path, mirror: _Mirror | None, report: Report
) -> FetchedFile:
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.parent / ".lock", mode=0o666):
        # If another process brought the file while this one waited, `download` only checks it.
        sources = [mirror.source(remote.name)] if mirror else remote.urls
        sha256 = mirror.sha256(remote) if mirror else remote.sha256
        _first_success(sources, lambda source: download(source, sha256, path, report))
        if sha256 != _vouched_here(remote):
            # This keeps a repack valid once the mirror is unset. A name's last line counts.
            with (data_folder() / CHECKSUM_FILE).open("a", encoding="ascii") as listing:
                listing.write(f"{sha256}  {remote.name}\n")
    return FetchedFile(remote.name, path, sha256, sha256 != remote.sha256)


def _first_success[T](sources: Iterable[str], attempt: Callable[[str], T]) -> T:
    """Try each source in turn, then again those whose failure may pass."""
    failures: dict[str, SourceFailed] = {}
    for pause in PAUSES:
        time.sleep(pause)
        for source in sources:
            try:
                return attempt(source)
            except SourceFailed as failure:
                failures[source] = failure
        sources = [source for source, failure in failures.items() if failure.may_recover]
        if not sources:
            break
    tried = (f"{_without_password(source)} ({failure})" for source, failure in failures.items())
    raise SourceFailed(", ".join(tried), may_recover=False)


def _without_password(source: str) -> str:
    return re.sub(r"(?<=://)[^/]*@", "", source)
