"""What a spec and a run call a user's data: a file, several files, or a frame from Python."""

import re
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path

#: Where a spec would have a path. By keyword; the frame itself is among the run's objects.
FRAMES = {"data": "<frame>", "test": "<test frame>"}


def label_of(data: str | Sequence[str]) -> str:
    """The name of the file, or of the folder that holds the files."""
    if data == FRAMES["data"]:
        return "frame"
    paths = [Path(each) for each in ([data] if isinstance(data, str) else data)]
    if len(paths) == 1 and paths[0].is_file():
        return paths[0].name
    levels = takewhile(
        lambda parts: len(set(parts)) == 1, zip(*(p.parts for p in paths), strict=False)
    )
    names = [part for part, *_ in levels if not re.search(r"[*?[\\/]|^\.+$", part)]
    return names[-1] if names else "data"
