"""Everything that is said about a run, ready for any renderer."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from lmtl.experiments.analysis.advice import Advice, advice
from lmtl.experiments.analysis.claims import Finding, findings
from lmtl.experiments.analysis.exhibits import Exhibit, exhibits
from lmtl.experiments.analysis.leads import Leads, leads
from lmtl.experiments.analysis.lookup import Lookup
from lmtl.experiments.analysis.marks import Marks
from lmtl.experiments.analysis.notes import notes
from lmtl.experiments.analysis.panels import Panel, panels
from lmtl.experiments.analysis.rank_panels import rank_panels, unranked
from lmtl.experiments.analysis.ranks import Ranking, rankings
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
    rankings: list[Ranking]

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
        tables, ranked = panels(lookup, marks), list(rankings(lookup))
        omissions = [omission for each in figures for omission in each.omissions]
        return cls(
            lookup,
            title,
            [advice(ruling, marks) for ruling in ruled],
            claims,
            list(leads(lookup, ruled, marks)),
            tables,
            figures,
            notes(lookup, tables, [*omissions, *unranked(lookup, ranked)]),
            ranked,
        )

    def has_ranks(self, *, in_full: bool) -> bool:
        """Whether to write them. A published run has only those that its spec asks for."""
        return bool(self.rankings and (in_full or self.lookup.spec.ranks))

    @cached_property
    def rank_panels(self) -> list[Panel]:
        return list(rank_panels(self.lookup, self.rankings))

    @property
    def rank_panels_in_turn(self) -> list[Panel]:
        """For one page: after its test, each has only the notes that the one before it lacks."""
        said = [[], *(panel.notes for panel in self.rank_panels)]
        return [
            replace(panel, notes=panel.notes[:1] + [n for n in panel.notes[1:] if n not in before])
            for panel, before in zip(self.rank_panels, said, strict=False)
        ]

    @property
    def omitted_figures(self) -> list[str]:
        return [omission for exhibit in self.exhibits for omission in exhibit.omissions]

    @property
    def stated_leads(self) -> list[Leads]:
        """Those that belong in a short report. A published table has its claims instead."""
        return [each for each in self.leads if each.contest.dataset.is_sample or self.advice]
