"""The note that a run leaves in its folder until it ends, from which its progress can be drawn."""

from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from lmtl.atomic import replacing
from lmtl.experiments.evaluate.outcomes import Structure
from lmtl.experiments.execute.store import Store
from lmtl.experiments.records import files as run_files
from lmtl.experiments.records.assembly import assemble
from lmtl.experiments.records.folder import RunFolder
from lmtl.experiments.records.run import Run, RunInfo

#: The subfolder that an unfinished run is drawn in.
PARTIAL = "partial"


class Unfinished(Struct):
    info: RunInfo
    store: str
    #: Each fit's dataset, column, split and key.
    cells: list[tuple[str, str, int, str]] = []
    planted: dict[str, Structure] = {}

    def leave_in(self, folder: RunFolder) -> None:
        with replacing(_note_path(folder)) as temporary:
            temporary.write_text(run_files.encode(self))


def _note_path(folder: RunFolder) -> Path:
    return folder.private / "unfinished.json"


def forget_unfinished(folder: RunFolder) -> None:
    """Remove the note, and what was drawn from it."""
    _note_path(folder).unlink(missing_ok=True)
    drawn = RunFolder(folder.path / PARTIAL)
    if drawn.private.is_dir() and (info := drawn.info()) is not None and not info.is_complete:
        drawn.remove()


def partial_run(folder: RunFolder) -> Run | None:
    """The cells that an unfinished run has stored so far."""
    if not _note_path(folder).exists():
        return None
    note = run_files.decode(_note_path(folder), Unfinished)
    store = Store(Path(note.store))
    outcomes = {
        (dataset, column, split): outcome
        for dataset, column, split, key in note.cells
        if (outcome := store.get(key)) is not None
    }
    return assemble(replace(note.info, is_complete=False), outcomes, note.planted)
