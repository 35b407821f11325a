"""Everything that is said about a run, ready for any renderer."""

from dataclasses import dataclass
from typing import Self

from lmtl.experiments.analysis.advice import Advice, advice
from lmtl.experiments.analysis.claims import Finding, findings
from lmtl.experiments.analysis.exhibits import Exhibit, exhibits
from lmtl.experiments.analysis.leads import Leads, leads
from lmtl.experiments.analysis.lookup import Lookup
from lmtl.experiments.analysis.marks import Marks
from lmtl.experiments.analysis.notes import notes
from lmtl.experiments.analysis.panels import Panel, panels
from lmtl.experiments.analysis.sharing import rulings
from lmtl.experiments.records.run import Run
from lmtl.experiments.spec.files import DEFAULT_PROFILE


@dataclass(frozen=True)
class Report:
    lookup: Lookup
    title: str
    advice: list[Advice]
    findings: list[Finding]
    leads: list[Leads]
    panels: list[Panel]
    exhibits: list[Exhibit]
    notes: list[str]

    @classmethod
    def of(cls, run: Run) -> Self:
        lookup, info = Lookup(run), run.info
        title = info.spec.title
        title += "" if info.profile == DEFAULT_PROFILE else f" (profile {info.profile})"
        title += "" if info.is_complete else " (partial)"
        claims, ruled = list(findings(lookup)), list(rulings(lookup))
        stated = [claim.statement for claim in claims if claim.statement]
        marks = Marks(stated + [ruling.statement for ruling in ruled])
        figures = list(exhibits(lookup, ruled, marks))
        tables = panels(lookup, marks)
        return cls(
            lookup,
            title,
            [advice(ruling, marks) for ruling in ruled],
            claims,
            list(leads(lookup, ruled, marks)),
            tables,
            figures,
            notes(lookup, tables, [omission for each in figures for omission in each.omissions]),
        )

    @property
    def omitted_figures(self) -> list[str]:
        return [omission for exhibit in self.exhibits for omission in exhibit.omissions]

    @property
    def stated_leads(self) -> list[Leads]:
        """Those that belong in a short report. A published table has its claims instead."""
        return [each for each in self.leads if each.contest.dataset.is_sample or self.advice]
