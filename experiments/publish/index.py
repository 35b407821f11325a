"""Finds the runs in results/, and writes the pages and lists that lead to them."""

from collections import defaultdict
from pathlib import Path

from lmtl.atomic import replacing
from lmtl.errors import InputError
from lmtl.experiments.analysis.report import Report
from lmtl.experiments.publish import front_page, pages
from lmtl.experiments.publish.ledger import Ledger
from lmtl.experiments.records import files as run_files
from lmtl.experiments.records import spreadsheet_text
from lmtl.experiments.records.folder import read_run
from lmtl.experiments.spec.files import DEFAULT_PROFILE, experiment_names
lazy from lmtl.experiments.render.figures import overview

_MARK = "<!-- Written by `lmtl publish`; do not edit. -->"
#: The profiles that aim at the published figures. They come first, and are in the picture.
_REPRODUCING = (DEFAULT_PROFILE, "inferred")


def published_folders(results: Path) -> list[Path]:
    """By profile, and experiments in the documents' order."""
    built_in = {name: place for place, name in enumerate(experiment_names())}

    def position(folder: Path) -> tuple[int, str, int, str]:
        profile = folder.parent.name
        place = (*_REPRODUCING, profile).index(profile)
        return place, profile, built_in.get(folder.name, 999), folder.name

    return sorted((path.parent for path in results.glob(f"*/*/{run_files.INFO}")), key=position)


def read_ledger(results: Path) -> Ledger:
    reports: dict[str, dict[str, Report]] = defaultdict(dict)
    for folder in published_folders(results):
        reports[folder.parent.name][folder.name] = Report.of(read_run(folder))
    return Ledger.of(dict(reports))


def texts(ledger: Ledger) -> dict[str, str]:
    """Each file's text, by its path under results/."""
    found = {
        "README.md": front_page.text(ledger),
        "claims.md": pages.claims(ledger),
        "cells.md": pages.cells(ledger),
    }
    for name in {name for own in ledger.reports.values() for name in own}:
        found[f"tables/{name}.md"] = pages.experiment(ledger, name)
    return {name: f"{_MARK}\n\n{text}\n" for name, text in found.items()} | {
        name: spreadsheet_text.mapped(frame).to_csv(
            index=False, float_format="%.6g", lineterminator="\n"
        )
        for name, frame in ledger.files().items()
    }


def write_index(results: Path) -> None:
    ledger = read_ledger(results)
    wanted = {results / name: text for name, text in texts(ledger).items()}
    for path, text in wanted.items():
        if path.exists() and not _starts_with(path, text.partition("\n")[0]):
            raise InputError(f"{path} was not written by lmtl; move it, or use another --results")
    for path in results.glob("*/*.md"):
        if path not in wanted and _starts_with(path, _MARK):
            path.unlink()
    for path, text in wanted.items():
        path.parent.mkdir(exist_ok=True)
        with replacing(path) as temporary:
            temporary.write_text(text, encoding="utf-8")
    cells = {name: [c.entry for c in ledger.comparable(name)] for name in ledger.reports}
    cells = {name: entries for name, entries in cells.items() if entries}
    if shown := {name: cells[name] for name in _REPRODUCING if name in cells} or cells:
        overview.write(shown, results / front_page.OVERVIEW, front_page.whose(ledger).capitalize())


def _starts_with(path: Path, line: str) -> bool:
    return path.read_bytes().startswith(line.encode())
