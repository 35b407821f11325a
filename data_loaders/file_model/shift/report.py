"""Findings as users get them: a stop, a note, and a warning for each odd row."""

from collections.abc import Sequence

import numpy as np

from lmtl.arrays import AnyArray
from lmtl.data_loaders.file_model.shift.finding import Finding
from lmtl.data_loaders.user_files.cells.spelling import counted, show
from lmtl.errors import InputError

_MOST_TOLD = 3


def broken_columns(findings: Sequence[Finding]) -> str:
    broken = [f"the column {show([f.column])} {f.breakage}" for f in findings if f.breakage]
    if len(broken) > _MOST_TOLD:
        broken[_MOST_TOLD:] = [f"so on for {counted(len(broken) - _MOST_TOLD, 'more column')}"]
    return "; ".join(broken)


def refuse_broken_columns(findings: Sequence[Finding], source: str, going_on: str) -> None:
    if broken := broken_columns(findings):
        raise InputError(
            f"{source}: {broken}. Correct the file, or pass --accept-shift "
            f"(accept_shift=True) to {going_on}"
        )


def row_warnings(findings: Sequence[Finding], n_rows: int) -> AnyArray:
    """What is odd in each row; "" for most."""
    warnings = np.full(n_rows, "", object)
    for finding in findings:
        warnings[finding.is_odd & (warnings != "")] += "; "
        warnings[finding.is_odd] += _told(finding)
    return warnings


def notes(findings: Sequence[Finding], places: Sequence[int] | Sequence[str]) -> list[str]:
    lines = []
    for finding in findings[:_MOST_TOLD]:
        rows = np.compress(finding.is_odd, places).tolist()
        lines.append(f"Found {_told(finding)}, in {counted(len(rows), 'row')}: {show(rows)}.")
    if others := [finding.column for finding in findings[_MOST_TOLD:]]:
        lines.append(f"Found odd cells in {show(dict.fromkeys(others))} too.")
    return lines


def _told(finding: Finding) -> str:
    return f"{finding.oddity} in {show([finding.column])}"
