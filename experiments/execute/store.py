"""Finished cells on disk, one file each, so that no work is done twice."""

from dataclasses import dataclass
from pathlib import Path

import msgspec

from lmtl.atomic import replacing
from lmtl.experiments.evaluate.outcomes import Outcome

_DECODER = msgspec.msgpack.Decoder(Outcome)


@dataclass(frozen=True)
class Store:
    folder: Path

    def get(self, key: str) -> Outcome | None:
        """The stored outcome. A damaged file counts as missing."""
        try:
            return _DECODER.decode(self._path(key).read_bytes())
        except OSError, ValueError, msgspec.DecodeError:
            return None

    def put(self, key: str, outcome: Outcome) -> None:
        path = self._path(key)
        path.parent.mkdir(parents=True, exist_ok=True)
        # Appended to the empty file: ext4 sends a truncated one to the disk when it is closed.
        with replacing(path, durable=False) as temporary, temporary.open("ab") as file:
            file.write(msgspec.msgpack.encode(outcome))

    def _path(self, key: str) -> Path:
        return self.folder / key[:2] / key[2:]
