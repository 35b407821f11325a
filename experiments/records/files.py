"""A run's records as files. docs/results-format.md describes them."""

import json
import zlib
from pathlib import Path
from typing import Any

import msgspec
import pandas as pd

from lmtl.errors import InputError
from lmtl.experiments.evaluate.outcomes import Structure
from lmtl.experiments.records import spreadsheet_text
from lmtl.experiments.records.run import FRAME_COLUMNS, Run, RunInfo
from lmtl.experiments.spec.settings import plain
from lmtl.saving.migrations import upgrade_run

INFO = "run.json"
STRUCTURES = "structures.json"
_NUMBERS = {"split": int, "value": float, "x": float, "variance": float, "df": float}


def write_records(run: Run, folder: Path, *, compressed: bool = False) -> None:
    """Everything but run.json, which lists the other files and so comes last."""
    for name in FRAME_COLUMNS:
        if name == "scores" or len(getattr(run, name)):
            write_csv(getattr(run, name), folder / f"{name}.csv{'.gz' if compressed else ''}")
    if run.structures:
        (folder / STRUCTURES).write_bytes(msgspec.json.encode(run.structures))


def write_csv(frame: pd.DataFrame, path: Path, *, append: bool = False) -> None:
    spreadsheet_text.mapped(frame).to_csv(
        path,
        index=False,
        mode="a" if append else "w",
        header=not (append and path.exists()),
        lineterminator="\n",
        # With no time stamp, equal records are equal bytes.
        compression={"method": "gzip", "mtime": 0} if path.suffix == ".gz" else None,
    )


def encode(value: Any) -> str:
    """JSON in which infinite parameters, which JSON lacks, are the word "inf"."""

    def finite(part: Any) -> Any:
        if isinstance(part, dict):
            return {key: finite(each) for key, each in part.items()}
        if isinstance(part, list | tuple):
            return [finite(each) for each in part]
        return None if part is None else plain(part)

    return json.dumps(finite(msgspec.to_builtins(value, enc_hook=plain)), indent=1) + "\n"


def decode[T](path: Path, kind: type[T]) -> T:
    try:
        document = json.loads(path.read_bytes())
        if path.name == INFO:
            upgrade_run(document)
        return msgspec.convert(document, kind)
    except (ValueError, TypeError, AttributeError, msgspec.ValidationError) as error:
        raise InputError(f"cannot read {path} as part of an lmtl run: {error}") from None


def read_records(folder: Path) -> Run:
    if not (folder / INFO).is_file():
        raise InputError(f"{folder} is not a run's folder: it has no {INFO}")
    info = decode(folder / INFO, RunInfo)
    frames = {name: _read_frame(folder, name, info) for name in FRAME_COLUMNS}
    structures = {}
    if STRUCTURES in info.files:
        structures = decode(folder / STRUCTURES, dict[str, dict[str, Structure]])
    return Run(info, structures=structures, **frames)


def _read_frame(folder: Path, name: str, info: RunInfo) -> pd.DataFrame:
    columns = FRAME_COLUMNS[name]
    file = next((file for file in (f"{name}.csv", f"{name}.csv.gz") if file in info.files), None)
    if file is None:
        return pd.DataFrame(columns=columns)
    numbers = {name: kind for name, kind in _NUMBERS.items() if name in columns}
    try:
        # Through text, since some versions of pandas' own parser round the last digit.
        frame = pd.read_csv(folder / file, usecols=columns, dtype=str, na_filter=False)
        frame = frame.astype(dict.fromkeys(numbers, object)).astype(numbers)
    except (OSError, EOFError, ValueError, zlib.error) as error:
        raise InputError(f"cannot read {folder / file}: {error}") from None
    return spreadsheet_text.mapped(frame, spreadsheet_text.restore)
