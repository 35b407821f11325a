"""An explanation's folder. A list of digests tells its own files from anyone else's."""

import json
from hashlib import sha256
from pathlib import Path

import pandas as pd

from lmtl.atomic import replacing
from lmtl.errors import InputError
from lmtl.experiments.records import spreadsheet_text

_LIST = ".lmtl-explanation.json"


def write(folder: Path, page: str, tables: dict[str, pd.DataFrame]) -> None:
    """Nothing is written unless all can be. An earlier explanation's other files are removed."""
    files = {
        f"{name}.csv": spreadsheet_text.mapped(table)
        .to_csv(index=False, lineterminator="\n")
        .encode()
        for name, table in tables.items()
    }
    files["report.html"] = page.encode()
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot write to the folder {folder}: {error.strerror}") from None
    ours = _own_files(folder)
    for name in files:
        if name not in ours and (folder / name).exists(follow_symlinks=False):
            raise InputError(
                f"{folder / name} is not as lmtl explain left it, or is from elsewhere; move it, "
                "or use another --out"
            )
    new = [[name, sha256(content).hexdigest()] for name, content in files.items()]
    # Listed first and with the old ones, so that whatever a kill leaves is known as ours.
    _replace(folder / _LIST, json.dumps([*ours.items(), *new]).encode())
    for name in ours.keys() - files.keys():
        (folder / name).unlink()
    for name, content in files.items():
        _replace(folder / name, content)
    _replace(folder / _LIST, json.dumps(new).encode())


def _own_files(folder: Path) -> dict[str, str]:
    """The digest of each listed file that is still as it was written."""
    if not (folder / _LIST).exists():
        return {}
    try:
        listed = {(name, digest) for name, digest in json.loads((folder / _LIST).read_bytes())}
    except ValueError, TypeError:
        raise InputError(f"{folder / _LIST} is damaged; use another --out") from None
    names = {name for name, _ in listed}
    paths = [p for p in folder.iterdir() if p.name in names and p.is_file(follow_symlinks=False)]
    found = {(path.name, sha256(path.read_bytes()).hexdigest()) for path in paths}
    return dict(sorted(found & listed))


def _replace(path: Path, content: bytes) -> None:
    with replacing(path, durable=False) as temporary:
        temporary.write_bytes(content)
