"""Everything that is said about a run, ready for any renderer."""

from dataclasses import dataclass
from typing import Self

from lmtl.experiments.analysis.claims import Finding, findings
from lmtl.experiments.analysis.lookup import Lookup
from lmtl.experiments.analysis.notes import notes
from lmtl.experiments.analysis.panels import Panel, panels
from lmtl.experiments.analysis.sharing import Advice, advice
from lmtl.experiments.records.run import Run
from lmtl.experiments.spec.files import DEFAULT_PROFILE


@dataclass(frozen=True)
class Report:
    lookup: Lookup
    title: str
    panels: list[Panel]
    findings: list[Finding]
    advice: list[Advice]
    notes: list[str]

    @classmethod
    def of(cls, run: Run) -> Self:
        lookup, info = Lookup(run), run.info
        title = info.spec.title
        title += "" if info.profile == DEFAULT_PROFILE else f" (profile {info.profile})"
        title += "" if info.is_complete else " (partial)"
        claims = list(findings(lookup))
        return cls(lookup, title, panels(lookup), claims, list(advice(lookup)), notes(lookup))
