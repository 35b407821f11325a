"""Every published cell and every decision in results/, as two flat lists and their CSV files."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import pandas as pd

from lmtl.experiments.analysis.claims import Decision, Finding
from lmtl.experiments.analysis.panels import PanelEntry
from lmtl.experiments.analysis.report import Report
from lmtl.experiments.spec.files import experiment_names
from lmtl.experiments.spec.schema import Found

DECISIONS: tuple[Decision, ...] = ("holds", "tied", "inconclusive", "reversed")
_VERDICTS = ("matches", "close", "differs", "other data")
_CELL_COLUMNS = "profile,experiment,dataset,learner,metric,published,published_std,mean,std,verdict"
_CLAIM_COLUMNS = "profile,experiment,claim,dataset,decision,difference,low,high,wins,losses"

#: By profile and experiment.
type Reports = Mapping[str, Mapping[str, Report]]


@dataclass(frozen=True)
class PublishedCell:
    profile: str
    experiment: str
    entry: PanelEntry
    found: Found | None

    @property
    def is_near(self) -> bool:
        return self.entry.verdict in ("matches", "close")

    @property
    def was_chosen_on(self) -> bool:
        return self.found is not None and self.found.is_chosen_on(self.entry.key[0])


@dataclass(frozen=True)
class Decided:
    profile: str
    experiment: str
    finding: Finding
    #: Whether it tests an author's claim under its plainest reading.
    is_plain: bool


@dataclass(frozen=True)
class Ledger:
    reports: Reports
    cells: list[PublishedCell]
    decisions: list[Decided]

    @classmethod
    def of(cls, reports: Reports) -> Self:
        ledger = cls(reports, [], [])
        for profile, own in reports.items():
            for name, report in own.items():
                is_counted = report.lookup.spec.counted
                ledger.cells.extend(_cells(profile, name, report) if is_counted else ())
                ledger.decisions.extend(
                    Decided(profile, name, each, is_counted and not each.made.reading)
                    for each in report.findings
                    if each.decision in DECISIONS
                )
        return ledger

    @property
    def has_built_in(self) -> bool:
        """Whether it speaks of the documents that lmtl reproduces, and not just a user's work."""
        built_in = set(experiment_names())
        return any(name in built_in for own in self.reports.values() for name in own)

    def comparable(self, profile: str) -> list[PublishedCell]:
        """The cells on the documents' own data."""
        return [c for c in self.cells if c.profile == profile and c.entry.verdict != "other data"]

    def files(self) -> dict[str, pd.DataFrame]:
        cells = [
            (c.profile, c.experiment, *c.entry.key, *_figures(c.entry), c.entry.verdict)
            for c in self.cells
        ]
        claims = [
            (
                d.profile,
                d.experiment,
                f.made.title,
                f.label,
                f.decision,
                lead.mean,
                lead.low,
                lead.high,
                lead.wins,
                lead.losses,
            )
            for d in self.decisions
            if (lead := (f := d.finding).lead)
        ]
        return {
            "cells.csv": pd.DataFrame(cells, columns=_CELL_COLUMNS.split(",")),
            "claims.csv": pd.DataFrame(claims, columns=_CLAIM_COLUMNS.split(",")),
        }


def _cells(profile: str, name: str, report: Report) -> list[PublishedCell]:
    """Sizes and times are no scores. Of columns that share a published cell, the nearest counts."""
    spec, nearest = report.lookup.spec, dict[tuple[str, ...], PublishedCell]()
    entries = [each for panel in report.panels for row in panel.entries for each in row]
    for entry in entries if spec.protocol != "sizes" else ():
        if entry.verdict:
            dataset, label, metric = entry.key
            column = spec.learners[label]
            cell = PublishedCell(profile, name, entry, column.found)
            key = dataset, column.published_as or label, metric
            nearest[key] = min(nearest.get(key, cell), cell, key=_distance)
    return list(nearest.values())


def _figures(entry: PanelEntry) -> tuple[float, float | None, float, float | None]:
    assert entry.ours and entry.published
    return entry.published.mean, entry.published.std, entry.ours.mean, entry.ours.std


def _distance(cell: PublishedCell) -> tuple[int, float]:
    published, _, ours, _ = _figures(cell.entry)
    return _VERDICTS.index(cell.entry.verdict), abs(ours - published)
