"""report.html: one file that needs nothing else."""

from base64 import b64encode
from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from lmtl.experiments.analysis.report import Report
from lmtl.experiments.render import entry_text


def document(report: Report, figures: Sequence[tuple[str, Path]]) -> str:
    """`figures` are captions and PNG files."""
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    source = Path(__file__).with_name("report.html.jinja").read_text(encoding="utf-8")
    return environment.from_string(source).render(
        report=report,
        run=report.lookup.run,
        info=report.lookup.run.info,
        figures=[(caption, b64encode(path.read_bytes()).decode()) for caption, path in figures],
        ours=entry_text.ours,
        published=entry_text.published,
    )
