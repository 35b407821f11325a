"""report.html: one file that needs nothing else."""

from base64 import b64encode
from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from lmtl.experiments.analysis.exhibits import Exhibit
from lmtl.experiments.analysis.report import Report
from lmtl.experiments.render import entry_text, lead_table


def document(
    report: Report,
    differences: Path | None,
    figures: Sequence[tuple[Exhibit, Path]],
    diagrams: Sequence[Path] = (),
    ratios: Path | None = None,
) -> str:
    """The paths are of PNG files."""
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    source = Path(__file__).with_name("report.html.jinja").read_text(encoding="utf-8")
    return environment.from_string(source).render(
        report=report,
        run=report.lookup.run,
        info=report.lookup.run.info,
        differences=differences,
        figures=figures,
        diagrams=diagrams,
        ratios=ratios,
        encoded=lambda path: b64encode(path.read_bytes()).decode(),
        lead_table=lead_table,
        metrics=report.lookup.run.metrics,
        ours=entry_text.ours,
        published=entry_text.published,
    )
